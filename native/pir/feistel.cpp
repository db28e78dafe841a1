#include "pir/feistel.h"

#include <array>

#include "base/bytes.h"

namespace discolab {

Feistel::Feistel(Block key, uint32_t size)
    : cipher_(key),
      size_(size),
      low_bits_(std::bit_width(size - 1) / 2),
      high_range_(ceil_div(size, uint64_t{1} << low_bits_)) {
  require_between("the size of a Feistel network", size, kLeastSize, UINT32_MAX);
}

/// Of the half that the round changes.
uint32_t Feistel::range_of(uint32_t round) const {
  return round % 2 == 0 ? high_range_ : uint32_t{1} << low_bits_;
}

Block Feistel::block_for(uint32_t tweak, uint32_t round, uint32_t input) const {
  return {uint64_t{round} << 32 | input, uint64_t{size_} << 32 | tweak};
}

/// 64 bits scaled to at most 16, so the bias is below FF1's 2^-32.
uint32_t Feistel::reduced(uint32_t round, Block encrypted) const {
  return static_cast<unsigned __int128>(encrypted.low) * range_of(round) >> 64;
}

/// `evaluate(round, inputs, outputs)` is the round function.
void Feistel::run_rounds(std::span<uint32_t> values, bool is_inverse, const auto& evaluate) const {
  const size_t count = values.size();
  const uint32_t bits = low_bits_;
  std::vector<uint16_t> memory(3 * count);
  const std::array halves{memory.data(), memory.data() + count};
  uint16_t* amounts = memory.data() + 2 * count;
  for (size_t i = 0; i < count; ++i) {
    halves[0][i] = values[i] >> bits;
    halves[1][i] = values[i] & ((1U << bits) - 1);
  }
  for (uint32_t step = 0; step < kRounds; ++step) {
    const uint32_t round = is_inverse ? kRounds - 1 - step : step;
    evaluate(round, halves[1 - round % 2], amounts);
    const uint16_t range = range_of(round);  // 2^16 wraps to 0, which is right too.
    uint16_t* half = halves[round % 2];
    for (size_t i = 0; i < count; ++i) {
      const uint16_t amount = is_inverse ? amounts[i] : range - amounts[i];
      half[i] = half[i] - amount + (half[i] < amount ? range : 0);
    }
  }
  for (size_t i = 0; i < count; ++i) values[i] = uint32_t{halves[0][i]} << bits | halves[1][i];
}

void Feistel::walk(std::span<uint32_t> values, std::span<const uint32_t> tweaks, bool is_inverse) {
  blocks_.resize(values.size());
  run_rounds(values, is_inverse, [&](uint32_t round, const uint16_t* inputs, uint16_t* outputs) {
    for (size_t i = 0; i < values.size(); ++i) blocks_[i] = block_for(tweaks[i], round, inputs[i]);
    cipher_.encrypt(blocks_.data(), blocks_.data(), values.size());
    for (size_t i = 0; i < values.size(); ++i) outputs[i] = reduced(round, blocks_[i]);
  });
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] >= size_) walk(values.subspan(i, 1), tweaks.subspan(i, 1), is_inverse);
  }
}

void Feistel::apply(std::span<uint32_t> values, std::span<const uint32_t> tweaks) {
  walk(values, tweaks, false);
}

void Feistel::invert(std::span<uint32_t> values, std::span<const uint32_t> tweaks) {
  walk(values, tweaks, true);
}

Feistel::Tables Feistel::tabulate(uint32_t tweak) {
  Tables tables(kRounds);
  for (uint32_t round = 0; round < kRounds; ++round) {
    blocks_.resize(range_of(round + 1));
    for (uint32_t input = 0; input < blocks_.size(); ++input) {
      blocks_[input] = block_for(tweak, round, input);
    }
    cipher_.encrypt(blocks_.data(), blocks_.data(), blocks_.size());
    for (const Block block : blocks_) tables[round].push_back(reduced(round, block));
  }
  return tables;
}

void Feistel::invert(std::span<uint32_t> values, const Tables& tables) const {
  run_rounds(values, true, [&](uint32_t round, const uint16_t* inputs, uint16_t* outputs) {
    const uint16_t* table = tables[round].data();
#pragma GCC unroll 8
    for (size_t i = 0; i < values.size(); ++i) outputs[i] = table[inputs[i]];
  });
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] >= size_) [[unlikely]]
      invert(values.subspan(i, 1), tables);
  }
}

}  // namespace discolab
