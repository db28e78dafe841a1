#include "pir/row_permutation.h"

#include <numeric>
#include <utility>

namespace discolab {
namespace {

constexpr uint32_t kGoldenRatio = 0x9e3779b1;

void require_permutation(bool holds) {
  if (!holds) throw ProtocolError("a saved permutation is none");
}

}  // namespace

RowPermutation::RowPermutation(std::vector<uint32_t> values)
    : size_(values.size()), values_(std::move(values)), places_(size_, kVacant) {
  for (uint32_t place = 0; place < size_; ++place) {
    const uint32_t value = values_[place];
    require_permutation(value < size_ && places_[value] == kVacant);
    places_[value] = place;
  }
}

RowPermutation RowPermutation::read_full(Reader& reader, uint32_t size) {
  return RowPermutation(values_of<uint32_t>(reader.take(size * sizeof(uint32_t))));
}

RowPermutation RowPermutation::read_sparse(Reader& reader, uint32_t size, uint64_t swaps,
                                           uint64_t room) {
  const auto moves = values_of<Move>(reader.take(reader.read<uint32_t>() * sizeof(Move)));
  require_permutation(moves.size() <= 2 * swaps);
  RowPermutation read(size);
  read.reserve(room);
  for (const Move move : moves) {
    require_permutation(move.place < size && move.value < size);
    require_permutation(std::exchange(read.moves_[read.slot_of(move.place)], move).place ==
                        kVacant);
  }
  // The values are the places again, or `place_of` would never end.
  std::vector<bool> is_reached(read.moves_.size());
  for (const Move move : moves) {
    const size_t slot = read.slot_of(move.value);
    require_permutation(read.moves_[slot].place != kVacant && !is_reached[slot]);
    is_reached[slot] = true;
  }
  return read;
}

void RowPermutation::save(Bytes& out) const {
  if (is_full()) {
    append_bytes(out, bytes_of(values_));
    return;
  }
  std::vector<Move> moves;
  std::ranges::copy_if(moves_, std::back_inserter(moves),
                       [](Move move) { return move.place != kVacant; });
  append<uint32_t>(out, moves.size());
  append_bytes(out, bytes_of(moves));
}

size_t RowPermutation::memory_bytes() const {
  return is_full() ? full_bytes(size_) : bytes_of(moves_).size();
}

void RowPermutation::reserve(uint64_t room) {
  if (is_full() || slots_for(room) <= moves_.size()) return;
  for (const Move move : std::exchange(moves_, std::vector<Move>(slots_for(room)))) {
    if (move.place != kVacant) set(move.place, move.value);
  }
}

void RowPermutation::make_full() {
  if (is_full()) return;
  std::vector<uint32_t> values(size_);
  std::iota(values.begin(), values.end(), 0);
  for (const Move move : moves_) {
    if (move.place != kVacant) values[move.place] = move.value;
  }
  *this = RowPermutation(std::move(values));
}

uint32_t RowPermutation::at(uint32_t place) const {
  if (is_full()) return values_[place];
  if (moves_.empty()) return place;
  const Move move = moves_[slot_of(place)];
  return move.place == kVacant ? place : move.value;
}

uint32_t RowPermutation::place_of(uint32_t value) const {
  if (is_full()) return places_[value];
  uint32_t place = value;
  for (uint32_t next = at(place); next != value; next = at(place)) place = next;
  return place;
}

void RowPermutation::swap(uint32_t first, uint32_t second) {
  const uint32_t held = at(first);
  set(first, at(second));
  set(second, held);
}

/// Where the place is, or else where it would go.
size_t RowPermutation::slot_of(uint32_t place) const {
  const uint32_t hash = place * kGoldenRatio;
  size_t slot = hash * moves_.size() >> 32;
  while (moves_[slot].place != place && moves_[slot].place != kVacant) {
    if (++slot == moves_.size()) slot = 0;
  }
  return slot;
}

void RowPermutation::set(uint32_t place, uint32_t value) {
  if (is_full()) {
    values_[place] = value;
    places_[value] = place;
  } else {
    moves_[slot_of(place)] = {place, value};
  }
}

}  // namespace discolab
