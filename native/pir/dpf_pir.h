// Two-server PIR from DPFs: a request is a run of keys, and its answer a share of a row for each.
#pragma once

#include "base/job.h"
#include "pir/dpf.h"

namespace discolab {

/// The optimisations of PIR-PSI's Sect. 5.1. No choice changes a byte.
struct DpfTuning {
  bool is_batched = true;  // One pass over a table serves all its keys.
  bool is_vectorised = true;
};

struct DpfPir {
  static constexpr uint64_t kMaxRowBytes = uint64_t{1} << 16;
  static constexpr uint64_t kMaxAnswerBytes = uint64_t{1} << 32;

  DpfPir(uint64_t rows, uint64_t bytes_per_row);

  /// Each server's keys. A row of -1 is a dummy. `seed` is secret and new for each call.
  [[nodiscard]] std::array<Bytes, 2> request(std::span<const int64_t> rows, Block seed,
                                             Job& job) const;

  /// Each table gets as many of the keys. One that is too short is taken to end in zeros.
  [[nodiscard]] Bytes answer(std::span<const ByteView> tables, ByteView keys, Job& job,
                             DpfTuning tuning = {}) const;

  [[nodiscard]] Bytes reconstruct(ByteView first, ByteView second, size_t lookups) const;

  DpfShape shape;
  size_t row_bytes;
};

}  // namespace discolab
