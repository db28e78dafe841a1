#include "pir/region_queues.h"

#include <cmath>

#include "base/bytes.h"

namespace discolab {
namespace {

constexpr size_t kLineEntries = 64 / sizeof(uint32_t);
constexpr size_t kRegionBytes = size_t{384} << 10;  // Two regions fit a 1 MiB cache.

uint32_t choose_region_bits(uint64_t rows, size_t row_bytes) {
  const auto lg = [](uint64_t value) { return static_cast<int>(std::bit_width(value)) - 1; };
  // Under 64 queues, appends wait for each other; over 1,024, their tails leave the cache.
  const int fitting = std::clamp(lg(kRegionBytes / row_bytes), lg(rows) - 10, lg(rows) - 6);
  return std::clamp(fitting, 0, RegionQueues::kHalf);
}

size_t choose_capacity(size_t elements, size_t queues) {
  const double mean = static_cast<double>(elements) / static_cast<double>(queues);
  const auto lines = static_cast<size_t>(mean + 4 * std::sqrt(mean)) / kLineEntries + 1;
  return (lines | 1) * kLineEntries;  // An odd stride spreads the tails over the cache.
}

DISCOLAB_VECTORISED size_t scatter(std::span<const uint32_t> elements, uint32_t label,
                                   uint32_t region_bits, RegionQueues::Queue* queues) {
  const uint32_t row_mask = (1U << region_bits) - 1;
#pragma GCC unroll 4
  for (size_t i = 0; i < elements.size(); ++i) {
    const uint32_t element = elements[i];
    RegionQueues::Queue& queue = queues[element >> region_bits];
    uint32_t* const end = queue.end;
    if (end == queue.limit) [[unlikely]]
      return i;
    __builtin_prefetch(end + kLineEntries, 1, 2);
    *end = label << RegionQueues::kHalf | (element & row_mask);
    queue.end = end + 1;
  }
  return elements.size();
}

}  // namespace

RegionQueues::RegionQueues(uint64_t rows, size_t row_bytes, size_t elements)
    : rows_(rows),
      region_bits_(choose_region_bits(rows, row_bytes)),
      queues_(ceil_div(rows, uint64_t{1} << region_bits_)),
      capacity_(choose_capacity(elements, queues_.size())),
      memory_((queues_.size() * capacity_ + kLineEntries) * sizeof(uint32_t)) {
  uint32_t* start = memory_.as<uint32_t>().data();
  for (Queue& queue : queues_) {
    queue = {start, start + capacity_};
    start = queue.limit;
  }
}

size_t RegionQueues::add_until_full(std::span<const uint32_t> elements, uint16_t label) {
  return scatter(elements, label, region_bits_, queues_.data());
}

}  // namespace discolab
