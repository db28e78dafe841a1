#include "client/oprfs.h"

#include <array>

#include "oprf/prepared.h"

namespace discolab::client {
namespace {

struct Lowmc {
  std::string_view name;
  size_t sboxes;
  size_t rounds;
};

constexpr std::array<Lowmc, 5> kLowmc{{{"gc-lowmc", 1, 208},
                                       {"gc-lowmc-42x13", 42, 13},
                                       {"gc-lowmc-31x13", 31, 13},
                                       {"gc-lowmc-1x192", 1, 192},
                                       {"gc-lowmc-1x287", 1, 287}}};

}  // namespace

std::vector<std::string_view> oprf_names() {
  std::vector<std::string_view> names{"none", "dh", "nr-ecc", "gc-aes"};
  for (const Lowmc& lowmc : kLowmc) names.push_back(lowmc.name);
  return names;
}

std::unique_ptr<PreparedOprf> prepared_oprf(std::string_view name) {
  if (name == "nr-ecc") return naor_reingold_oprf();
  if (name == "gc-aes") return garbled_oprf(aes_circuit());
  for (const Lowmc& lowmc : kLowmc) {
    if (name == lowmc.name) return garbled_oprf(lowmc_circuit(lowmc.sboxes, lowmc.rounds));
  }
  return nullptr;
}

}  // namespace discolab::client
