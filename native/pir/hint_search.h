// Finds the lowest-numbered hint that holds each row of a batch, while the batch replaces hints.
//
// It must be the lowest: only then are the hints, after the replacement, distributed as new ones,
// whatever row was wanted. All rows still to be found share one walk through the hints.
#pragma once

#include <optional>

#include "pir/hint_index.h"
#include "pir/row_set.h"

namespace discolab {

struct HintPlace {
  uint32_t hint;
  uint32_t position;
};

class HintSearch {
 public:
  /// Each of `rows` may be taken once for each time that it is listed.
  HintSearch(const HintSets& sets, HintIndex& index, const std::vector<uint32_t>& rows, Job& job);

  /// Nothing if no hint holds the row.
  std::optional<HintPlace> take(uint32_t row);

  /// Tells the search and the index that `hint` now stands for `elements`.
  void note_replaced(uint32_t hint, std::span<const uint32_t> elements);

  /// How many sets were expanded that held nothing wanted.
  [[nodiscard]] uint64_t wasted_expansions() const { return wasted_; }

 private:
  struct Wanted {
    [[nodiscard]] bool is_open() const { return !settled && takes_left > 0; }

    void settle(HintPlace found) {
      place = found;
      settled = true;
    }

    HintPlace place{};  // Until `settled`, its hint is only a lower bound.
    uint32_t takes_left = 0;
    bool settled = false;
  };

  void settle_all();
  bool settle_in(uint32_t hint, std::span<const size_t> slots);

  uint32_t hint_count_;
  HintSets::Cursor cursor_;
  HintIndex& index_;
  Job& job_;
  RowSet rows_;
  std::vector<Wanted> wanted_;  // By slot.
  uint64_t wasted_ = 0;
};

}  // namespace discolab
