// Keyed permutations of 0..size-1: a Feistel network in the style of FF1, with its ten rounds.
//
// A value is high * 2^k + low, where k is half the bits of size - 1, rounded down. Even rounds add
// a function of `low` to `high`, and odd ones the reverse, each modulo its half's range. A result
// of `size` or more goes through again. It is not FF1 itself: a round's function is one block of
// AES.
#pragma once

#include <span>
#include <vector>

#include "crypto/cipher.h"

namespace discolab {

/// One object serves one thread.
class Feistel {
 public:
  /// NIST SP 800-38G asks for a domain of a million.
  static constexpr uint32_t kLeastSize = uint32_t{1} << 20;
  static constexpr uint32_t kRounds = 10;

  Feistel(Block key, uint32_t size);

  /// In place. Each tweak names an independent permutation. Unchecked: values are below the size,
  /// and as many as the tweaks.
  void apply(std::span<uint32_t> values, std::span<const uint32_t> tweaks);
  void invert(std::span<uint32_t> values, std::span<const uint32_t> tweaks);

  /// One tweak's round functions in full, which repays itself after some thousands of values.
  using Tables = std::vector<std::vector<uint16_t>>;
  Tables tabulate(uint32_t tweak);
  void invert(std::span<uint32_t> values, const Tables& tables) const;

 private:
  [[nodiscard]] uint32_t range_of(uint32_t round) const;
  [[nodiscard]] Block block_for(uint32_t tweak, uint32_t round, uint32_t input) const;
  [[nodiscard]] uint32_t reduced(uint32_t round, Block encrypted) const;
  void run_rounds(std::span<uint32_t> values, bool is_inverse, const auto& evaluate) const;
  void walk(std::span<uint32_t> values, std::span<const uint32_t> tweaks, bool is_inverse);

  Cipher cipher_;
  uint32_t size_;
  uint32_t low_bits_;
  uint32_t high_range_;
  std::vector<Block> blocks_;
};

}  // namespace discolab
