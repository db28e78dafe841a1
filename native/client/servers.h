// The one or two servers: the hello, the checks on who they are, and counted round trips.
#pragma once

#include <stdexcept>
#include <vector>

#include "client/frame.h"
#include "client/ledger.h"
#include "client/options.h"
#include "client/parameters.h"

namespace discolab::client {

/// The database was updated meanwhile, and the discovery must start again from the hello.
struct VersionGone : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Servers {
 public:
  explicit Servers(const Options& options);
  ~Servers();

  /// Learns the current version and its parameters, and checks that the servers agree on them.
  void greet(Meter& meter);

  [[nodiscard]] Stamp stamp() const { return stamp_; }

  /// The offline server's.
  [[nodiscard]] const Parameters& parameters() const;

  /// One request to the offline server, or one to each at once. An answer of more than
  /// `most_bytes` is refused before it is read. A server's refusal is a ProtocolError.
  std::vector<Frame> exchange(const std::vector<ByteView>& requests, uint64_t most_bytes,
                              Meter& meter);

  /// The offline server's answer, of kind `wanted` and under the request's stamp.
  Frame ask(const Message& request, MessageKind wanted, std::optional<size_t> part_count,
            uint64_t most_payload_bytes, Meter& meter);

 private:
  class Server;

  /// Whether they hold the same version.
  bool say_hello(Meter& meter);
  void require_roles() const;

  const Options& options_;
  std::vector<Server> servers_;
  Stamp stamp_;
};

}  // namespace discolab::client
