// A client's half of a base phase: a few KiB of seeds, and garbled tables in pieces.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "client/state.h"
#include "oprf/base_client.h"

namespace discolab::client {

/// Without a state's folder, it lasts as long as this object.
class Stock {
 public:
  Stock(const PreparedOprf& oprf, const State& state, Stamp database)
      : oprf_(oprf), state_(state), database_(database) {}

  /// When this returns, the disk no longer has the seeds, so a crash cannot reuse them.
  std::optional<Precomputation> take();

  /// Keeps what is unspent of it.
  void put_back(const std::optional<Precomputation>& made);

  /// Before the pieces of a new base phase are added.
  void clear();
  void add(ByteView tables);

  /// Those of a range of inputs within one piece.
  [[nodiscard]] Bytes tables(Range inputs) const;

 private:
  [[nodiscard]] std::set<uint64_t> unspent_pieces(const Precomputation& made) const;

  const PreparedOprf& oprf_;
  const State& state_;
  Stamp database_;
  std::optional<Precomputation> unkept_;

  // The pieces since the last `clear`, which the folder does not have yet.
  std::vector<Bytes> held_;
  std::optional<TemporaryFile> beyond_held_;
};

}  // namespace discolab::client
