// The OPRFs of Kales et al. (USENIX Security 2019, Sect. 4.3 and 4.4), which have a base phase.
//
// The base phase makes a correlated OT with a random choice for each bit of an input to come.
// Online, the client sends each bit XOR its choice, and the server answers once. This interface is
// what the OPRFs do with those OTs; base_client.h and base_server.h have the messages around it.
#pragma once

#include <algorithm>
#include <memory>

#include "crypto/prg.h"
#include "mpc/circuit.h"
#include "mpc/ot_extension.h"

namespace discolab {

using ot_extension::Range;

/// The salt keeps one search for a key from covering many sessions.
struct SessionSeed {
  Block key;
  uint64_t salt = 0;
};

/// The server's secrets for one base phase, which all follow from one fresh seed.
class SessionSecrets {
 public:
  enum class Stream : uint8_t { kOwn, kBaseOts, kKeyLabels, kMasks };

  explicit SessionSecrets(SessionSeed seed) : seed_(seed) {
    Prg random = stream(Stream::kOwn);
    ticket = random.block();
    hash_key = random.block();
    offset = random.block();
    offset.low |= 1;
  }

  [[nodiscard]] Prg stream(Stream which, uint64_t first_block = 0) const {
    return Prg(seed_.key, seed_.salt + static_cast<uint64_t>(which), first_block);
  }

  Block ticket;    // The client shows it with each later message.
  Block hash_key;  // Public.
  Block offset;

 private:
  SessionSeed seed_;
};

/// What the client has for the inputs of a range, when the server has answered.
struct Received {
  Block hash_key;
  ByteView key_labels;
  Range range;
  std::vector<Block> pads;
  ByteView tables;
  ByteView answer;
};

/// Keys and inputs are blocks. The callers have checked every length against `sizes`.
class PreparedOprf {
 public:
  static constexpr uint64_t kMaxInputs = uint64_t{1} << 16;

  /// In bytes, and but for the first, for each input.
  struct Sizes {
    size_t key_labels;
    size_t tables;  // Sent in the base phase.
    size_t kept;    // By the server, until it answers.
    size_t answer;
    size_t output;
  };

  explicit PreparedOprf(Sizes bytes) : sizes(bytes) {}
  virtual ~PreparedOprf() = default;

  /// The most inputs that one message prepares: it has at most 24 MiB.
  [[nodiscard]] uint64_t piece_inputs() const {
    return std::bit_floor(std::clamp<uint64_t>((24 << 20) / (sizes.tables + 1), 1, 4096));
  }

  /// The piece that starts at input `first`, of a base phase for `total`.
  [[nodiscard]] Range piece_at(uint64_t first, uint64_t total) const {
    return {first, std::min(piece_inputs(), total - first)};
  }

  virtual void evaluate(Block key, Rows inputs, MutableRows outputs, Job& job) const = 0;

  /// The labels that the client will hold, which are random whatever the key is.
  [[nodiscard]] std::vector<Block> key_labels(const SessionSecrets& secrets) const {
    std::vector<Block> labels(sizes.key_labels / sizeof(Block));
    secrets.stream(SessionSecrets::Stream::kKeyLabels).fill(labels);
    return labels;
  }

  /// Returns the tables, and adds to what is `kept`.
  virtual Bytes prepare(Block key, const SessionSecrets& secrets, Range range,
                        std::vector<Block> pads, Bytes& kept, Job& job) const = 0;

  /// Two answers for one input, to different corrections, give the key away.
  virtual Bytes answer(Block key, const SessionSecrets& secrets, Range range, ByteView kept,
                       std::span<const Block> corrections, Job& job) const = 0;

  /// Whether it throws never depends on the inputs, whatever the server sent.
  virtual Bytes finish(Received received, std::span<const Block> inputs, Job& job) const = 0;

  const Sizes sizes;
};

/// The cipher's output, from a garbled circuit.
std::unique_ptr<PreparedOprf> garbled_oprf(std::unique_ptr<Circuit> circuit);

/// Naor and Reingold's PRF on P-256. An output is a compressed point.
std::unique_ptr<PreparedOprf> naor_reingold_oprf();

}  // namespace discolab
