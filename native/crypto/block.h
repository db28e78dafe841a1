#pragma once

#include <cstddef>
#include <cstdint>

namespace discolab {

/// 128 bits: an AES block, a key or a seed. In memory, `low` comes first.
struct Block {
  uint64_t low = 0;
  uint64_t high = 0;

  /// 0 or 1.
  [[nodiscard]] uint64_t bit(size_t i) const { return (i < 64 ? low : high) >> i % 64 & 1; }

  /// This block if `bit` is 1, and zero if it is 0, without a branch.
  [[nodiscard]] Block times(uint64_t bit) const { return {low & -bit, high & -bit}; }

  Block& operator^=(Block other) { return *this = *this ^ other; }
  friend Block operator^(Block a, Block b) { return {a.low ^ b.low, a.high ^ b.high}; }
  friend bool operator==(Block, Block) = default;
};

}  // namespace discolab
