// A fixed list of rows, to be looked for in many expanded sets.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace discolab {

class RowSet {
 public:
  explicit RowSet(std::vector<uint32_t> rows) : rows_(std::move(rows)) {
    std::ranges::sort(rows_);
    rows_.erase(std::unique(rows_.begin(), rows_.end()), rows_.end());
    sieve_.resize(std::clamp<size_t>(std::bit_ceil(8 * rows_.size()), 512, size_t{1} << 17));
    for (const uint32_t row : rows_) sieve_[row / 64 % sieve_.size()] |= uint64_t{1} << (row % 64);
  }

  /// The distinct rows, in order. A row's place here is its slot.
  [[nodiscard]] std::span<const uint32_t> rows() const { return rows_; }

  [[nodiscard]] size_t slot_of(uint32_t row) const {
    return std::ranges::lower_bound(rows_, row) - rows_.begin();
  }

  /// Calls found(slot, position) for each element that is one of the rows.
  void find_in(std::span<const uint32_t> elements, const auto& found) const {
    const uint64_t* const sieve = sieve_.data();
    const size_t word_mask = sieve_.size() - 1;
    for (uint32_t position = 0; position < elements.size(); ++position) {
      const uint32_t row = elements[position];
      if ((sieve[row / 64 & word_mask] >> (row % 64) & 1) == 0) [[likely]]
        continue;
      const size_t slot = slot_of(row);
      if (slot < rows_.size() && rows_[slot] == row) found(slot, position);
    }
  }

 private:
  std::vector<uint32_t> rows_;
  std::vector<uint64_t> sieve_;  // Turns away nearly all other rows with one bit test.
};

}  // namespace discolab
