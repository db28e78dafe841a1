// The parities of many sets of rows, in one orderly pass over the table.
//
// Fetching rows at random waits on memory for each. So elements are first queued by region, a
// stretch of the table that fits the cache, and then XORed region by region while the next loads.
#pragma once

#include <span>
#include <vector>

#include "base/pages.h"
#include "base/rows.h"
#include "crypto/block.h"

namespace discolab {

class ParityBatch {
 public:
  /// How many sets of `set_size` rows are worth one pass over `table`.
  static size_t best_size(Rows table, size_t set_size);

  /// `max_sets` is at most best_size(); the table has from 1 to 2^32 rows.
  ParityBatch(Rows table, size_t max_sets, size_t set_size);

  /// Unchecked: fewer than max_sets were added, and each element is a row of the table.
  /// A row that is listed twice cancels.
  void add(std::span<const uint32_t> elements);

  /// Writes the parity of the i-th set added to out + i * stride, and empties the batch.
  void finish(uint8_t* out, size_t stride);

  /// An entry is a set's number in its upper half and a row of the region in its lower half.
  struct Queue {
    uint32_t* end;
    uint32_t* limit;
  };

 private:
  [[nodiscard]] std::span<uint32_t> entries(size_t region) const;
  [[nodiscard]] Rows rows_of(size_t region) const;
  void drain(size_t region, bool load_next);

  Rows table_;
  uint32_t region_bits_;
  size_t blocks_per_row_;
  std::vector<Queue> queues_;
  size_t queue_capacity_;
  Pages queue_memory_;
  std::vector<Block> sums_;
  uint32_t sets_ = 0;
};

}  // namespace discolab
