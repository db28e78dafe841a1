#include "mpc/lowmc_constants.h"

#include <algorithm>

namespace discolab {
namespace {

constexpr size_t kRegisterLength = 80;
constexpr size_t kSkippedBytes = 240 / 8;

/// Continues the sequence from its first 80 terms.
void run_register(std::span<uint8_t> s) {
  for (size_t t = 0; t + kRegisterLength < s.size(); ++t) {
    s[t + kRegisterLength] = s[t] ^ s[t + 13] ^ s[t + 23] ^ s[t + 38] ^ s[t + 51] ^ s[t + 62];
  }
}

/// What a byte of the sequence gives: of each pair of bits, the second if the first is set.
struct Shrunk {
  uint8_t bits;
  uint8_t count;
};

constexpr auto kShrunk = [] {
  std::array<Shrunk, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (unsigned at = 0; at < 8; at += 2) {
      if ((byte >> at & 1) != 0) table[byte].bits |= (byte >> (at + 1) & 1) << table[byte].count++;
    }
  }
  return table;
}();

/// Over GF(2), p(x)^8 = p(x^8): the sequence's bytes obey the same recurrence as its bits.
class Generator {
 public:
  Generator() {
    Bytes bits(8 * kRegisterLength, 1);
    run_register(bits);
    for (size_t i = 0; i < bits.size(); ++i) bytes_[i / 8] |= bits[i] << i % 8;
    run_register(bytes_);
  }

  Block block() {
    uint64_t words[4];
    for (uint64_t& word : words) word = next_32_bits();
    return {words[0] | words[1] << 32, words[2] | words[3] << 32};
  }

  BitMatrix invertible_matrix() {
    for (BitMatrix matrix;;) {
      for (Block& row : matrix) row = block();
      if (is_invertible(matrix)) return matrix;
    }
  }

 private:
  uint32_t next_32_bits() {
    while (ready_ < 32) {
      if (at_ == bytes_.size()) {
        std::copy(bytes_.end() - kRegisterLength, bytes_.end(), bytes_.begin());
        run_register(bytes_);
        at_ = kRegisterLength;
      }
      const Shrunk shrunk = kShrunk[bytes_[at_++]];
      pending_ |= uint64_t{shrunk.bits} << ready_;
      ready_ += shrunk.count;
    }
    const auto bits = static_cast<uint32_t>(pending_);
    pending_ >>= 32;
    ready_ -= 32;
    return bits;
  }

  std::array<uint8_t, 4096> bytes_{};
  size_t at_ = kSkippedBytes;
  uint64_t pending_ = 0;
  uint64_t ready_ = 0;
};

}  // namespace

LowmcConstants::LowmcConstants(size_t rounds) {
  Generator generator;
  for (size_t i = 0; i < rounds; ++i) linear_layers.push_back(generator.invertible_matrix());
  for (size_t i = 0; i < rounds; ++i) round_constants.push_back(generator.block());
  for (size_t i = 0; i <= rounds; ++i) key_matrices.push_back(generator.invertible_matrix());
}

}  // namespace discolab
