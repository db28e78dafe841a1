#include "pir/schedule.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/bytes.h"
#include "pir/sets.h"

namespace discolab {
namespace {

constexpr double kOverflowProbability = 0x1p-40;

// A probability of exactly 2^-40 meets the bound, whichever way its last digit was rounded.
constexpr double kRounding = 1 + 1e-12;

// Loads that are this much rarer than the likeliest one change no digit of a tail that matters.
constexpr double kNegligible = 1e-50;

/// The least k above the likeliest load for which is_rare(Pr[a bin gets k or more]), where it
/// has `own` of the `places` that a ball may hit.
///
/// Each term follows from its neighbour, since factorials' logarithms would have too few digits.
uint64_t first_rare_load(uint64_t balls, uint64_t own, uint64_t places, const auto& is_rare) {
  require_between("the number of lookups", balls, 0, uint64_t{1} << 42);
  require_between("the number of partitions", places, 1, uint64_t{1} << 62);
  if (own == places) return balls + 1;
  const double odds = static_cast<double>(places - own) / static_cast<double>(own);
  const auto step_up = [&](uint64_t load) {
    return static_cast<double>(balls - load) / static_cast<double>(load + 1) / odds;
  };
  const uint64_t likeliest = static_cast<unsigned __int128>(balls + 1) * own / places;
  double total = 1;
  double weight = 1;
  for (uint64_t load = likeliest; load > 0 && weight > kNegligible; --load) {
    total += weight /= step_up(load - 1);
  }
  std::vector<double> above;
  weight = 1;
  for (uint64_t load = likeliest; load < balls && weight > kNegligible; ++load) {
    total += above.emplace_back(weight *= step_up(load));
  }
  for (double tail = 0; !above.empty(); above.pop_back()) {
    tail += above.back();
    if (!is_rare(tail / total)) break;
  }
  return likeliest + above.size() + 1;
}

}  // namespace

uint64_t usual_partitions(uint64_t rows) {
  return std::max(std::clamp<uint64_t>(rows >> 22, 1, 64), rows / SetShape::kMaxRows);
}

uint64_t least_load(uint64_t balls, uint64_t bins) { return least_load_over(balls, bins, bins); }

uint64_t least_load_over(uint64_t balls, uint64_t bins, uint64_t places) {
  require_between("the number of partitions", bins, 1, std::max<uint64_t>(1, places));
  const auto is_rare = [&](double tail) {
    return static_cast<double>(bins) * tail <= kOverflowProbability * kRounding;
  };
  return first_rare_load(balls, ceil_div(places, bins), places, is_rare) - 1;
}

uint64_t paper_load(uint64_t balls, uint64_t bins) {
  const auto is_rare = [&](double tail) {
    return -std::expm1(static_cast<double>(bins) * std::log1p(-tail)) < kOverflowProbability;
  };
  return std::min(balls, first_rare_load(balls, 1, bins, is_rare));
}

}  // namespace discolab
