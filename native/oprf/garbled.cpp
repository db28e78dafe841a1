// Sect. 4.3 of Kales et al. An input wire's label for 0 is its OT's pad XOR a fresh mask. To the
// correction b the server answers mask ^ b * offset, which turns the client's pad into its label.
#include "mpc/half_gates.h"
#include "oprf/prepared.h"
#include "wire/codec.h"

namespace discolab {
namespace {

std::vector<Block> masks_of(const SessionSecrets& secrets, Range range) {
  std::vector<Block> masks(range.count * kBlockBits);
  secrets.stream(SessionSecrets::Stream::kMasks, range.first * kBlockBits).fill(masks);
  return masks;
}

void add_to(std::vector<Block>& sums, ByteView terms) {
  for (size_t i = 0; i < sums.size(); ++i) sums[i] ^= load<Block>(&terms[i * sizeof(Block)]);
}

class Garbled final : public PreparedOprf {
 public:
  explicit Garbled(std::unique_ptr<Circuit> circuit)
      : PreparedOprf({.key_labels = circuit->key_bits() * sizeof(Block),
                      .tables = table_bytes(circuit->count_and_gates()),
                      .kept = 0,
                      .answer = kBlockBits * sizeof(Block),
                      .output = sizeof(Block)}),
        circuit_(std::move(circuit)) {}

  void evaluate(Block key, Rows inputs, MutableRows outputs, Job& job) const override {
    circuit_->encrypt_in_clear(key, inputs, outputs, job);
  }

  Bytes prepare(Block key, const SessionSecrets& secrets, Range range, std::vector<Block> pads,
                Bytes& /*kept*/, Job& job) const override {
    std::vector<Block> key_zeros = circuit_->key_wires(key, secrets.offset);
    add_to(key_zeros, bytes_of(key_labels(secrets)));
    add_to(pads, bytes_of(masks_of(secrets, range)));
    Bytes tables(range.count * sizes.tables);
    garble({*circuit_, key_zeros, secrets.hash_key, range.first}, secrets.offset, pads,
           {tables.data(), range.count, sizes.tables}, job);
    return tables;
  }

  Bytes answer(Block /*key*/, const SessionSecrets& secrets, Range range, ByteView /*kept*/,
               std::span<const Block> corrections, Job& /*job*/) const override {
    std::vector<Block> masks = masks_of(secrets, range);
    for (size_t i = 0; i < masks.size(); ++i) {
      masks[i] ^= secrets.offset.times(corrections[i / kBlockBits].bit(i % kBlockBits));
    }
    return copy_of(bytes_of(masks));
  }

  Bytes finish(Received received, std::span<const Block> /*inputs*/, Job& job) const override {
    add_to(received.pads, received.answer);
    const std::vector<Block> labels = values_of<Block>(received.key_labels);
    const Rows tables{received.tables.data(), received.range.count, sizes.tables};
    const Garbling garbling{*circuit_, labels, received.hash_key, received.range.first};
    return copy_of(bytes_of(evaluate_garbled(garbling, received.pads, tables, job)));
  }

 private:
  std::unique_ptr<Circuit> circuit_;
};

}  // namespace

std::unique_ptr<PreparedOprf> garbled_oprf(std::unique_ptr<Circuit> circuit) {
  return std::make_unique<Garbled>(std::move(circuit));
}

}  // namespace discolab
