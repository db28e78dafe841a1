// Byte strings, and the errors that the core throws.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace discolab {

static_assert(std::endian::native == std::endian::little, "all formats are little-endian");
static_assert(sizeof(size_t) == 8, "tables exceed 4 GiB");

using Bytes = std::vector<uint8_t>;
using ByteView = std::span<const uint8_t>;
using MutableByteView = std::span<uint8_t>;

/// The caller's own argument is unusable.
struct InputError : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// Bytes from another party, or from storage, are malformed.
struct ProtocolError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws an InputError unless low <= value <= high.
inline void require_between(const char* name, uint64_t value, uint64_t low, uint64_t high) {
  if (value < low || value > high) {
    throw InputError(std::string(name) + " is " + std::to_string(value) + "; it must be from " +
                     std::to_string(low) + " to " + std::to_string(high));
  }
}

/// Throws a ProtocolError unless `what` has exactly the expected length.
inline void require_length(const char* what, ByteView bytes, size_t expected) {
  if (bytes.size() != expected) {
    throw ProtocolError(std::string(what) + " has " + std::to_string(bytes.size()) +
                        " bytes; expected " + std::to_string(expected));
  }
}

/// Throws a ProtocolError unless `what` is a whole number of items; returns that number.
inline size_t count_items(const char* what, ByteView bytes, size_t item_bytes) {
  if (bytes.size() % item_bytes != 0) {
    throw ProtocolError(std::string(what) + " has " + std::to_string(bytes.size()) +
                        " bytes; expected a multiple of " + std::to_string(item_bytes));
  }
  return bytes.size() / item_bytes;
}

template <class T>
T load(const void* source) {
  T value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

template <class T>
void store(void* target, const T& value) {
  std::memcpy(target, &value, sizeof value);
}

/// The memory of an array, a vector or a span.
ByteView bytes_of(const auto& values) {
  return {reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof values[0]};
}

/// Unchecked: `bytes` is a whole number of values.
template <class T>
std::vector<T> values_of(ByteView bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::ranges::copy(bytes, reinterpret_cast<uint8_t*>(values.data()));
  return values;
}

inline Bytes copy_of(ByteView bytes) { return {bytes.begin(), bytes.end()}; }

inline void xor_into(uint8_t* target, const uint8_t* source, size_t count) {
  for (size_t i = 0; i < count; ++i) target[i] ^= source[i];
}

constexpr uint64_t ceil_div(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

}  // namespace discolab

// Plain loops under this mark are also compiled for AVX2, and the better one is picked at load.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define DISCOLAB_VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define DISCOLAB_VECTORISED
#endif
