#include "pir/hint_index.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <mutex>
#include <optional>

#include "pir/region_queues.h"

namespace discolab {
namespace {

constexpr size_t kBoundsAhead = 32;
constexpr uint32_t kMaxEntry = std::numeric_limits<uint16_t>::max();
constexpr uint64_t kFillStep = uint64_t{1} << 22;
constexpr uint64_t kMaxElements = uint64_t{1} << 24;  // 64 MiB of queues.
constexpr size_t kEntriesPerLine = 64 / sizeof(uint16_t);

/// Lowers the bound of each queued row to its label.
void lower_region(std::span<uint16_t> region, std::span<const uint32_t> entries) {
  for (size_t i = 0; i < region.size(); i += kEntriesPerLine) __builtin_prefetch(&region[i], 1, 2);
#pragma GCC unroll 4
  for (const uint32_t entry : entries) {
    uint16_t& bound = region[RegionQueues::row_of(entry)];
    bound = std::min<uint32_t>(bound, RegionQueues::label_of(entry));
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
  const SetShape& shape = sets.shape();
  memory_ = {};  // If the job is cancelled, no index is right and half an index is not.
  coarseness_ = std::bit_width(covered / (kMaxEntry + 1));
  const Pages memory(shape.rows * sizeof(uint16_t));
  const std::span<uint16_t> bounds = memory.as<uint16_t>();
  for (uint64_t first = 0; first < shape.rows; first += kFillStep) {
    std::fill_n(&bounds[first], std::min(kFillStep, shape.rows - first), entry_for(covered));
    job.advance();
  }

  const uint64_t hints_per_pass = ceil_div(std::min(shape.rows / 2 + 1, kMaxElements), shape.size);
  std::vector<std::optional<RegionQueues>> queues_of(job.threads());
  std::array<std::mutex, 64> region_locks;
  job.expect(covered);
  job.for_each(ceil_div(covered, hints_per_pass), [&](uint64_t pass, unsigned worker) {
    std::optional<RegionQueues>& slot = queues_of[worker];
    RegionQueues& queues =
        slot ? *slot : slot.emplace(shape.rows, sizeof(uint16_t), hints_per_pass * shape.size);
    const auto drain = [&](size_t region) {
      const std::scoped_lock lock(region_locks[region % region_locks.size()]);
      lower_region(bounds.subspan(queues.first_row(region), queues.row_count(region)),
                   queues.take(region));
    };
    HintSets::Cursor cursor(sets);
    const uint64_t first = pass * hints_per_pass;
    const uint64_t end = std::min<uint64_t>(first + hints_per_pass, covered);
    for (uint64_t hint = first; hint < end; ++hint) {
      queues.add(cursor.elements(hint), entry_for(hint), drain);
    }
    for (size_t region = 0; region < queues.regions(); ++region) {
      drain(region);
      job.advance();
    }
    job.advance(end - first);
  });
  memory_ = memory;
}

void HintIndex::raise(uint32_t row, uint32_t hint) {
  if (built()) bounds()[row] = entry_for(hint);
}

void HintIndex::lower(std::span<const uint32_t> rows, uint32_t hint) {
  if (!built()) return;
  const std::span<uint16_t> all = bounds();
  const uint16_t entry = entry_for(hint);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (i + kBoundsAhead < rows.size()) __builtin_prefetch(&all[rows[i + kBoundsAhead]], 1, 3);
    all[rows[i]] = std::min(all[rows[i]], entry);
  }
}

}  // namespace discolab
