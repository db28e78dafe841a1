// How a table is cut into partitions, and how many requests each gets (DISCO, Sect. 4.1).
#pragma once

#include <cstdint>

namespace discolab {

/// The paper's choices: partitions of 2^22 rows, but no more than 64 while they fit a set's range.
uint64_t usual_partitions(uint64_t rows);

/// The least load that any bin exceeds with probability at most 2^-40, by the union bound.
uint64_t least_load(uint64_t balls, uint64_t bins);

/// The same for bins that share `places` as evenly as they can, so that some have one more.
uint64_t least_load_over(uint64_t balls, uint64_t bins, uint64_t places);

/// Eq. 1 as printed. It sums to k - 1, and so bounds "k or more" where "more than k" is meant.
uint64_t paper_load(uint64_t balls, uint64_t bins);

}  // namespace discolab
