#include "mpc/bit_matrix.h"

#include <utility>

namespace discolab {
namespace {

/// The first row from `column` on with a one in that column, or 128.
size_t pivot_for(const BitMatrix& matrix, size_t column) {
  size_t row = column;
  while (row < kBlockBits && matrix[row].bit(column) == 0) ++row;
  return row;
}

}  // namespace

BitMatrix product(const BitMatrix& left, const BitMatrix& right) {
  BitMatrix rows;
  for (size_t i = 0; i < kBlockBits; ++i) rows[i] = sum_of(right, left[i]);
  return rows;
}

Block product(const BitMatrix& matrix, Block vector) {
  Block image;
  for (size_t i = 0; i < kBlockBits; ++i) {
    const uint64_t shared = (matrix[i].low & vector.low) ^ (matrix[i].high & vector.high);
    image ^= unit_vector(i).times(std::popcount(shared) % 2);
  }
  return image;
}

bool is_invertible(BitMatrix matrix) {
  for (size_t column = 0; column < kBlockBits; ++column) {
    const size_t found = pivot_for(matrix, column);
    if (found == kBlockBits) return false;
    const Block pivot = std::exchange(matrix[found], matrix[column]);
    for (size_t row = found + 1; row < kBlockBits; ++row) {
      matrix[row] ^= pivot.times(matrix[row].bit(column));
    }
  }
  return true;
}

BitMatrix inverse(BitMatrix matrix) {
  BitMatrix result;
  for (size_t i = 0; i < kBlockBits; ++i) result[i] = unit_vector(i);
  for (size_t column = 0; column < kBlockBits; ++column) {
    const size_t found = pivot_for(matrix, column);
    std::swap(matrix.at(found), matrix[column]);
    std::swap(result.at(found), result[column]);
    for (size_t row = 0; row < kBlockBits; ++row) {
      const uint64_t clears = row == column ? 0 : matrix[row].bit(column);
      matrix[row] ^= matrix[column].times(clears);
      result[row] ^= result[column].times(clears);
    }
  }
  return result;
}

}  // namespace discolab
