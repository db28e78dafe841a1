#include <array>
#include <functional>

#include "base/bytes.h"
#include "client/trials.h"

namespace discolab::client {
namespace {

constexpr size_t kRepeats = 3;
constexpr uint64_t kRows = uint64_t{1} << 20;
constexpr uint64_t kLookups = 83;  // A partition's, for 1,024 contacts and 64 partitions.
constexpr uint64_t kInputs = 128;  // One piece of gc-aes.

void add_medians(std::vector<Timing>& medians, const std::function<Trial()>& run) {
  std::array<Trial, kRepeats> trials;
  for (Trial& trial : trials) {
    trial = run();
    if (!trial.is_right) {
      throw ProtocolError(trial.timings.back().name + " gave a wrong result; run --selftest");
    }
  }
  for (size_t step = 0; step < trials[0].timings.size(); ++step) {
    std::ranges::sort(trials, {}, [&](const Trial& trial) { return trial.timings[step].seconds; });
    medians.push_back(trials[kRepeats / 2].timings[step]);
  }
}

}  // namespace

std::vector<Timing> bench(unsigned threads) {
  std::vector<Timing> medians;
  Job job(threads);
  add_medians(medians, [&] { return try_aes(uint64_t{1} << 22, job); });
  add_medians(medians, [&] { return try_checklist(kRows, kLookups, job); });
  add_medians(medians, [&] { return try_filter(kRows, job); });
  for (const char* name : {"dh", "nr-ecc", "gc-lowmc", "gc-aes"}) {
    add_medians(medians, [&] { return try_oprf(name, kInputs, job); });
  }
  return medians;
}

}  // namespace discolab::client
