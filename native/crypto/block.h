#pragma once

#include <cstdint>

namespace discolab {

/// 128 bits: an AES block, a key or a seed. In memory, `low` comes first.
struct Block {
  uint64_t low = 0;
  uint64_t high = 0;

  friend Block operator^(Block a, Block b) { return {a.low ^ b.low, a.high ^ b.high}; }
  friend bool operator==(Block, Block) = default;
};

}  // namespace discolab
