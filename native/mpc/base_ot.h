// 128 random OTs on P-256: Chou and Orlandi's (LATINCRYPT 2015), with the proof of knowledge and
// the verification of Doerner, Kondi, Lee and shelat (S&P 2018, Protocol 7).
//
//   sender                  receiver
//   offer          ->
//                  <-       choose
//   challenge      ->
//                  <-       respond
//   open           ->       verify
//
// A sender that forges its challenge in k OTs reads those choices off the response, and then passes
// `verify` with probability 2^-k. So the choices must protect nothing until that has passed, and
// nothing ever if it fails.
#pragma once

#include "base/job.h"
#include "crypto/p256.h"
#include "crypto/sha256.h"
#include "mpc/slice.h"

namespace discolab::base_ot {

constexpr size_t kOfferBytes = 2 * P256::kPointBytes + P256::kScalarBytes;
constexpr size_t kChoiceBytes = kBlockBits * P256::kPointBytes;
constexpr size_t kChallengeBytes = kBlockBits * sizeof(Digest);
constexpr size_t kResponseBytes = kChallengeBytes;
constexpr size_t kOpeningBytes = 2 * kChallengeBytes;

using Seeds = std::array<Block, kBlockBits>;
using Digests = std::array<Digest, kBlockBits>;

/// Each method is called once, in order, and throws a ProtocolError if the other party cheated.
class Sender {
 public:
  Bytes offer(Prg& random);
  Bytes challenge(ByteView choices, Job& job);
  [[nodiscard]] Bytes open(ByteView response) const;

  /// Those that the receiver gets for this choice.
  [[nodiscard]] Seeds seeds(size_t choice) const;

 private:
  Number secret_;
  Bytes public_key_;
  std::array<Digests, 2> pads_{};
};

/// Plain data, so that a server can put it aside between two messages. Bit i of `choices` is for
/// OT i, and is the same in each call.
struct Receiver {
  Bytes choose(ByteView offer, Block choices, Prg& random, Job& job);
  Bytes respond(ByteView challenge, Block choices);
  void verify(ByteView opening, Block choices) const;

  [[nodiscard]] Seeds seeds() const;

  Digests pads;
  Digests challenges;
};

}  // namespace discolab::base_ot
