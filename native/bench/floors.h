// Bare loops, whose times are the floors that `discolab bench` sets beside the kernels'.
#pragma once

#include "base/job.h"
#include "base/rows.h"

namespace discolab {

/// Hashes about `blocks` AES blocks that stay in the first-level cache. Returns how many.
uint64_t run_aes_floor(uint64_t blocks, Job& job);

/// Loads about `count` random rows, each prefetched well ahead. Returns how many.
uint64_t run_random_access_floor(Rows table, uint64_t count, Job& job);

/// Loads every cache line of the table in order. Returns the bytes covered.
uint64_t run_streaming_floor(Rows table, Job& job);

}  // namespace discolab
