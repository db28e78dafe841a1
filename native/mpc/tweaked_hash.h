#pragma once

#include <array>

#include "crypto/aes.h"

namespace discolab {

/// H(x, t) = P(P(x) ^ t) ^ P(x), where P is AES under a public key. With P taken as a random
/// permutation, it is tweakable and circular correlation robust (Guo, Katz, Wang and Yu, S&P 2020).
///
/// Each base phase has its own key, so that work against one does not help against another.
/// One object serves one thread.
class TweakedHash {
 public:
  static constexpr size_t kMostAtOnce = 256;

  explicit TweakedHash(Block key) : aes_(make_aes_hash(key)) {}

  /// Replaces each block by its hash. AesHash gives P(x) ^ x, hence the XORs.
  void apply(Block* blocks, const Block* tweaks, size_t count);

 private:
  std::unique_ptr<AesHash> aes_;
  std::array<Block, kMostAtOnce> scratch_;
};

}  // namespace discolab
