// AES's S-box with 32 ANDs.
#pragma once

#include "mpc/circuit.h"

namespace discolab {

/// The same bit of a column's four bytes.
using ColumnBit = std::array<Slice, 4>;

/// From the lowest bit up.
using Column = std::array<ColumnBit, 8>;

/// What `substitute` leaves for its caller to XOR into each byte.
constexpr uint8_t kSboxConstant = 0x63;

ColumnBit operator^(const ColumnBit& a, const ColumnBit& b);

Column substitute(const Column& bytes, Gates& gates);

}  // namespace discolab
