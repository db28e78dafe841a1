// A permutation of 0..size-1 that changes by swaps: in full, or as the places that it moves.
#pragma once

#include <vector>

#include "wire/codec.h"

namespace discolab {

/// Unchecked: places and values are below the size.
class RowPermutation {
 public:
  /// The identity, as a sparse record with no room yet.
  explicit RowPermutation(uint32_t size) : size_(size) {}

  /// In full. Throws a ProtocolError unless `values` has each of 0..size-1 once.
  explicit RowPermutation(std::vector<uint32_t> values);

  /// What `save` wrote, in the form that it had. A sparse one is from at most so many swaps.
  static RowPermutation read_full(Reader& reader, uint32_t size);
  static RowPermutation read_sparse(Reader& reader, uint32_t size, uint64_t swaps, uint64_t room);
  void save(Bytes& out) const;

  static constexpr uint64_t full_bytes(uint64_t size) { return 2 * size * sizeof(uint32_t); }
  static constexpr uint64_t sparse_bytes(uint64_t room) { return slots_for(room) * sizeof(Move); }
  [[nodiscard]] size_t memory_bytes() const;

  /// Room for so many swaps since the identity, which a sparse record must not exceed.
  void reserve(uint64_t room);
  void make_full();

  [[nodiscard]] uint32_t at(uint32_t place) const;

  /// A sparse record follows the value's cycle, and so needs no second map. While the swaps are few
  /// beside the size, that is a step or two on average. Looking one record up k times makes a
  /// cycle of k, though.
  [[nodiscard]] uint32_t place_of(uint32_t value) const;

  void swap(uint32_t first, uint32_t second);

 private:
  static constexpr uint32_t kVacant = UINT32_MAX;

  struct Move {
    uint32_t place = kVacant;
    uint32_t value = 0;
  };

  /// Two moves a swap, in a table that is at most four fifths full.
  static constexpr uint64_t slots_for(uint64_t room) { return room == 0 ? 0 : room * 5 / 2 + 1; }

  [[nodiscard]] bool is_full() const { return !values_.empty(); }
  [[nodiscard]] size_t slot_of(uint32_t place) const;
  void set(uint32_t place, uint32_t value);

  uint32_t size_;
  std::vector<uint32_t> values_;
  std::vector<uint32_t> places_;
  std::vector<Move> moves_;  // By linear probing.
};

}  // namespace discolab
