// Turns random access to a large array into orderly passes over it.
//
// Touching rows at random waits on memory for each. So rows are first queued by region, a stretch
// of the array that fits the cache, and then visited region by region.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/pages.h"

namespace discolab {

class RegionQueues {
 public:
  /// An entry is a 16-bit label, then a row within its region.
  static uint32_t label_of(uint32_t entry) { return entry >> kHalf; }
  static uint32_t row_of(uint32_t entry) { return entry & ((1U << kHalf) - 1); }

  /// For an array of 1 to 2^32 rows, with room for about `elements` uniform ones.
  RegionQueues(uint64_t rows, size_t row_bytes, size_t elements);

  [[nodiscard]] size_t regions() const { return queues_.size(); }
  [[nodiscard]] uint64_t first_row(size_t region) const { return region << region_bits_; }

  [[nodiscard]] uint64_t row_count(size_t region) const {
    return std::min(rows_ - first_row(region), uint64_t{1} << region_bits_);
  }

  /// Queues each element under `label`. `drain(region)` is called for a full queue, and must take
  /// it. Unchecked: each element is a row of the array.
  void add(std::span<const uint32_t> elements, uint16_t label, const auto& drain) {
    for (;;) {
      elements = elements.subspan(add_until_full(elements, label));
      if (elements.empty()) return;
      drain(elements.front() >> region_bits_);
    }
  }

  [[nodiscard]] std::span<const uint32_t> peek(size_t region) const {
    return {queues_[region].limit - capacity_, queues_[region].end};
  }

  /// Empties a queue. Its entries last until the next `add`.
  std::span<const uint32_t> take(size_t region) {
    const std::span<const uint32_t> entries = peek(region);
    queues_[region].end -= entries.size();
    return entries;
  }

  static constexpr int kHalf = 16;

  struct Queue {
    uint32_t* end;
    uint32_t* limit;
  };

 private:
  size_t add_until_full(std::span<const uint32_t> elements, uint16_t label);

  uint64_t rows_;
  uint32_t region_bits_;
  std::vector<Queue> queues_;
  size_t capacity_;
  Pages memory_;
};

}  // namespace discolab
