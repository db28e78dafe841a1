// Values of any width, packed from the low bit of the first byte up.
#pragma once

#include "base/bytes.h"

namespace discolab {

/// Up to 64 bits. Those beyond the end are zero.
inline uint64_t get_bits(ByteView bytes, uint64_t first, uint32_t count) {
  using Window = unsigned __int128;
  Window window = 0;
  if (first / 8 + sizeof window <= bytes.size()) [[likely]] {
    window = load<Window>(&bytes[first / 8]);
  } else if (first / 8 < bytes.size()) {
    std::memcpy(&window, &bytes[first / 8], bytes.size() - first / 8);
  }
  return window >> first % 8 & ((Window{1} << count) - 1);
}

/// Unchecked: `out` has room for all the bits.
class BitWriter {
 public:
  explicit BitWriter(uint8_t* out) : out_(out) {}

  /// `value` is below 2^count, and `count` at most 64.
  void put(uint64_t value, uint32_t count) {
    pending_ |= static_cast<unsigned __int128>(value) << used_;
    used_ += count;
    if (used_ < 64) return;
    store<uint64_t>(out_, pending_);
    out_ += 8;
    pending_ >>= 64;
    used_ -= 64;
  }

  void put_zeros(uint64_t count) {
    for (; count > 64; count -= 64) put(0, 64);
    put(0, count);
  }

  /// Pads the last byte with zeros, and returns the end.
  uint8_t* finish() {
    for (uint32_t bit = 0; bit < used_; bit += 8) *out_++ = pending_ >> bit;
    return out_;
  }

 private:
  uint8_t* out_;
  unsigned __int128 pending_ = 0;
  uint32_t used_ = 0;
};

}  // namespace discolab
