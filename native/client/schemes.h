// The built-in PIR schemes, by the names that a server gives them.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "client/options.h"
#include "client/parameters.h"
#include "pir/client.h"

namespace discolab::client {

/// For one partition.
class PirScheme {
 public:
  virtual ~PirScheme() = default;

  [[nodiscard]] virtual std::unique_ptr<PirClient> from_hints(ByteView hints) const = 0;
  [[nodiscard]] virtual std::unique_ptr<PirClient> restore(ByteView saved) const = 0;

  [[nodiscard]] virtual uint64_t most_hint_bytes() const = 0;
  /// What a client holds beside its hints, at most.
  [[nodiscard]] virtual uint64_t working_bytes(const Options& /*options*/) const { return 0; }
  /// Of either server's answer, at most, where the online one was sent so many bytes.
  [[nodiscard]] virtual uint64_t most_answer_bytes(uint64_t request_bytes) const = 0;
};

struct PirKind {
  std::string_view name;
  std::unique_ptr<PirScheme> (*make)(uint64_t rows, uint64_t row_bytes, const Design& design);
  uint64_t (*usual_partitions)(uint64_t rows);
};

std::vector<std::string_view> pir_names();
const PirKind& pir_named(std::string_view name);

}  // namespace discolab::client
