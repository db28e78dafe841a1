#include "mpc/slice.h"

#include <utility>

namespace discolab {

// Eklundh's method: swap the off-diagonal quarters of ever smaller squares.
DISCOLAB_VECTORISED void transpose(Wires& rows) {
  for (size_t row = 0; row < 64; ++row) {
    for (size_t lane = 0; lane < Slice::kLanes; ++lane) {
      std::swap(rows[row].lanes()[lane].high, rows[row + 64].lanes()[lane].low);
    }
  }
  uint64_t mask = 0xffffffff;
  for (size_t half = 32; half != 0; half /= 2, mask ^= mask << half) {
    for (size_t row = 0; row < kBlockBits; row = (row + half + 1) & ~half) {
      for (size_t i = 0; i < Slice::kVectors; ++i) {
        Slice::Words& upper = rows[row].vectors[i];
        Slice::Words& lower = rows[row + half].vectors[i];
        const Slice::Words change = (upper >> half ^ lower) & mask;
        upper ^= change << half;
        lower ^= change;
      }
    }
  }
}

void spread_over_lanes(std::span<const Block> runs, Wires& wires) {
  if (runs.size() < Slice::kLanes * kBlockBits) wires = {};
  for (size_t i = 0; i < runs.size(); ++i) wires[i % kBlockBits].lanes()[i / kBlockBits] = runs[i];
}

void collect_from_lanes(const Wires& wires, std::span<Block> runs) {
  for (size_t i = 0; i < runs.size(); ++i) runs[i] = wires[i % kBlockBits].lanes()[i / kBlockBits];
}

}  // namespace discolab
