// Inversion in a tower of fields with normal bases (Canright, CHES 2005) takes three products in
// GF(16), of 9 ANDs each, and an inverse there, which Boyar and Peralta (SEA 2010) do with 5.
#include "mpc/aes_sbox.h"

#include <algorithm>

namespace discolab {
namespace {

constexpr uint8_t field_product(uint8_t a, uint8_t b) {
  uint8_t product = 0;
  for (; b != 0; b >>= 1, a = a << 1 ^ (a >> 7) * 0x1b) product ^= a * (b & 1);
  return product;
}

/// The image of each bit under a linear map of bytes.
using ByteMap = std::array<uint8_t, 8>;

constexpr uint8_t image_of(uint8_t byte, const ByteMap& map) {
  uint8_t image = 0;
  for (size_t bit = 0; bit < map.size(); ++bit) image ^= map[bit] * (byte >> bit & 1);
  return image;
}

// W, Z and Y generate GF(4), GF(16) and GF(256). Each has trace 1, so its conjugate is itself
// plus 1, and their norms are 1, W^2 and ZW. A basis lists the conjugate first.
constexpr ByteMap kFromTower = [] {
  constexpr uint8_t kW = 0xbc;
  constexpr uint8_t kZ = 0xe0;
  constexpr uint8_t kY = 0x12;
  ByteMap basis{};
  for (uint8_t i = 0; i < 8; ++i) {
    const uint8_t upper = field_product(kY ^ (~i >> 2 & 1), kZ ^ (~i >> 1 & 1));
    basis[i] = field_product(upper, kW ^ (~i & 1));
  }
  return basis;
}();

constexpr ByteMap kToTower = [] {
  ByteMap map{};
  for (size_t bit = 0; bit < map.size(); ++bit) {
    while (image_of(map[bit], kFromTower) != 1 << bit) ++map[bit];
  }
  return map;
}();

/// Back from the tower, and on through the S-box's linear map.
constexpr ByteMap kToOutput = [] {
  ByteMap map{};
  for (size_t bit = 0; bit < map.size(); ++bit) {
    for (int turn = 0; turn < 5; ++turn) map[bit] ^= std::rotl(kFromTower[bit], turn);
  }
  return map;
}();

Column mapped(const Column& bytes, const ByteMap& map) {
  Column images{};
  for (size_t from = 0; from < 8; ++from) {
    for (size_t to = 0; to < 8; ++to) {
      if ((map[from] >> to & 1) != 0) images[to] = images[to] ^ bytes[from];
    }
  }
  return images;
}

using Gf4 = std::array<ColumnBit, 2>;
using Gf16 = std::array<ColumnBit, 4>;

class Tower {
 public:
  explicit Tower(Gates& gates) : gates_(gates) {}

  Gf16 product(const Gf16& a, const Gf16& b) {
    const Gf4 first = product(a[0], a[1], b[0], b[1]);
    const Gf4 second = product(a[2], a[3], b[2], b[3]);
    const Gf4 mixed = product(a[0] ^ a[2], a[1] ^ a[3], b[0] ^ b[2], b[1] ^ b[3]);
    const ColumnBit both = mixed[0] ^ mixed[1];  // (mixed[1], both) is mixed times Z's norm.
    return {first[0] ^ mixed[1], first[1] ^ both, second[0] ^ mixed[1], second[1] ^ both};
  }

  /// Zero stays zero.
  Gf16 inverse(const Gf16& a) {
    const ColumnBit front = a[0] ^ a[1];
    const ColumnBit across = conjoin(a[0], a[2]);
    const ColumnBit last = a[3] ^ across;
    const ColumnBit fourth = conjoin(front, last) ^ a[1];
    const ColumnBit second = conjoin(a[1] ^ across, a[2] ^ a[3]) ^ a[3];
    const ColumnBit inner = conjoin(a[3], last ^ second);
    const ColumnBit third = conjoin(fourth, last ^ inner) ^ front;
    return {inner ^ a[2] ^ second, second, third, fourth};
  }

 private:
  Gf4 product(const ColumnBit& a0, const ColumnBit& a1, const ColumnBit& b0, const ColumnBit& b1) {
    const ColumnBit mixed = conjoin(a0 ^ a1, b0 ^ b1);
    return {conjoin(a0, b0) ^ mixed, conjoin(a1, b1) ^ mixed};
  }

  // Gates are numbered as they come, so no expression may have two: their order would be open.
  ColumnBit conjoin(const ColumnBit& a, const ColumnBit& b) {
    ColumnBit out;
    gates_.conjoin(a.data(), b.data(), out.data(), out.size());
    return out;
  }

  Gates& gates_;
};

}  // namespace

DISCOLAB_VECTORISED static void add(const ColumnBit& a, const ColumnBit& b, ColumnBit& sum) {
  for (size_t row = 0; row < sum.size(); ++row) sum[row] = a[row] ^ b[row];
}

ColumnBit operator^(const ColumnBit& a, const ColumnBit& b) {
  ColumnBit sum;
  add(a, b, sum);
  return sum;
}

Column substitute(const Column& bytes, Gates& gates) {
  Tower tower(gates);
  const Column x = mapped(bytes, kToTower);
  const Gf16 a{x[0], x[1], x[2], x[3]};
  const Gf16 b{x[4], x[5], x[6], x[7]};
  // The inverse of (a, b) is (b, a) over its norm, which is ab + (a + b)^2 ZW.
  const Gf16 ab = tower.product(a, b);
  const Gf16 sum{a[0] ^ b[0], a[1] ^ b[1], a[2] ^ b[2], a[3] ^ b[3]};
  const Gf16 scale = tower.inverse(
      {ab[0] ^ sum[1] ^ sum[3], ab[1] ^ sum[0] ^ sum[2], ab[2] ^ sum[2] ^ sum[3], ab[3] ^ sum[3]});
  Column inverse;
  std::ranges::copy(tower.product(b, scale), inverse.begin());
  std::ranges::copy(tower.product(a, scale), inverse.begin() + 4);
  return mapped(inverse, kToOutput);
}

}  // namespace discolab
