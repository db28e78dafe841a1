// RFC 9380's suite P256_XMD:SHA-256_SSWU_RO_, which OpenSSL 3.0 lacks. Not constant time.
#pragma once

#include <string_view>
#include <vector>

#include "base/rows.h"
#include "crypto/p256.h"

namespace discolab {

/// Sect. 5.3.1, with SHA-256.
Bytes expand_message_xmd(ByteView message, std::string_view domain, size_t length);

/// Sect. 5.2: `count` numbers below a 256-bit `modulus`.
std::vector<Number> hash_to_field(const P256& curve, ByteView message, std::string_view domain,
                                  size_t count, const BIGNUM* modulus);

/// Sect. 3: one point for each row. A batch shares one field inversion.
std::vector<Point> hash_to_curve(const P256& curve, Rows messages, std::string_view domain);

}  // namespace discolab
