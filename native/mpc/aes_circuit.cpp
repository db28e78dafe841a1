#include "crypto/aes_backends.h"
#include "crypto/cipher.h"
#include "mpc/aes_sbox.h"

namespace discolab {
namespace {

constexpr size_t wire_of(size_t column, size_t row, size_t bit) {
  return 32 * (column % 4) + 8 * row + bit;
}

/// The circuit's own S-box, so that the key meets no table.
uint32_t sub_word(uint32_t word) {
  Column bytes{};
  for (size_t i = 0; i < 32; ++i) bytes[i % 8][i / 8].lanes()->low = word >> i & 1;
  ClearGates gates;
  bytes = substitute(bytes, gates);
  uint32_t result = kSboxConstant * 0x01010101;
  for (size_t i = 0; i < 32; ++i) result ^= bytes[i % 8][i / 8].lanes()->low << i;
  return result;
}

ColumnBit rotated(const ColumnBit& bits, size_t rows) {
  return {bits[rows % 4], bits[(rows + 1) % 4], bits[(rows + 2) % 4], bits[(rows + 3) % 4]};
}

/// Row r becomes 2(a[r] + a[r+1]) + a[r+1] + (a[r+2] + a[r+3]).
Column mixed(const Column& bytes) {
  Column pairs;
  Column result;
  for (size_t bit = 0; bit < 8; ++bit) {
    const ColumnBit next = rotated(bytes[bit], 1);
    pairs[bit] = bytes[bit] ^ next;
    result[bit] = next ^ rotated(pairs[bit], 2);
  }
  for (size_t bit = 0; bit < 8; ++bit) result[bit] = result[bit] ^ pairs[(bit + 7) % 8];
  for (const size_t bit : {1, 3, 4}) result[bit] = result[bit] ^ pairs[7];
  return result;
}

class Aes final : public Circuit {
 public:
  [[nodiscard]] std::vector<Block> expand(Block key) const override {
    const RoundKeys keys = expand_key(key, sub_word);
    return {keys.begin(), keys.end()};
  }

  /// MixColumns leaves four equal bytes as they are, so the S-box's constant joins the round keys.
  [[nodiscard]] std::vector<Block> schedule(std::span<const Block> key_wires,
                                            Block one) const override {
    std::vector<Block> keys(key_wires.begin(), key_wires.end());
    for (size_t i = kBlockBits; i < keys.size(); ++i)
      keys[i] ^= one.times(kSboxConstant >> i % 8 & 1);
    return keys;
  }

  void encrypt(Wires& state, std::span<const Block> schedule, Gates& gates) const override {
    for (size_t round = 0; round <= kAesRounds; ++round) {
      if (round > 0) run_round(state, round < kAesRounds, gates);
      for (size_t i = 0; i < kBlockBits; ++i) state[i] ^= schedule[round * kBlockBits + i];
    }
  }

  void encrypt_in_clear(Block key, Rows inputs, MutableRows outputs, Job& job) const override {
    job.for_ranges(inputs.count, 1 << 14, [&](uint64_t first, uint64_t end) {
      Cipher(key).encrypt(inputs[first], outputs[first], end - first);
    });
  }

 private:
  static void run_round(Wires& state, bool mixes, Gates& gates) {
    const Wires before = state;
    for (size_t column = 0; column < 4; ++column) {
      Column bytes;
      for (size_t i = 0; i < 32; ++i) {
        bytes[i % 8][i / 8] = before[wire_of(column + i / 8, i / 8, i % 8)];  // ShiftRows.
      }
      bytes = substitute(bytes, gates);
      if (mixes) bytes = mixed(bytes);
      for (size_t i = 0; i < 32; ++i) state[wire_of(column, i / 8, i % 8)] = bytes[i % 8][i / 8];
    }
  }
};

}  // namespace

std::unique_ptr<Circuit> aes_circuit() { return std::make_unique<Aes>(); }

}  // namespace discolab
