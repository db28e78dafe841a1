#include "pir/parity.h"

#include <algorithm>
#include <cmath>

#include "base/bytes.h"

namespace discolab {
namespace {

using Lane = uint64_t __attribute__((vector_size(16)));

constexpr size_t kLineBytes = 64;
constexpr size_t kLineEntries = kLineBytes / sizeof(uint32_t);
constexpr size_t kRegionBytes = size_t{384} << 10;  // Two regions fit a 1 MiB cache.
constexpr size_t kMaxElements = size_t{1} << 25;    // 128 MiB of queues.
constexpr size_t kMaxSumBytes = size_t{1} << 20;
constexpr int kHalf = 16;
constexpr uint32_t kLowHalf = (1U << kHalf) - 1;

uint32_t choose_region_bits(Rows table) {
  const auto lg = [](uint64_t value) { return static_cast<int>(std::bit_width(value)) - 1; };
  // Under 64 queues, appends wait for each other; over 1,024, their tails leave the cache.
  const int fitting =
      std::clamp(lg(kRegionBytes / table.row_bytes), lg(table.count) - 10, lg(table.count) - 6);
  return std::clamp(fitting, 0, kHalf);
}

size_t choose_queue_capacity(size_t elements, size_t queues) {
  const double mean = static_cast<double>(elements) / static_cast<double>(queues);
  const auto lines = static_cast<size_t>(mean + 4 * std::sqrt(mean)) / kLineEntries + 1;
  return (lines | 1) * kLineEntries;  // An odd stride spreads the tails over the cache.
}

/// Queues elements until one fills its queue. Returns how many were queued.
DISCOLAB_VECTORISED size_t scatter(std::span<const uint32_t> elements, uint32_t set,
                                   uint32_t region_bits, ParityBatch::Queue* queues) {
  const uint32_t row_mask = (1U << region_bits) - 1;
  const uint32_t label = set << kHalf;
#pragma GCC unroll 4
  for (size_t i = 0; i < elements.size(); ++i) {
    const uint32_t element = elements[i];
    ParityBatch::Queue& queue = queues[element >> region_bits];
    uint32_t* const end = queue.end;
    if (end == queue.limit) [[unlikely]]
      return i;
    __builtin_prefetch(end + kLineEntries, 1, 2);
    *end = label | (element & row_mask);
    queue.end = end + 1;
  }
  return elements.size();
}

/// XORs each entry's row into its set's sum, 16 bytes at a time. The bytes beyond a row land in
/// the sum's padding; from row `overhanging` on, they would lie beyond the table.
/// `look_ahead(i)` runs before entry i, for every fourth i.
template <size_t FixedBlocks>
void accumulate(std::span<const uint32_t> entries, Rows region, uint64_t overhanging, Block* sums,
                size_t any_blocks, const auto& look_ahead) {
  const size_t blocks = FixedBlocks != 0 ? FixedBlocks : any_blocks;
  const auto add_entry = [=](uint32_t entry) {
    const uint32_t row = entry & kLowHalf;
    Block* sum = sums + (entry >> kHalf) * blocks;
    if (row >= overhanging) [[unlikely]] {
      xor_into(reinterpret_cast<uint8_t*>(sum), region[row], region.row_bytes);
      return;
    }
    for (size_t i = 0; i < blocks; ++i) {
      store(sum + i, load<Lane>(sum + i) ^ load<Lane>(region[row] + i * sizeof(Lane)));
    }
  };
  size_t i = 0;
  for (; i + 4 <= entries.size(); i += 4) {
    look_ahead(i);
    for (size_t j = 0; j < 4; ++j) add_entry(entries[i + j]);
  }
  for (; i < entries.size(); ++i) add_entry(entries[i]);
}

}  // namespace

size_t ParityBatch::best_size(Rows table, size_t set_size) {
  const size_t elements = std::min<uint64_t>(table.count * 2, kMaxElements);
  const size_t sum_bytes = ceil_div(table.row_bytes, sizeof(Block)) * sizeof(Block);
  return std::max<size_t>(1, std::min(elements / set_size, kMaxSumBytes / sum_bytes));
}

ParityBatch::ParityBatch(Rows table, size_t max_sets, size_t set_size)
    : table_(table),
      region_bits_(choose_region_bits(table)),
      blocks_per_row_(ceil_div(table.row_bytes, sizeof(Block))),
      queues_(ceil_div(table.count, uint64_t{1} << region_bits_)),
      queue_capacity_(choose_queue_capacity(max_sets * set_size, queues_.size())),
      queue_memory_((queues_.size() * queue_capacity_ + kLineEntries) * sizeof(uint32_t)),
      sums_(max_sets * blocks_per_row_) {
  static_assert(kMaxSumBytes / sizeof(Block) <= size_t{1} << kHalf, "a set's number is 16 bits");
  uint32_t* start = queue_memory_.as<uint32_t>().data();
  for (Queue& queue : queues_) {
    queue = {start, start + queue_capacity_};
    start = queue.limit;
  }
}

std::span<uint32_t> ParityBatch::entries(size_t region) const {
  return {queues_[region].limit - queue_capacity_, queues_[region].end};
}

Rows ParityBatch::rows_of(size_t region) const {
  const uint64_t first = region << region_bits_;
  return {table_[first], std::min(table_.count - first, uint64_t{1} << region_bits_),
          table_.row_bytes};
}

void ParityBatch::add(std::span<const uint32_t> elements) {
  for (;;) {
    elements = elements.subspan(scatter(elements, sets_, region_bits_, queues_.data()));
    if (elements.empty()) break;
    drain(elements.front() >> region_bits_, false);
  }
  ++sets_;
}

void ParityBatch::drain(size_t region, bool load_next) {
  const std::span<uint32_t> queued = entries(region);
  if (queued.empty()) return;
  const uint64_t rows_left = table_.count - (region << region_bits_);
  const uint64_t tail_rows = (blocks_per_row_ * sizeof(Block) - 1) / table_.row_bytes;
  const uint64_t overhanging = rows_left - std::min(rows_left, tail_rows);
  const auto run = [&](const auto& look_ahead) {
    if (blocks_per_row_ == 1) {
      accumulate<1>(queued, rows_of(region), overhanging, sums_.data(), 1, look_ahead);
    } else {
      accumulate<0>(queued, rows_of(region), overhanging, sums_.data(), blocks_per_row_,
                    look_ahead);
    }
  };

  if (!load_next) {
    run([](size_t) {});
  } else if (const Rows next = rows_of(region + 1); queued.size() * 2 >= next.count) {
    // Nearly every line of the next region is wanted, so it streams in from front to back.
    const size_t bytes_per_entry = ceil_div(next.count * next.row_bytes, queued.size());
    const size_t last_byte = next.count * next.row_bytes - 1;
    size_t loaded = 0;
    run([=, &loaded](size_t i) {
      const size_t due = std::min((i + 4) * bytes_per_entry, last_byte);
      for (; loaded <= due; loaded += kLineBytes) __builtin_prefetch(next.data + loaded, 0, 2);
    });
  } else {
    const std::span<const uint32_t> wanted = entries(region + 1);
    run([=](size_t i) {
      for (size_t j = i; j < std::min(i + 4, wanted.size()); ++j) {
        next.prefetch(wanted[j] & kLowHalf);
      }
    });
  }
  queues_[region].end = queued.data();
}

void ParityBatch::finish(uint8_t* out, size_t stride) {
  for (size_t region = 0; region < queues_.size(); ++region) {
    drain(region, region + 1 < queues_.size());
  }
  for (size_t set = 0; set < sets_; ++set) {
    std::memcpy(out + set * stride, &sums_[set * blocks_per_row_], table_.row_bytes);
  }
  std::fill_n(sums_.begin(), sets_ * blocks_per_row_, Block{});
  sets_ = 0;
}

}  // namespace discolab
