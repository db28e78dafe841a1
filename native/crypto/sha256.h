#pragma once

#include <openssl/evp.h>

#include <array>
#include <string_view>

#include "base/bytes.h"
#include "crypto/openssl.h"

namespace discolab {

using Digest = std::array<uint8_t, 32>;

/// Hashes one message after another: `sha.add(a).add(b).finish()`.
class Sha256 {
 public:
  Sha256() : context_(allocated(EVP_MD_CTX_new())) { restart(); }

  Sha256& add(ByteView bytes) {
    check(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
    return *this;
  }

  Sha256& add(std::string_view text) {
    return add({reinterpret_cast<const uint8_t*>(text.data()), text.size()});
  }

  /// I2OSP(value, 1) and I2OSP(value, 2) of the RFCs.
  Sha256& add_u8(size_t value) { return add(std::array{static_cast<uint8_t>(value)}); }
  Sha256& add_u16(size_t value) { return add_u8(value >> 8).add_u8(value); }

  Digest finish() {
    Digest digest;
    check(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr));
    restart();
    return digest;
  }

 private:
  void restart() {
    static const EVP_MD* const sha256 = allocated(EVP_MD_fetch(nullptr, "SHA256", nullptr));
    check(EVP_DigestInit_ex2(context_.get(), sha256, nullptr));
  }

  Owned<EVP_MD_CTX, EVP_MD_CTX_free> context_;
};

}  // namespace discolab
