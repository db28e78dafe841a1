// Each result as one JSON object, or as a short table. docs/client.md has the keys.
#pragma once

#include <string>
#include <vector>

#include "client/discovery.h"
#include "client/trials.h"

namespace discolab::client {

std::string report(const Discovery& discovery, const Options& options);
std::string report(const std::vector<Check>& checks, const Options& options);
std::string report(const std::vector<Timing>& kernels, const Options& options);

inline bool all_passed(const std::vector<Check>& checks) {
  return std::ranges::all_of(checks, &Check::passed);
}

}  // namespace discolab::client
