// LowMC's matrices and constants, drawn as its designers specify from a self-shrinking Grain LFSR.
#pragma once

#include <vector>

#include "mpc/bit_matrix.h"

namespace discolab {

/// In LowMC's own numbering of bits, where bit 0 is the highest of the first byte.
struct LowmcConstants {
  explicit LowmcConstants(size_t rounds);

  std::vector<BitMatrix> linear_layers;
  std::vector<Block> round_constants;
  std::vector<BitMatrix> key_matrices;  // One more than there are rounds.
};

}  // namespace discolab
