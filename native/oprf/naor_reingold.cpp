// F(x) = a0 * (the product of a[j] over the set bits j of x) * G, as in Sect. 4.4 of Kales et al.
//
// For each bit, the pad that the correction names hashes to a scalar r, and the other pad's hash
// masks r * a[j]. So the client gets r for a 0, and r * a[j] for a 1. The server adds
// a0 / (the product of all r) * G, and the client multiplies that by the product of what it got.
#include "mpc/tweaked_hash.h"
#include "oprf/prepared.h"
#include "wire/codec.h"

namespace discolab {
namespace {

constexpr size_t kScalar = P256::kScalarBytes;
constexpr size_t kPoint = P256::kPointBytes;
constexpr size_t kAnswerBytes = kBlockBits * kScalar + kPoint;
constexpr uint64_t kInputsPerStep = 64;

/// Two blocks for each bit of an input: a little-endian scalar, or its mask.
using Hashes = std::array<Block, 2 * kBlockBits>;

/// `flips` says which of an input's pads get the offset.
Hashes hash_pads(TweakedHash& hash, uint64_t input, ByteView pads, Block offset, Block flips) {
  Hashes hashes;
  Hashes tweaks;
  for (size_t i = 0; i < hashes.size(); ++i) {
    hashes[i] = load<Block>(&pads[i / 2 * sizeof(Block)]) ^ offset.times(flips.bit(i / 2));
    tweaks[i] = {i, input};
  }
  hash.apply(hashes.data(), tweaks.data(), hashes.size());
  return hashes;
}

/// Scalars on Montgomery's product, which divides by a constant R. The two parties multiply
/// equally many, so their powers of R cancel, and only the key is converted.
class Scalars {
 public:
  void multiply(const Number& product, const Number& a, const Number& b) const {
    check(BN_mod_mul_montgomery(product.get(), a.get(), b.get(), montgomery(), curve.context()));
  }

  [[nodiscard]] Number times_r(const Number& a) const {
    Number converted = new_number();
    check(BN_to_montgomery(converted.get(), a.get(), montgomery(), curve.context()));
    return converted;
  }

  /// Hashes again while it is zero or too large. Reducing it would leave a bias of 2^-32 in r, and
  /// so leak a[j].
  static void read(const Number& scalar, const Block* pair) {
    for (auto bytes = load<Digest>(pair);; bytes = Sha256().add(bytes).finish()) {
      allocated(BN_lebin2bn(bytes.data(), bytes.size(), scalar.get()));
      if (P256::is_scalar(scalar.get())) return;
    }
  }

  P256 curve;

 private:
  static BN_MONT_CTX* montgomery() { return EC_GROUP_get_mont_data(P256::group()); }
};

/// Each scalar is times R.
struct Key {
  explicit Key(Block seed) {
    const Scalars scalars;
    Prg random(seed);
    first = scalars.times_r(P256::random_scalar(random));
    for (Number& scalar : of_bits) scalar = scalars.times_r(P256::random_scalar(random));
  }

  Number first;
  std::array<Number, kBlockBits> of_bits;
};

/// The key's product for each value of each byte: an exponent then takes 16 steps, not 128.
std::vector<Number> byte_products(const Key& key) {
  const Scalars scalars;
  const Number one(allocated(BN_dup(BN_value_one())));
  std::vector<Number> products;
  for (size_t i = 0; i < 256 * sizeof(Block); ++i) {
    const auto value = static_cast<uint8_t>(i);
    products.push_back(value == 0 ? scalars.times_r(one) : new_number());
    if (value == 0) continue;
    const Number& lowest = key.of_bits[i / 256 * 8 + std::countr_zero(value)];
    scalars.multiply(products.back(), products[i & (i - 1)], lowest);
  }
  return products;
}

/// Writes the masked r * a[j] for each bit, and returns the product of the r.
Number mask_key(const Scalars& scalars, const Key& key, const Hashes& randoms, const Hashes& masks,
                uint8_t* out) {
  Number product(allocated(BN_dup(BN_value_one())));
  const Number r = new_number();
  for (size_t bit = 0; bit < kBlockBits; ++bit, out += kScalar) {
    Scalars::read(r, &randoms[2 * bit]);
    scalars.multiply(product, product, r);
    scalars.multiply(r, r, key.of_bits[bit]);
    BN_bn2lebinpad(r.get(), out, kScalar);
    xor_into(out, bytes_of(masks).data() + bit * kScalar, kScalar);
  }
  return product;
}

/// Unmasks the pair if the bit is set. A server could test that bit by a scalar that is refused or
/// is slow to read, so one that an honest server sends with probability 2^-63 is passed over.
void unmask(Block* pair, const uint8_t* masked, uint64_t bit) {
  constexpr uint64_t kOrdersTopWord = 0xffffffff00000000;
  const auto sent = load<std::array<Block, 2>>(masked);
  const uint64_t top_word = pair[1].high ^ sent[1].high;
  const uint64_t is_taken = bit & static_cast<uint64_t>(top_word - 1 < kOrdersTopWord - 1);
  for (size_t i = 0; i < sent.size(); ++i) pair[i] ^= sent[i].times(is_taken);
}

class NaorReingold final : public PreparedOprf {
 public:
  NaorReingold()
      : PreparedOprf({.key_labels = 0,
                      .tables = 0,
                      .kept = kBlockBits * sizeof(Block),
                      .answer = kAnswerBytes,
                      .output = kPoint}) {}

  void evaluate(Block seed, Rows inputs, MutableRows outputs, Job& job) const override {
    const Key key(seed);
    const std::vector<Number> products = byte_products(key);
    const Number one(allocated(BN_dup(BN_value_one())));
    job.for_ranges(inputs.count, 4 * kInputsPerStep, [&](uint64_t first, uint64_t end) {
      const Scalars scalars;
      const Number exponent = new_number();
      for (uint64_t i = first; i < end; ++i) {
        scalars.multiply(exponent, key.first, one);
        for (size_t byte = 0; byte < sizeof(Block); ++byte) {
          scalars.multiply(exponent, exponent, products[256 * byte + inputs[i][byte]]);
        }
        scalars.curve.encode(scalars.curve.multiply_generator(exponent.get()).get(), outputs[i]);
      }
    });
  }

  Bytes prepare(Block /*key*/, const SessionSecrets& /*secrets*/, Range /*range*/,
                std::vector<Block> pads, Bytes& kept, Job& /*job*/) const override {
    append_bytes(kept, bytes_of(pads));
    return {};
  }

  Bytes answer(Block seed, const SessionSecrets& secrets, Range range, ByteView kept,
               std::span<const Block> corrections, Job& job) const override {
    const Key key(seed);
    Bytes answer(range.count * kAnswerBytes);
    job.for_ranges(range.count, kInputsPerStep, [&](uint64_t first, uint64_t end) {
      const Scalars scalars;
      TweakedHash hash(secrets.hash_key);
      std::vector<Number> products;
      for (uint64_t i = first; i < end; ++i) {
        const auto hashed = [&](Block flips) {
          return hash_pads(hash, range.first + i, kept.subspan(i * sizes.kept), secrets.offset,
                           flips);
        };
        products.push_back(mask_key(scalars, key, hashed(corrections[i]),
                                    hashed(corrections[i] ^ ClearGates::kOne),
                                    &answer[i * kAnswerBytes]));
      }
      scalars.curve.invert_all(products, P256::order());
      for (uint64_t i = first; i < end; ++i) {
        const Number& exponent = products[i - first];
        scalars.multiply(exponent, exponent, key.first);
        scalars.curve.encode(scalars.curve.multiply_generator(exponent.get()).get(),
                             &answer[(i + 1) * kAnswerBytes - kPoint]);
      }
    });
    return answer;
  }

  Bytes finish(Received received, std::span<const Block> inputs, Job& job) const override {
    Bytes outputs(inputs.size() * kPoint);
    job.for_ranges(inputs.size(), kInputsPerStep, [&](uint64_t first, uint64_t end) {
      const Scalars scalars;
      TweakedHash hash(received.hash_key);
      const Number product = new_number();
      const Number factor = new_number();
      for (uint64_t i = first; i < end; ++i) {
        const ByteView pads = bytes_of(received.pads).subspan(i * sizes.kept);
        Hashes got = hash_pads(hash, received.range.first + i, pads, {}, {});
        const uint8_t* answer = &received.answer[i * kAnswerBytes];
        check(BN_one(product.get()));
        for (size_t bit = 0; bit < kBlockBits; ++bit, answer += kScalar) {
          unmask(&got[2 * bit], answer, inputs[i].bit(bit));
          Scalars::read(factor, &got[2 * bit]);
          scalars.multiply(product, product, factor);
        }
        const Point point =
            scalars.curve.multiply(scalars.curve.decode(answer).get(), product.get());
        scalars.curve.encode(point.get(), &outputs[i * kPoint]);
      }
    });
    return outputs;
  }
};

}  // namespace

std::unique_ptr<PreparedOprf> naor_reingold_oprf() { return std::make_unique<NaorReingold>(); }

}  // namespace discolab
