#include "mpc/base_ot.h"

#include <openssl/crypto.h>

#include "wire/codec.h"

namespace discolab::base_ot {
namespace {

constexpr size_t kPoint = P256::kPointBytes;
constexpr uint64_t kStep = 16;

using Encoded = std::array<uint8_t, kPoint>;

Encoded encoded(const P256& curve, const Point& point) {
  if (EC_POINT_is_at_infinity(P256::group(), point.get()) != 0) {
    throw ProtocolError("a base OT leads to the point at infinity");
  }
  Encoded bytes{};
  curve.encode(point.get(), bytes.data());
  return bytes;
}

/// Bound to the OT's number and to both its messages.
Digest pad_of(size_t ot, ByteView public_key, ByteView choice, const Encoded& shared) {
  return Sha256()
      .add("discolab OT pad")
      .add_u8(ot)
      .add(public_key)
      .add(choice)
      .add(shared)
      .finish();
}

Digest opening_of(const Digest& pad) { return Sha256().add("discolab OT open").add(pad).finish(); }

/// Bound to its choice. Otherwise a challenge of zero could be opened as (x, x) for either choice,
/// and the sender would read all the choices and pass.
Digest commitment_to(size_t ot, size_t choice, const Digest& opening) {
  return Sha256().add("discolab OT commit").add_u8(ot).add_u8(choice).add(opening).finish();
}

Digest challenge_of(size_t ot, const Digest& for_0, const Digest& for_1) {
  Digest challenge = commitment_to(ot, 0, for_0);
  xor_into(challenge.data(), commitment_to(ot, 1, for_1).data(), challenge.size());
  return challenge;
}

Seeds seeds_of(const Digests& pads) {
  Seeds seeds;
  for (size_t i = 0; i < kBlockBits; ++i) {
    seeds[i] = load<Block>(Sha256().add("discolab OT seed").add(pads[i]).finish().data());
  }
  return seeds;
}

/// Without a branch.
template <size_t Size>
std::array<uint8_t, Size> chosen(std::array<uint8_t, Size> if_0,
                                 const std::array<uint8_t, Size>& if_1, uint64_t bit) {
  for (size_t i = 0; i < Size; ++i) if_0[i] ^= (if_0[i] ^ if_1[i]) & -bit;
  return if_0;
}

int differs(const Digest& a, const Digest& b) {
  return CRYPTO_memcmp(a.data(), b.data(), a.size());
}

/// Schnorr's challenge, from the key and the commitment.
Number proof_challenge(ByteView points) {
  return number_from(Sha256().add("discolab OT proof").add(points).finish());
}

/// The sender's key, if the offer proves knowledge of its logarithm.
Point proven_key(const P256& curve, ByteView offer) {
  require_length("the base OTs' offer", offer, kOfferBytes);
  Point key = curve.decode(offer.data());
  const Point commitment = curve.decode(&offer[kPoint]);
  const Number challenge = proof_challenge(offer.first(2 * kPoint));
  const Number response = number_from(offer.subspan(2 * kPoint));
  const Point expected = curve.add(commitment, curve.multiply(key.get(), challenge.get()));
  const Point found = curve.multiply_generator(response.get());
  if (EC_POINT_cmp(P256::group(), expected.get(), found.get(), curve.context()) != 0) {
    throw ProtocolError("the base OTs' sender did not prove that it knows its key");
  }
  return key;
}

}  // namespace

Bytes Sender::offer(Prg& random) {
  const P256 curve;
  secret_ = P256::random_scalar(random);
  const Number nonce = P256::random_scalar(random);
  append(public_key_, encoded(curve, curve.multiply_generator(secret_.get())));
  Bytes offer = public_key_;
  append(offer, encoded(curve, curve.multiply_generator(nonce.get())));
  const Number response = proof_challenge(offer);
  check(BN_mod_mul(response.get(), response.get(), secret_.get(), P256::order(), curve.context()));
  check(BN_mod_add(response.get(), response.get(), nonce.get(), P256::order(), curve.context()));
  offer.resize(kOfferBytes);
  BN_bn2binpad(response.get(), &offer[2 * kPoint], P256::kScalarBytes);
  return offer;
}

Bytes Sender::challenge(ByteView choices, Job& job) {
  require_length("the base OTs' choices", choices, kChoiceBytes);
  const P256 shared;
  const Point minus_square =
      shared.multiply(shared.decode(public_key_.data()).get(), secret_.get());
  check(EC_POINT_invert(P256::group(), minus_square.get(), shared.context()));
  Bytes challenge(kChallengeBytes);
  job.for_ranges(kBlockBits, kStep, [&](uint64_t first, uint64_t end) {
    const P256 curve;
    for (uint64_t i = first; i < end; ++i) {
      const ByteView choice = choices.subspan(i * kPoint, kPoint);
      const Point for_0 = curve.multiply(curve.decode(choice.data()).get(), secret_.get());
      pads_[0][i] = pad_of(i, public_key_, choice, encoded(curve, for_0));
      pads_[1][i] = pad_of(i, public_key_, choice, encoded(curve, curve.add(for_0, minus_square)));
      store(&challenge[i * sizeof(Digest)],
            challenge_of(i, opening_of(pads_[0][i]), opening_of(pads_[1][i])));
    }
  });
  return challenge;
}

Bytes Sender::open(ByteView response) const {
  require_length("the base OTs' response", response, kResponseBytes);
  Bytes opening;
  int wrong = 0;
  for (size_t i = 0; i < kBlockBits; ++i) {
    const Digest for_0 = opening_of(pads_[0][i]);
    wrong |= differs(load<Digest>(&response[i * sizeof(Digest)]), commitment_to(i, 0, for_0));
    append(opening, for_0);
    append(opening, opening_of(pads_[1][i]));
  }
  if (wrong != 0) throw ProtocolError("the base OTs' receiver failed their verification");
  return opening;
}

Seeds Sender::seeds(size_t choice) const { return seeds_of(pads_.at(choice)); }

Bytes Receiver::choose(ByteView offer, Block choices, Prg& random, Job& job) {
  const Point key = proven_key(P256(), offer);
  std::array<Number, kBlockBits> secrets;
  for (Number& secret : secrets) secret = P256::random_scalar(random);
  Bytes message(kChoiceBytes);
  job.for_ranges(kBlockBits, kStep, [&](uint64_t first, uint64_t end) {
    const P256 curve;
    for (uint64_t i = first; i < end; ++i) {
      const Point for_0 = curve.multiply_generator(secrets[i].get());
      const Encoded choice =
          chosen(encoded(curve, for_0), encoded(curve, curve.add(for_0, key)), choices.bit(i));
      const Encoded shared = encoded(curve, curve.multiply(key.get(), secrets[i].get()));
      pads[i] = pad_of(i, offer.first(kPoint), choice, shared);
      store(&message[i * kPoint], choice);
    }
  });
  return message;
}

Bytes Receiver::respond(ByteView challenge, Block choices) {
  require_length("the base OTs' challenge", challenge, kChallengeBytes);
  challenges = load<Digests>(challenge.data());
  Bytes response;
  for (size_t i = 0; i < kBlockBits; ++i) {
    Digest own = commitment_to(i, choices.bit(i), opening_of(pads[i]));
    xor_into(own.data(), chosen({}, challenges[i], choices.bit(i)).data(), own.size());
    append(response, own);
  }
  return response;
}

void Receiver::verify(ByteView opening, Block choices) const {
  require_length("the base OTs' opening", opening, kOpeningBytes);
  int wrong = 0;
  for (size_t i = 0; i < kBlockBits; ++i) {
    const auto [for_0, for_1] = load<std::array<Digest, 2>>(&opening[2 * i * sizeof(Digest)]);
    wrong |= differs(chosen(for_0, for_1, choices.bit(i)), opening_of(pads[i]));
    wrong |= differs(challenge_of(i, for_0, for_1), challenges[i]);
  }
  if (wrong != 0) throw ProtocolError("the base OTs' sender failed their verification");
}

Seeds Receiver::seeds() const { return seeds_of(pads); }

}  // namespace discolab::base_ot
