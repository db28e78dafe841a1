#include "pir/hint_search.h"

namespace discolab {

HintSearch::HintSearch(const HintSets& sets, HintIndex& index, const std::vector<uint32_t>& rows,
                       Job& job)
    : hint_count_(sets.count()),
      cursor_(sets),
      index_(index),
      job_(job),
      rows_(rows),
      wanted_(rows_.rows().size()) {
  for (const uint32_t row : rows) {
    Wanted& wanted = wanted_[rows_.slot_of(row)];
    wanted.place.hint = index.bound(row);
    ++wanted.takes_left;
  }
}

std::optional<HintPlace> HintSearch::take(uint32_t row) {
  Wanted& wanted = wanted_[rows_.slot_of(row)];
  if (!wanted.settled) settle_all();
  --wanted.takes_left;
  index_.raise(row, wanted.place.hint);
  if (wanted.place.hint >= hint_count_) return std::nullopt;
  return wanted.place;
}

void HintSearch::note_replaced(uint32_t hint, std::span<const uint32_t> elements) {
  index_.lower(elements, hint);
  for (Wanted& wanted : wanted_) {
    if (wanted.place.hint == hint) {
      wanted.place.hint = hint + 1;
      wanted.settled = false;
    }
  }
  rows_.find_in(elements, [&](size_t slot, uint32_t position) {
    Wanted& wanted = wanted_[slot];
    if (hint < wanted.place.hint) {
      wanted.place = {hint, position};
      wanted.settled = true;
    }
  });
}

void HintSearch::settle_all() {
  const auto is_open = [](const Wanted& wanted) {
    return !wanted.settled && wanted.takes_left > 0;
  };
  std::vector<Wanted*> open;
  for (Wanted& wanted : wanted_) {
    if (is_open(wanted)) open.push_back(&wanted);
  }
  std::ranges::sort(open, {}, [](const Wanted* wanted) { return wanted->place.hint; });

  uint32_t hint = 0;
  for (Wanted* lowest : open) {
    if (lowest->settled) continue;
    // No open row has a lower bound, so the hints before this one can be skipped.
    for (hint = std::max(hint, lowest->place.hint); !lowest->settled && hint < hint_count_;
         ++hint) {
      bool useful = false;
      rows_.find_in(cursor_.elements(hint), [&](size_t slot, uint32_t position) {
        Wanted& wanted = wanted_[slot];
        if (!is_open(wanted)) return;
        wanted.place = {hint, position};
        wanted.settled = useful = true;
      });
      if (!useful) ++wasted_;
      if (hint % 64 == 0) job_.advance();
    }
    if (!lowest->settled) lowest->place.hint = hint_count_;
    lowest->settled = true;
  }
}

}  // namespace discolab
