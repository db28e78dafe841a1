// The client's half of an OPRF with a base phase. docs/formats.md has the messages.
#pragma once

#include "oprf/prepared.h"

namespace discolab {

/// What a base phase leaves the client, beside the tables: a few KiB, since its OTs are seeds.
class Precomputation {
 public:
  static Precomputation restore(const PreparedOprf& oprf, ByteView saved);
  [[nodiscard]] Bytes save() const;

  [[nodiscard]] uint64_t total() const { return fixed_.total; }
  [[nodiscard]] uint64_t spent() const { return fixed_.spent; }

  /// Spends the next inputs' OTs. If this object was ever saved, it must be saved again before
  /// the request leaves: two requests on one OT would show the XOR of their inputs.
  Bytes request(std::span<const Block> inputs);

  /// The outputs for inputs from number `first` on, with their tables and their part of the answer.
  Bytes finish(uint64_t first, std::span<const Block> inputs, ByteView tables, ByteView answer,
               Job& job) const;

 private:
  friend class BasePhase;

  struct Fixed {
    Block ticket;
    Block hash_key;
    uint32_t total;
    uint32_t spent;
    ot_extension::Receiver ots;
  };

  explicit Precomputation(const PreparedOprf& oprf) : oprf_(&oprf) {}

  const PreparedOprf* oprf_;
  Fixed fixed_{};
  Bytes key_labels_;
};

/// Two round trips for the base OTs, and then one for each piece, whose answer is its tables.
class BasePhase {
 public:
  static constexpr size_t kTicketBytes = sizeof(Block);
  static constexpr size_t kCountBytes = sizeof(uint32_t);

  /// The bytes of each request and its answer.
  static std::vector<std::array<size_t, 2>> message_bytes(const PreparedOprf& oprf,
                                                          uint64_t inputs);

  /// `seed` is secret and new for each base phase.
  BasePhase(const PreparedOprf& oprf, uint64_t inputs, Block seed);

  /// The next one to send. Empty when the base phase is over, or has failed.
  [[nodiscard]] const Bytes& request() const { return request_; }

  /// Returns whether the answer is a piece's tables, which the caller then keeps.
  bool take(ByteView answer, Job& job);

  /// Once, when the base phase is over.
  Precomputation result();

 private:
  void ask(std::initializer_list<ByteView> parts);
  [[nodiscard]] Bytes extension() const;

  Precomputation made_;
  base_ot::Sender base_ots_;
  base_ot::Seeds other_seeds_;
  Bytes request_;
  uint64_t answers_ = 0;
  uint64_t prepared_ = 0;
};

}  // namespace discolab
