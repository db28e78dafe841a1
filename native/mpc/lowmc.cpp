// LowMC without its linear layers, in the spirit of Dinur et al. (EUROCRYPT 2019).
//
// The cipher's state is M z + K key + c, where the matrices M and K and the constant c change with
// each round and are known in advance. Only z is kept. An S-box reads its inputs off z through
// three rows of M, and adds the change that it makes through three columns of M's inverse. That is
// two XORs for each wire, where a linear layer takes 64.
#include <algorithm>

#include "mpc/circuit.h"
#include "mpc/lowmc_constants.h"

namespace discolab {
namespace {

constexpr size_t kMaxRounds = 512;
constexpr size_t kPatterns = 8;

/// LowMC numbers a byte's bits from the top, and we from the bottom.
constexpr size_t other_numbering(size_t bit) { return bit ^ 7; }

/// One bit of the cipher's state.
struct Tap {
  Block of_wires;
  Block of_key;
  uint64_t constant = 0;
};

/// For each wire, which of three bits it takes part in.
using Patterns = std::array<uint8_t, kBlockBits>;

/// One walk over the wires, which adds the last S-box's change and reads the next three bits.
struct Pass {
  struct Visit {
    uint8_t wire;
    uint8_t change;
  };

  Pass(const Patterns& reads, const Patterns& changes) {
    size_t next = 0;
    for (size_t pattern = 0; pattern < kPatterns; ++pattern) {
      for (size_t wire = 0; wire < kBlockBits; ++wire) {
        if (reads[wire] == pattern) visits[next++] = {static_cast<uint8_t>(wire), changes[wire]};
      }
      ends[pattern] = next;
    }
  }

  /// In the order of the patterns read, so that each pattern's sum stays in registers.
  std::array<Visit, kBlockBits> visits{};
  std::array<uint8_t, kPatterns> ends{};
};

/// The three bits that a pass reads, given what happens to each wire on the way.
DISCOLAB_INLINE void read_bits(const Pass& pass, const Block* offsets, Slice* bits, auto&& visit) {
  alignas(64) std::array<Slice, kPatterns> sums;
  for (size_t pattern = 0, at = 0; pattern < kPatterns; ++pattern) {
    Slice sum;
    for (Slice::Words& words : sum.vectors) words = Slice::Words{};
    for (const size_t end = pass.ends[pattern]; at < end; ++at) sum ^= visit(pass.visits[at]);
    for (size_t i = 0; i < Slice::kVectors; ++i) sums[pattern].vectors[i] = sum.vectors[i];
  }
  bits[0] = sums[1] ^ sums[3] ^ sums[5] ^ sums[7];
  bits[1] = sums[2] ^ sums[3] ^ sums[6] ^ sums[7];
  bits[2] = sums[4] ^ sums[5] ^ sums[6] ^ sums[7];
  for (size_t i = 0; i < 3; ++i) bits[i] ^= offsets[i];
}

DISCOLAB_VECTORISED void walk(std::span<const Pass> passes, size_t sboxes, Wires& wires,
                              const Block* offsets, Gates& gates) {
  alignas(64) std::array<Slice, kPatterns> changes{};
  const auto changing = [&](Pass::Visit at) -> Slice& {
    return wires[at.wire] ^= changes[at.change];
  };
  for (size_t step = 0; step < sboxes; ++step) {
    // The S-box's c, b and a, and c again, so that neighbours are the pairs that it multiplies.
    alignas(64) std::array<Slice, 4> in;
    read_bits(passes[step], &offsets[3 * step], in.data(), changing);
    in[3] = in[0];
    alignas(64) std::array<Slice, 3> products;
    gates.conjoin(in.data(), &in[1], products.data(), products.size());
    changes[1] = in[2] ^ in[1] ^ products[1];
    changes[2] = in[2] ^ products[2];
    changes[3] = changes[1] ^ changes[2];
    for (size_t low = 0; low < 4; ++low) changes[4 + low] = changes[low] ^ products[0];
  }
  for (const Pass::Visit at : passes[sboxes].visits) changing(at);

  alignas(64) std::array<Slice, kBlockBits + 1> outputs;
  for (size_t step = sboxes; step < passes.size(); ++step) {
    read_bits(passes[step], &offsets[3 * step], &outputs[3 * (step - sboxes)],
              [&](Pass::Visit at) -> Slice& { return wires[at.wire]; });
  }
  std::copy_n(outputs.begin(), kBlockBits, wires.begin());
}

class Lowmc final : public Circuit {
 public:
  Lowmc(size_t sboxes, size_t rounds) : sboxes_(sboxes * rounds) {
    const LowmcConstants constants(rounds);
    BitMatrix of_wires;
    for (size_t i = 0; i < kBlockBits; ++i) of_wires[i] = unit_vector(other_numbering(i));
    BitMatrix of_key = constants.key_matrices[0];
    Block constant;
    const auto tap = [&](size_t i) { return Tap{of_wires[i], of_key[i], constant.bit(i)}; };

    Patterns changes{};
    for (size_t round = 0; round < rounds; ++round) {
      const BitMatrix back = inverse(of_wires);
      for (size_t bit = 0; bit < 3 * sboxes; bit += 3) {
        add_pass({tap(bit), tap(bit + 1), tap(bit + 2)}, changes);
        for (size_t wire = 0; wire < kBlockBits; ++wire) {
          const Block row = back[wire];
          changes[wire] = row.bit(bit) | row.bit(bit + 1) << 1 | row.bit(bit + 2) << 2;
        }
      }
      const BitMatrix& layer = constants.linear_layers[round];
      of_wires = product(layer, of_wires);
      of_key = product(layer, of_key);
      for (size_t i = 0; i < kBlockBits; ++i) of_key[i] ^= constants.key_matrices[round + 1][i];
      constant = product(layer, constant) ^ constants.round_constants[round];
    }
    // The ciphertext is read off in the same way, three bits at a time.
    const auto output = [&](size_t i) { return i < kBlockBits ? tap(other_numbering(i)) : Tap{}; };
    for (size_t bit = 0; bit < kBlockBits; bit += 3) {
      add_pass({output(bit), output(bit + 1), output(bit + 2)}, changes);
    }
  }

  [[nodiscard]] std::vector<Block> schedule(std::span<const Block> key_wires,
                                            Block one) const override {
    BitMatrix key;
    for (size_t i = 0; i < kBlockBits; ++i) key[i] = key_wires[other_numbering(i)];
    std::vector<Block> offsets;
    offsets.reserve(taps_.size());
    for (const Tap& tap : taps_)
      offsets.push_back(sum_of(key, tap.of_key) ^ one.times(tap.constant));
    return offsets;
  }

  void encrypt(Wires& state, std::span<const Block> schedule, Gates& gates) const override {
    walk(passes_, sboxes_, state, schedule.data(), gates);
  }

 private:
  void add_pass(const std::array<Tap, 3>& taps, const Patterns& changes) {
    Patterns reads{};
    for (size_t i = 0; i < taps.size(); ++i) {
      for (size_t wire = 0; wire < kBlockBits; ++wire)
        reads[wire] |= taps[i].of_wires.bit(wire) << i;
      taps_.push_back(taps[i]);
    }
    passes_.emplace_back(reads, changes);
  }

  size_t sboxes_;
  std::vector<Tap> taps_;
  std::vector<Pass> passes_;
};

}  // namespace

std::unique_ptr<Circuit> lowmc_circuit(size_t sboxes, size_t rounds) {
  require_between("LowMC's S-boxes", sboxes, 1, kBlockBits / 3);
  require_between("LowMC's rounds", rounds, 1, kMaxRounds);
  return std::make_unique<Lowmc>(sboxes, rounds);
}

}  // namespace discolab
