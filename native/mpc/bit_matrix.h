// Public 128 by 128 matrices over GF(2). Nothing here is constant time.
#pragma once

#include <array>
#include <bit>
#include <span>

#include "mpc/slice.h"

namespace discolab {

/// Its rows. Bit j of a row is in column j.
using BitMatrix = std::array<Block, kBlockBits>;

inline Block unit_vector(size_t i) {
  return i < 64 ? Block{uint64_t{1} << i, 0} : Block{0, uint64_t{1} << (i - 64)};
}

/// The XOR of those of 128 blocks whose bit in `chosen` is set.
inline Block sum_of(std::span<const Block> blocks, Block chosen) {
  Block sum;
  for (uint64_t bits = chosen.low; bits != 0; bits &= bits - 1)
    sum ^= blocks[std::countr_zero(bits)];
  for (uint64_t bits = chosen.high; bits != 0; bits &= bits - 1) {
    sum ^= blocks[64 + std::countr_zero(bits)];
  }
  return sum;
}

BitMatrix product(const BitMatrix& left, const BitMatrix& right);
Block product(const BitMatrix& matrix, Block vector);

bool is_invertible(BitMatrix matrix);

/// Of an invertible matrix.
BitMatrix inverse(BitMatrix matrix);

}  // namespace discolab
