// AES-128 under a secret key. OpenSSL picks the instructions.
#pragma once

#include <openssl/evp.h>

#include <algorithm>

#include "crypto/block.h"
#include "crypto/openssl.h"

namespace discolab {

class Cipher {
 public:
  explicit Cipher(Block key) : context_(allocated(EVP_CIPHER_CTX_new())) {
    static const EVP_CIPHER* const aes =
        allocated(EVP_CIPHER_fetch(nullptr, "AES-128-ECB", nullptr));
    check(EVP_EncryptInit_ex2(context_.get(), aes, reinterpret_cast<const uint8_t*>(&key), nullptr,
                              nullptr));
  }

  /// `count` blocks. The two ranges are the same or do not overlap.
  void encrypt(const void* in, void* out, size_t count) {
    constexpr size_t kStep = size_t{1} << 20;  // OpenSSL counts bytes in an int.
    for (size_t first = 0; first < count; first += kStep) {
      const auto bytes = static_cast<int>(std::min(kStep, count - first) * sizeof(Block));
      int written = 0;
      check(EVP_EncryptUpdate(context_.get(), static_cast<uint8_t*>(out) + first * sizeof(Block),
                              &written, static_cast<const uint8_t*>(in) + first * sizeof(Block),
                              bytes));
    }
  }

 private:
  Owned<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> context_;
};

}  // namespace discolab
