#include "crypto/hash_to_curve.h"

#include <string>

#include "crypto/sha256.h"

namespace discolab {
namespace {

constexpr size_t kBytesPerElement = 48;
constexpr size_t kMaxDomainBytes = 255;

/// The curve y^2 = x^3 + ax + b, and the constants of Sect. 8.2 and F.2.1.2. All but `prime` and
/// `root_exponent` are in Montgomery form.
struct Constants {
  Constants() {
    const P256 curve;
    BN_CTX* context = curve.context();
    check(EC_GROUP_get_curve(P256::group(), prime.get(), a.get(), b.get(), context));
    check(BN_MONT_CTX_set(montgomery.get(), prime.get(), context));
    check(BN_rshift(root_exponent.get(), prime.get(), 2));  // (p - 3) / 4
    check(BN_one(one.get()));
    const Number ten = new_number();
    check(BN_set_word(ten.get(), 10));
    check(BN_sub(z.get(), prime.get(), ten.get()));
    allocated(BN_mod_sqrt(root_of_minus_z.get(), ten.get(), prime.get(), context));
    for (BIGNUM* value : {a.get(), b.get(), z.get(), one.get(), root_of_minus_z.get()}) {
      check(BN_to_montgomery(value, value, montgomery.get(), context));
    }
  }

  Owned<BN_MONT_CTX, BN_MONT_CTX_free> montgomery{allocated(BN_MONT_CTX_new())};
  Number prime = new_number();
  Number root_exponent = new_number();
  Number a = new_number();
  Number b = new_number();
  Number z = new_number();
  Number one = new_number();
  Number root_of_minus_z = new_number();
};

const Constants& constants() {
  static const Constants shared;
  return shared;
}

/// A point whose x is a fraction, in plain form.
struct Mapped {
  Number x_numerator;
  Number x_denominator;
  Number y;
};

/// The simplified Shallue-van de Woestijne-Ulas map, after Sect. F.2.
class SimplifiedSwu {
 public:
  explicit SimplifiedSwu(BN_CTX* context) : context_(context) {}

  [[nodiscard]] Mapped map(const Number& plain_u) const {
    const Number u = enter(plain_u);
    const Number zu2 = mul(k_.z, mul(u, u));
    const Number t = add(mul(zu2, zu2), zu2);
    Number numerator = mul(k_.b, add(t, k_.one));
    const Number denominator = BN_is_zero(t.get()) != 0 ? mul(k_.a, k_.z) : mul(k_.a, negate(t));

    // The curve's right-hand side at that x is top / bottom.
    const Number square = mul(denominator, denominator);
    const Number bottom = mul(square, denominator);
    const Number top =
        add(mul(add(mul(numerator, numerator), mul(k_.a, square)), numerator), mul(k_.b, bottom));

    const Number product = mul(top, bottom);
    Number y = mul(root_power(mul(mul(bottom, bottom), product)), product);
    if (BN_cmp(mul(mul(y, y), bottom).get(), top.get()) != 0) {  // No square: take the other x.
      numerator = mul(zu2, numerator);
      y = mul(mul(zu2, u), mul(y, k_.root_of_minus_z));
    }
    y = leave(y);
    if (BN_is_odd(y.get()) != BN_is_odd(plain_u.get())) y = negate(y);
    return {leave(numerator), leave(denominator), std::move(y)};
  }

 private:
  static Number result_of(const auto& operation, const auto&... arguments) {
    Number result = new_number();
    check(operation(result.get(), arguments...));
    return result;
  }

  [[nodiscard]] Number enter(const Number& a) const {
    return result_of(BN_to_montgomery, a.get(), k_.montgomery.get(), context_);
  }
  [[nodiscard]] Number leave(const Number& a) const {
    return result_of(BN_from_montgomery, a.get(), k_.montgomery.get(), context_);
  }
  [[nodiscard]] Number mul(const Number& a, const Number& b) const {
    return result_of(BN_mod_mul_montgomery, a.get(), b.get(), k_.montgomery.get(), context_);
  }
  [[nodiscard]] Number add(const Number& a, const Number& b) const {
    return result_of(BN_mod_add_quick, a.get(), b.get(), k_.prime.get());
  }
  [[nodiscard]] Number negate(const Number& a) const {
    return result_of(BN_mod_sub_quick, new_number().get(), a.get(), k_.prime.get());
  }
  [[nodiscard]] Number root_power(const Number& a) const {
    return enter(result_of(BN_mod_exp_mont, leave(a).get(), k_.root_exponent.get(), k_.prime.get(),
                           context_, k_.montgomery.get()));
  }

  const Constants& k_ = constants();
  BN_CTX* context_;
};

}  // namespace

Bytes expand_message_xmd(ByteView message, std::string_view domain, size_t length) {
  require_between("the length to expand to", length, 1, 255 * sizeof(Digest));
  Sha256 sha;
  std::string tag(domain);
  if (tag.size() > kMaxDomainBytes) {
    const Digest shortened = sha.add("H2C-OVERSIZE-DST-").add(domain).finish();
    tag.assign(shortened.begin(), shortened.end());
  }
  tag.push_back(static_cast<char>(tag.size()));

  constexpr std::array<uint8_t, 64> kZeroBlock{};
  const Digest first = sha.add(kZeroBlock).add(message).add_u16(length).add_u8(0).add(tag).finish();
  Bytes out;
  Digest chain{};
  for (size_t i = 1; out.size() < length; ++i) {
    xor_into(chain.data(), first.data(), chain.size());
    chain = sha.add(chain).add_u8(i).add(tag).finish();
    out.insert(out.end(), chain.begin(), chain.end());
  }
  out.resize(length);
  return out;
}

std::vector<Number> hash_to_field(const P256& curve, ByteView message, std::string_view domain,
                                  size_t count, const BIGNUM* modulus) {
  const Bytes uniform = expand_message_xmd(message, domain, count * kBytesPerElement);
  std::vector<Number> elements;
  for (size_t i = 0; i < count; ++i) {
    const Number wide =
        number_from(ByteView(uniform).subspan(i * kBytesPerElement, kBytesPerElement));
    elements.push_back(new_number());
    check(BN_nnmod(elements.back().get(), wide.get(), modulus, curve.context()));
  }
  return elements;
}

std::vector<Point> hash_to_curve(const P256& curve, Rows messages, std::string_view domain) {
  const BIGNUM* prime = constants().prime.get();
  const SimplifiedSwu swu(curve.context());
  std::vector<Mapped> mapped;
  std::vector<Number> inverses;
  for (uint64_t i = 0; i < messages.count; ++i) {
    for (const Number& u :
         hash_to_field(curve, {messages[i], messages.row_bytes}, domain, 2, prime)) {
      mapped.push_back(swu.map(u));
      inverses.push_back(std::move(mapped.back().x_denominator));
    }
  }
  curve.invert_all(inverses, prime);

  const auto point_at = [&](size_t i) {
    const Number x = new_number();
    check(BN_mod_mul(x.get(), mapped[i].x_numerator.get(), inverses[i].get(), prime,
                     curve.context()));
    Point point = P256::new_point();
    check(EC_POINT_set_affine_coordinates(P256::group(), point.get(), x.get(), mapped[i].y.get(),
                                          curve.context()));
    return point;
  };
  std::vector<Point> points;
  for (size_t i = 0; i < mapped.size(); i += 2) {
    points.push_back(point_at(i));
    EC_POINT* sum = points.back().get();
    check(EC_POINT_add(P256::group(), sum, sum, point_at(i + 1).get(), curve.context()));
  }
  return points;
}

}  // namespace discolab
