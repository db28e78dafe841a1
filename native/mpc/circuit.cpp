#include "mpc/circuit.h"

#include <algorithm>

namespace discolab {
namespace {

class CountingGates final : public Gates {
 public:
  void conjoin(const Slice*, const Slice*, Slice* out, size_t count) override {
    std::fill_n(out, count, Slice{});
    counted += count;
  }

  size_t counted = 0;
};

DISCOLAB_VECTORISED void and_bits(const Slice* a, const Slice* b, Slice* out, size_t count) {
  for (size_t gate = 0; gate < count; ++gate) {
    for (size_t i = 0; i < Slice::kVectors; ++i) {
      out[gate].vectors[i] = a[gate].vectors[i] & b[gate].vectors[i];
    }
  }
}

}  // namespace

void ClearGates::conjoin(const Slice* a, const Slice* b, Slice* out, size_t count) {
  and_bits(a, b, out, count);
}

void Circuit::encrypt_in_clear(Block key, Rows inputs, MutableRows outputs, Job& job) const {
  const std::vector<Block> keys = schedule(key_wires(key, ClearGates::kOne), ClearGates::kOne);
  job.for_ranges(inputs.count, sizeof(Wires) / sizeof(Block), [&](uint64_t first, uint64_t end) {
    alignas(64) Wires state{};
    ClearGates gates;
    std::memcpy(state.data(), inputs[first], (end - first) * sizeof(Block));
    transpose(state);
    encrypt(state, keys, gates);
    transpose(state);
    std::memcpy(outputs[first], state.data(), (end - first) * sizeof(Block));
  });
}

size_t Circuit::count_and_gates() const {
  Wires state{};
  CountingGates gates;
  encrypt(state, schedule(key_wires({}, {}), {}), gates);
  return gates.counted;
}

std::vector<Block> Circuit::key_wires(Block key, Block one) const {
  std::vector<Block> wires;
  for (const Block part : expand(key)) {
    for (size_t i = 0; i < kBlockBits; ++i) wires.push_back(one.times(part.bit(i)));
  }
  return wires;
}

}  // namespace discolab
