// For each row, a lower bound on the first hint that holds it, in two bytes.
//
// A bound is exact when built. Replacing a hint only lowers the new set's bounds, so those of the
// old set go slack and a search walks on from them. An index that was never built says 0.
#pragma once

#include "base/job.h"
#include "base/pages.h"
#include "pir/hint_sets.h"

namespace discolab {

class HintIndex {
 public:
  /// The first 9.2 rows / set size hints hold 99.99% of the rows, DISCO's threshold (Sect. 5.2).
  static uint32_t hints_covered(const HintSets& sets);

  void build(const HintSets& sets, Job& job);

  [[nodiscard]] bool built() const { return !bounds().empty(); }
  [[nodiscard]] size_t memory_bytes() const { return memory_.bytes(); }

  [[nodiscard]] uint32_t bound(uint32_t row) const {
    return built() ? uint32_t{bounds()[row]} << coarseness_ : 0;
  }

  /// Records that no hint before `hint` holds `row`.
  void raise(uint32_t row, uint32_t hint);

  /// Records that `hint` now holds `rows`.
  void lower(std::span<const uint32_t> rows, uint32_t hint);

 private:
  [[nodiscard]] std::span<uint16_t> bounds() const { return memory_.as<uint16_t>(); }
  [[nodiscard]] uint16_t entry_for(uint32_t hint) const;

  Pages memory_;
  uint32_t coarseness_ = 0;  // Low bits dropped from a hint's number, from 2^26 rows on.
};

}  // namespace discolab
