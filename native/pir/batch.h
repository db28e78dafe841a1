// Hides which partitions a client wants: every partition gets as many requests, in random order.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "crypto/block.h"

namespace discolab {

/// Gives each lookup a slot in an array of rounds x partitions x per_partition slots, in which a
/// slot holds the number of its lookup or -1 for a dummy. There is one round, and one more full
/// one each time that a partition overflows. `seed` is secret and new for each call.
std::vector<int64_t> plan_batch(std::span<const int64_t> partition_of_lookup, uint64_t partitions,
                                uint64_t per_partition, Block seed);

}  // namespace discolab
