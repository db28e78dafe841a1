// For each of several keys, the XOR of the rows whose bit is set, in one pass over the rows.
//
// Up to eight keys share a set of buckets, one for each value of their bits. A row goes into one
// bucket of each set, where it would otherwise go into half of all the keys' sums.
#pragma once

#include <vector>

#include "base/bytes.h"
#include "crypto/block.h"

namespace discolab {

class RowSums {
 public:
  /// It expects to see about `rows` rows, and keeps the buckets much fewer.
  RowSums(size_t keys, size_t row_bytes, uint64_t rows);

  /// `bits` is as DpfExpander gives it, for the rows from the start of `table` on. Beyond its end,
  /// bytes count as zero.
  void add(ByteView table, std::span<const Block> bits);

  /// XORs the sums into `out`, key after key. It can be called once.
  void finish(uint8_t* out);

 private:
  void add_leaves(const uint8_t* rows, const Block* bits, size_t leaves);
  uint8_t* set_of(size_t key) { return buckets_ + (key / set_keys_ * stride_ << set_keys_); }

  size_t keys_;
  size_t row_bytes_;
  size_t stride_;
  size_t set_keys_;
  Bytes memory_;
  uint8_t* buckets_;
};

}  // namespace discolab
