// The curve P-256, on OpenSSL's arithmetic.
#pragma once

#include <openssl/bn.h>
#include <openssl/ec.h>

#include <vector>

#include "base/bytes.h"
#include "crypto/openssl.h"
#include "crypto/prg.h"

namespace discolab {

using Number = Owned<BIGNUM, BN_clear_free>;
using Point = Owned<EC_POINT, EC_POINT_clear_free>;

Number new_number();
Number number_from(ByteView big_endian);

/// One object serves one thread.
class P256 {
 public:
  static constexpr size_t kPointBytes = 33;
  static constexpr size_t kScalarBytes = 32;

  P256();

  static const EC_GROUP* group();
  static const BIGNUM* order() { return EC_GROUP_get0_order(group()); }
  static Point new_point();

  [[nodiscard]] BN_CTX* context() const { return context_.get(); }

  /// Whether it is above zero and below the order.
  static bool is_scalar(const BIGNUM* number);
  static Number random_scalar(Prg& random);

  /// Reads kScalarBytes bytes, and refuses all but a scalar.
  static Number decode_scalar(const uint8_t* bytes);

  /// Reads kPointBytes bytes, and refuses all but a compressed point of the curve.
  [[nodiscard]] Point decode(const uint8_t* bytes) const;
  void encode(const EC_POINT* point, uint8_t* out) const;

  [[nodiscard]] Point add(const Point& a, const Point& b) const;
  [[nodiscard]] Point multiply(const EC_POINT* point, const BIGNUM* scalar) const;
  [[nodiscard]] Point multiply_generator(const BIGNUM* scalar) const;

  /// Inverts each of `values`, none of them zero, modulo a prime, for the price of one inversion.
  void invert_all(std::vector<Number>& values, const BIGNUM* prime) const;

 private:
  Owned<BN_CTX, BN_CTX_free> context_;
};

}  // namespace discolab
