#include "pir/hint_index.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace discolab {
namespace {

constexpr size_t kLookAhead = 32;
constexpr uint32_t kMaxEntry = std::numeric_limits<uint16_t>::max();
constexpr uint64_t kFillStep = uint64_t{1} << 22;

/// Calls write(bounds[row]) for each row, with the coming ones on their way from memory.
void visit(uint16_t* bounds, std::span<const uint32_t> rows, const auto& write) {
  for (size_t i = 0; i < rows.size(); ++i) {
    if (i + kLookAhead < rows.size()) __builtin_prefetch(&bounds[rows[i + kLookAhead]], 1, 3);
    write(bounds[rows[i]]);
  }
}

}  // namespace

uint32_t HintIndex::hints_covered(const HintSets& sets) {
  const double hints = std::log(1e4) * static_cast<double>(sets.shape().rows) / sets.shape().size;
  return std::min<uint32_t>(sets.count(), std::ceil(hints));
}

uint16_t HintIndex::entry_for(uint32_t hint) const {
  return std::min(hint >> coarseness_, kMaxEntry);
}

void HintIndex::build(const HintSets& sets, Job& job) {
  const uint32_t covered = hints_covered(sets);
  const uint64_t rows = sets.shape().rows;
  memory_ = {};  // If the job is cancelled, no index is right and half an index is not.
  coarseness_ = std::bit_width(covered / (kMaxEntry + 1));
  const Pages memory(rows * sizeof(uint16_t));
  uint16_t* const bounds = memory.as<uint16_t>().data();

  // Each thread owns a stretch of rows. Going from the last hint down, the lowest writes last.
  const uint64_t stretch = std::max(ceil_div(rows, job.threads()), uint64_t{1} << 18);
  job.expect(covered * ceil_div(rows, stretch));
  job.for_each(ceil_div(rows, stretch), [&](uint64_t part, unsigned) {
    const uint64_t first = part * stretch;
    const uint64_t count = std::min(stretch, rows - first);
    for (uint64_t done = 0; done < count; done += kFillStep) {
      std::fill_n(bounds + first + done, std::min(kFillStep, count - done), entry_for(covered));
      job.advance();
    }
    HintSets::Cursor cursor(sets);
    std::vector<uint32_t> own(sets.shape().size);
    for (uint32_t hint = covered; hint-- > 0;) {
      std::span<const uint32_t> elements = cursor.elements(hint);
      if (count < rows) {
        size_t kept = 0;
        for (const uint32_t row : elements) {
          own[kept] = row;
          kept += static_cast<size_t>(row - first < count);
        }
        elements = std::span(own).first(kept);
      }
      visit(bounds, elements, [entry = entry_for(hint)](uint16_t& bound) { bound = entry; });
      if (hint % 64 == 0) job.advance(64);
    }
  });
  memory_ = memory;
}

void HintIndex::raise(uint32_t row, uint32_t hint) {
  if (built()) bounds()[row] = entry_for(hint);
}

void HintIndex::lower(std::span<const uint32_t> rows, uint32_t hint) {
  if (!built()) return;
  visit(bounds().data(), rows,
        [entry = entry_for(hint)](uint16_t& bound) { bound = std::min(bound, entry); });
}

}  // namespace discolab
