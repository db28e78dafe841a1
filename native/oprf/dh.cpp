#include "oprf/dh.h"

#include <string>

#include "crypto/hash_to_curve.h"
#include "crypto/prg.h"
#include "crypto/sha256.h"
#include "wire/codec.h"

namespace discolab::dh {
namespace {

constexpr size_t kPoint = P256::kPointBytes;
constexpr size_t kScalar = P256::kScalarBytes;
constexpr size_t kMaxInputBytes = 0xffff;
constexpr uint64_t kStep = 64;  // Inputs that share an inversion: some 10 ms of work.

std::string domain(const char* purpose) {
  return purpose + std::string("OPRFV1-") + '\0' + "-P256-SHA256";
}

Number decode_key(ByteView key) {
  require_between("the key's length", key.size(), kScalar, kScalar);
  return P256::decode_scalar(key.data());
}

void require_blinds(Rows inputs, ByteView blinds) {
  require_between("the length of the blinds", blinds.size(), inputs.count * kScalar,
                  inputs.count * kScalar);
}

std::vector<Point> hash_to_group(const P256& curve, Rows inputs, uint64_t first, uint64_t end) {
  return hash_to_curve(curve, {inputs[first], end - first, inputs.row_bytes},
                       domain("HashToGroup-"));
}

void write_output(const P256& curve, Rows inputs, uint64_t i, const Point& element, Bytes& out) {
  require_between("an input's length", inputs.row_bytes, 0, kMaxInputBytes);
  std::array<uint8_t, kPoint> encoded{};
  curve.encode(element.get(), encoded.data());
  Sha256 sha;
  sha.add_u16(inputs.row_bytes).add({inputs[i], inputs.row_bytes});
  store(&out[i * sizeof(Digest)], sha.add_u16(kPoint).add(encoded).add("Finalize").finish());
}

}  // namespace

Bytes derive_key(ByteView seed, ByteView info) {
  require_between("the seed's length", seed.size(), kScalar, kScalar);
  require_between("the key info's length", info.size(), 0, kMaxInputBytes);
  Bytes input(seed.begin(), seed.end());
  input.push_back(info.size() >> 8);
  input.push_back(info.size());
  append_bytes(input, info);
  const P256 curve;
  // The last byte counts attempts; a second one is needed with probability 2^-256.
  for (input.push_back(0);; ++input.back()) {
    const auto scalar = hash_to_field(curve, input, domain("DeriveKeyPair"), 1, P256::order());
    if (BN_is_zero(scalar[0].get()) != 0) continue;
    Bytes key(kScalar);
    BN_bn2binpad(scalar[0].get(), key.data(), kScalar);
    return key;
  }
}

Bytes evaluate(ByteView key, Rows inputs, Job& job) {
  const Number secret = decode_key(key);
  Bytes outputs(inputs.count * sizeof(Digest));
  job.for_ranges(inputs.count, kStep, [&](uint64_t first, uint64_t end) {
    const P256 curve;
    uint64_t i = first;
    for (const Point& point : hash_to_group(curve, inputs, first, end)) {
      write_output(curve, inputs, i++, curve.multiply(point.get(), secret.get()), outputs);
    }
  });
  return outputs;
}

Bytes draw_blinds(Block seed, uint64_t count) {
  Prg random(seed);
  Bytes blinds(count * kScalar);
  for (uint64_t i = 0; i < count; ++i) {
    BN_bn2binpad(P256::random_scalar(random).get(), &blinds[i * kScalar], kScalar);
  }
  return blinds;
}

Bytes blind(Rows inputs, ByteView blinds, Job& job) {
  require_blinds(inputs, blinds);
  Bytes request(inputs.count * kPoint);
  job.for_ranges(inputs.count, kStep, [&](uint64_t first, uint64_t end) {
    const P256 curve;
    const std::vector<Point> points = hash_to_group(curve, inputs, first, end);
    for (uint64_t i = first; i < end; ++i) {
      const Number scalar = P256::decode_scalar(&blinds[i * kScalar]);
      curve.encode(curve.multiply(points[i - first].get(), scalar.get()).get(),
                   &request[i * kPoint]);
    }
  });
  return request;
}

Bytes answer(ByteView key, ByteView request, Job& job) {
  const Number secret = decode_key(key);
  const size_t count = count_items("an OPRF request", request, kPoint);
  Bytes reply(request.size());
  job.for_ranges(count, kStep, [&](uint64_t first, uint64_t end) {
    const P256 curve;
    for (uint64_t i = first; i < end; ++i) {
      const Point blinded = curve.decode(&request[i * kPoint]);
      curve.encode(curve.multiply(blinded.get(), secret.get()).get(), &reply[i * kPoint]);
    }
  });
  return reply;
}

Bytes finalize(Rows inputs, ByteView blinds, ByteView answer, Job& job) {
  require_blinds(inputs, blinds);
  require_length("the OPRF answer", answer, inputs.count * kPoint);
  Bytes outputs(inputs.count * sizeof(Digest));
  job.for_ranges(inputs.count, kStep, [&](uint64_t first, uint64_t end) {
    const P256 curve;
    std::vector<Number> inverses;
    for (uint64_t i = first; i < end; ++i) {
      inverses.push_back(P256::decode_scalar(&blinds[i * kScalar]));
    }
    curve.invert_all(inverses, P256::order());
    for (uint64_t i = first; i < end; ++i) {
      const Point evaluated = curve.decode(&answer[i * kPoint]);
      write_output(curve, inputs, i, curve.multiply(evaluated.get(), inverses[i - first].get()),
                   outputs);
    }
  });
  return outputs;
}

}  // namespace discolab::dh
