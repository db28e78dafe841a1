#include "crypto/p256.h"

#include <openssl/obj_mac.h>

namespace discolab {

Number new_number() { return Number(allocated(BN_new())); }

Number number_from(ByteView big_endian) {
  return Number(
      allocated(BN_bin2bn(big_endian.data(), static_cast<int>(big_endian.size()), nullptr)));
}

P256::P256() : context_(allocated(BN_CTX_new())) {}

const EC_GROUP* P256::group() {
  static const EC_GROUP* const curve = allocated(EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1));
  return curve;
}

Point P256::new_point() { return Point(allocated(EC_POINT_new(group()))); }

bool P256::is_scalar(const BIGNUM* number) {
  return BN_is_zero(number) == 0 && BN_cmp(number, order()) < 0;
}

Number P256::random_scalar(Prg& random) {
  for (;;) {
    Number scalar = number_from(bytes_of(std::array{random.block(), random.block()}));
    BN_set_flags(scalar.get(), BN_FLG_CONSTTIME);
    if (is_scalar(scalar.get())) return scalar;
  }
}

Number P256::decode_scalar(const uint8_t* bytes) {
  Number scalar = number_from({bytes, kScalarBytes});
  if (!is_scalar(scalar.get())) {
    throw InputError("a P-256 scalar must be above zero and below the group's order");
  }
  BN_set_flags(scalar.get(), BN_FLG_CONSTTIME);
  return scalar;
}

Point P256::decode(const uint8_t* bytes) const {
  Point point = new_point();
  // At this length OpenSSL takes only the compressed form, which cannot spell infinity.
  if (EC_POINT_oct2point(group(), point.get(), bytes, kPointBytes, context()) != 1) {
    ERR_clear_error();
    throw ProtocolError("a message holds bytes that are no point of P-256");
  }
  return point;
}

void P256::encode(const EC_POINT* point, uint8_t* out) const {
  const size_t written =
      EC_POINT_point2oct(group(), point, POINT_CONVERSION_COMPRESSED, out, kPointBytes, context());
  if (written != kPointBytes) throw InputError("the point at infinity cannot be sent");
}

Point P256::multiply(const EC_POINT* point, const BIGNUM* scalar) const {
  Point product = new_point();
  check(EC_POINT_mul(group(), product.get(), nullptr, point, scalar, context()));
  return product;
}

Point P256::multiply_generator(const BIGNUM* scalar) const {
  Point product = new_point();
  check(EC_POINT_mul(group(), product.get(), scalar, nullptr, nullptr, context()));
  return product;
}

Point P256::add(const Point& a, const Point& b) const {
  Point sum = new_point();
  check(EC_POINT_add(group(), sum.get(), a.get(), b.get(), context()));
  return sum;
}

// Montgomery's trick: invert the product of all, then peel one factor off at a time.
void P256::invert_all(std::vector<Number>& values, const BIGNUM* prime) const {
  const auto times = [&](const Number& a, const Number& b) {
    Number product = new_number();
    check(BN_mod_mul(product.get(), a.get(), b.get(), prime, context()));
    return product;
  };
  std::vector<Number> products;
  products.emplace_back(allocated(BN_dup(BN_value_one())));
  for (const Number& value : values) products.push_back(times(products.back(), value));
  BN_set_flags(products.back().get(), BN_FLG_CONSTTIME);
  Number inverse(BN_mod_inverse(nullptr, products.back().get(), prime, context()));
  check(static_cast<int>(inverse != nullptr));
  for (size_t i = values.size(); i-- > 0;) {
    Number next = times(inverse, values[i]);
    values[i] = times(inverse, products[i]);
    inverse = std::move(next);
  }
}

}  // namespace discolab
