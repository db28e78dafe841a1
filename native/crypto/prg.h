// Random values from a secret seed: AES-128 in counter mode.
#pragma once

#include <array>
#include <bit>
#include <span>
#include <utility>

#include "crypto/cipher.h"

namespace discolab {

class Prg {
 public:
  /// Each `stream` of one seed is independent of the others.
  explicit Prg(Block seed, uint64_t stream = 0, uint64_t first_block = 0)
      : cipher_(seed), stream_(stream), counter_(first_block) {}

  void fill(std::span<Block> blocks) {
    for (Block& block : blocks) block = {counter_++, stream_};
    cipher_.encrypt(blocks.data(), blocks.data(), blocks.size());
  }

  Block block() {
    if (used_ == buffer_.size()) {
      fill(buffer_);
      used_ = 0;
    }
    return buffer_[used_++];
  }

  /// Exactly uniform on [0, bound), for a bound of at least 1.
  uint64_t below(uint64_t bound) {
    const uint64_t mask = bound == 1 ? 0 : ~uint64_t{0} >> std::countl_zero(bound - 1);
    for (;;) {
      if (const uint64_t value = block().low & mask; value < bound) return value;
    }
  }

  /// Fisher-Yates. std::shuffle would give other bytes under another standard library.
  template <class T>
  void shuffle(std::span<T> items) {
    for (size_t i = 1; i < items.size(); ++i) std::swap(items[i], items[below(i + 1)]);
  }

 private:
  Cipher cipher_;
  uint64_t stream_;
  uint64_t counter_;
  std::array<Block, 32> buffer_;
  size_t used_ = buffer_.size();
};

}  // namespace discolab
