// One wire of many circuits at once: 8 labels when garbled, or 1,024 bits in the clear.
#pragma once

#include <array>

#include "base/bytes.h"
#include "base/lanes.h"
#include "crypto/block.h"

namespace discolab {

constexpr size_t kBlockBits = 128;

/// Read both as blocks and as vectors, so this folder is compiled without strict aliasing.
/// Not over-aligned, since g++ 12 misplaces such temporaries; hot arrays ask for a cache line.
struct Slice {
  static constexpr size_t kLanes = 8;
#ifdef __x86_64__
  using Words = uint64_t __attribute__((vector_size(32), aligned(8)));
#else
  using Words = uint64_t __attribute__((vector_size(16), aligned(8)));
#endif
  static constexpr size_t kVectors = kLanes * sizeof(Block) / sizeof(Words);

  Block* lanes() { return reinterpret_cast<Block*>(vectors); }
  [[nodiscard]] const Block* lanes() const { return reinterpret_cast<const Block*>(vectors); }

  DISCOLAB_INLINE Slice& operator^=(const Slice& other) {
    for (size_t i = 0; i < kVectors; ++i) vectors[i] ^= other.vectors[i];
    return *this;
  }

  /// Into every lane.
  DISCOLAB_INLINE Slice& operator^=(Block block) {
    Words repeated;
    for (size_t i = 0; i < sizeof(Words) / 8; ++i)
      repeated[i] = i % 2 == 0 ? block.low : block.high;
    for (Words& words : vectors) words ^= repeated;
    return *this;
  }

  Words vectors[kVectors];  // Blocks would be zeroed in each temporary.
};

DISCOLAB_INLINE Slice operator^(const Slice& a, const Slice& b) {
  Slice sum;
  for (size_t i = 0; i < Slice::kVectors; ++i) sum.vectors[i] = a.vectors[i] ^ b.vectors[i];
  return sum;
}

/// The wires of a 128-bit value, from the low bit of its first byte up.
using Wires = std::array<Slice, kBlockBits>;

/// Each lane holds a 128 by 128 matrix of bits, a row in each slice. This transposes all eight.
void transpose(Wires& rows);

/// From up to 8 runs of 128 blocks, one for each lane, and back. Lanes left over are zero.
void spread_over_lanes(std::span<const Block> runs, Wires& wires);
void collect_from_lanes(const Wires& wires, std::span<Block> runs);

}  // namespace discolab
