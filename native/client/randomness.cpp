#include "client/randomness.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include "crypto/openssl.h"
#include "wire/codec.h"

namespace discolab::client {
namespace {

constexpr size_t kForkKeyBytes = 32;

Bytes numbered(uint64_t number, ByteView key) {
  Bytes bytes;
  append(bytes, number);
  append_bytes(bytes, key);
  return bytes;
}

void shake256(ByteView input, MutableByteView output) {
  const Owned<EVP_MD_CTX, EVP_MD_CTX_free> context(allocated(EVP_MD_CTX_new()));
  check(EVP_DigestInit_ex(context.get(), EVP_shake256(), nullptr));
  check(EVP_DigestUpdate(context.get(), input.data(), input.size()));
  check(EVP_DigestFinalXOF(context.get(), output.data(), output.size()));
}

}  // namespace

Bytes Randomness::bytes(size_t count) {
  ++draws_;
  Bytes drawn(count);
  if (count == 0) return drawn;
  if (seed_) {
    shake256(numbered(draws_, *seed_), drawn);
  } else {
    check(RAND_priv_bytes_ex(nullptr, drawn.data(), count, 0));
  }
  return drawn;
}

void Randomness::pad(std::vector<Block>& blocks, size_t count) {
  const auto padding = values_of<Block>(bytes((count - blocks.size()) * sizeof(Block)));
  blocks.insert(blocks.end(), padding.begin(), padding.end());
}

std::vector<Randomness> Randomness::forks(size_t count) {
  std::vector<Randomness> sources(count);
  if (!seed_) return sources;
  const Bytes key = bytes(kForkKeyBytes);
  for (size_t i = 0; i < count; ++i) sources[i].seed_ = numbered(i, key);
  return sources;
}

}  // namespace discolab::client
