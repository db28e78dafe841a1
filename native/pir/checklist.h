// Checklist PIR on one partition: its sizes, and the two servers' work.
//
// Hints:   the seed, a parity for each hint, then a bit for each candidate set: 1 if it was kept.
// Request: the punctured key's path, then a RequestTail.
// Answer:  the parity of the punctured set, then the extra row.
#pragma once

#include "base/bytes.h"
#include "base/job.h"
#include "base/rows.h"
#include "pir/sets.h"

namespace discolab {

struct RequestTail {
  uint32_t shift;
  uint16_t hole;
  uint16_t extra;  // The position of the extra row in the set.
};

struct ChecklistShape {
  static constexpr uint64_t kMaxRowBytes = uint64_t{1} << 16;
  static constexpr uint64_t kMaxHintFactor = 256;

  /// A row is in no hint with probability about e^-hint_factor.
  ChecklistShape(uint64_t rows, uint64_t bytes_per_row, uint64_t hint_factor);

  [[nodiscard]] size_t path_bytes() const { return sets.path_blocks() * sizeof(Block); }
  [[nodiscard]] size_t request_bytes() const { return path_bytes() + sizeof(RequestTail); }
  [[nodiscard]] size_t answer_bytes() const { return 2 * row_bytes; }
  [[nodiscard]] size_t parity_bytes() const { return hints * row_bytes; }

  SetShape sets;
  size_t row_bytes;
  uint32_t hints = 0;
};

/// The offline server's hints. `seed` is secret, and new for each client and partition.
Bytes make_hints(const ChecklistShape& shape, Rows table, Block seed, Job& job);

/// Either server's answers to a run of requests.
Bytes answer_requests(const ChecklistShape& shape, Rows table, ByteView requests, Job& job);

/// What those answers change by, if each of `rows` is XORed with its delta. The rows ascend.
Bytes answer_change(const ChecklistShape& shape, std::span<const int64_t> rows, Rows deltas,
                    ByteView requests, Job& job);

}  // namespace discolab
