// A block cipher as a circuit, written once for the clear, the garbler and the evaluator.
//
// All three XOR in the same way, which is what free-XOR means. They differ in how they take an
// AND, and in the block that stands for the constant 1.
#pragma once

#include <memory>
#include <vector>

#include "base/job.h"
#include "base/rows.h"
#include "mpc/slice.h"

namespace discolab {

class Gates {
 public:
  static constexpr size_t kMostAtOnce = 4;

  virtual ~Gates() = default;

  /// out[i] = a[i] AND b[i], for up to kMostAtOnce gates. `out` overlaps neither input.
  virtual void conjoin(const Slice* a, const Slice* b, Slice* out, size_t count) = 0;
};

class ClearGates final : public Gates {
 public:
  static constexpr Block kOne{~uint64_t{0}, ~uint64_t{0}};

  void conjoin(const Slice* a, const Slice* b, Slice* out, size_t count) override;
};

class Circuit {
 public:
  virtual ~Circuit() = default;

  /// The key as the circuit takes it. AES's is expanded, so that its schedule costs no gates.
  [[nodiscard]] virtual std::vector<Block> expand(Block key) const { return {key}; }

  /// All that is linear in the key and the constants, from a block for each bit of `expand`.
  [[nodiscard]] virtual std::vector<Block> schedule(std::span<const Block> key_wires,
                                                    Block one) const = 0;

  virtual void encrypt(Wires& state, std::span<const Block> schedule, Gates& gates) const = 0;

  /// Rows of 16 bytes, in the clear. By default the circuit runs on 1,024 of them at once.
  virtual void encrypt_in_clear(Block key, Rows inputs, MutableRows outputs, Job& job) const;

  /// Counted by running the circuit.
  [[nodiscard]] size_t count_and_gates() const;

  [[nodiscard]] size_t key_bits() const { return expand({}).size() * kBlockBits; }

  /// `one` for each set bit of the expanded key, and zero for the others.
  [[nodiscard]] std::vector<Block> key_wires(Block key, Block one) const;
};

/// LowMC (Albrecht et al., EUROCRYPT 2015) with blocks and keys of 128 bits.
std::unique_ptr<Circuit> lowmc_circuit(size_t sboxes, size_t rounds);

/// AES-128, with 32 ANDs in each S-box.
std::unique_ptr<Circuit> aes_circuit();

}  // namespace discolab
