#include "pir/hint_sets.h"

#include <algorithm>

namespace discolab {

HintSets::HintSets(const ChecklistShape& shape, Block seed, ByteView kept_bits)
    : shape_(shape.sets), count_(shape.hints), seed_(seed), kept_(ceil_div(kept_bits.size(), 8)) {
  std::ranges::copy(kept_bits, reinterpret_cast<uint8_t*>(kept_.data()));
  uint64_t ones = 0;
  for (const uint64_t word : kept_) {
    kept_before_.push_back(ones);
    ones += std::popcount(word);
  }
  if (ones != count_) {
    throw ProtocolError("the hints name " + std::to_string(ones) + " sets; expected " +
                        std::to_string(count_));
  }
}

HintSets HintSets::read(const ChecklistShape& shape, Reader& reader) {
  const auto seed = reader.read<Block>();
  HintSets sets(shape, seed, reader.take_sized());
  for (auto left = reader.read<uint32_t>(); left > 0; --left) {
    const auto entry = reader.read<Replacement>();
    if (entry.hint >= sets.count_ || entry.shift > sets.shape_.row_mask()) {
      reader.fail("replaces a hint that does not exist");
    }
    sets.replace(entry.hint, {entry.root, entry.shift});
  }
  return sets;
}

void HintSets::write(Bytes& out) const {
  append(out, seed_);
  append_sized(out, {reinterpret_cast<const uint8_t*>(kept_.data()), kept_.size() * 8});
  append<uint32_t>(out, replaced_.size());
  for (const Replacement& entry : replaced_) append(out, entry);
}

size_t HintSets::memory_bytes() const {
  return sizeof seed_ + std::span(kept_).size_bytes() + std::span(kept_before_).size_bytes() +
         std::span(replaced_).size_bytes();
}

void HintSets::replace(uint32_t hint, SetKey key) {
  auto place = std::ranges::lower_bound(replaced_, hint, {}, &Replacement::hint);
  if (place == replaced_.end() || place->hint != hint) place = replaced_.emplace(place);
  *place = {key.root, key.shift, hint};
}

uint64_t HintSets::candidate_of(uint32_t hint) const {
  const size_t word = std::ranges::upper_bound(kept_before_, hint) - kept_before_.begin() - 1;
  uint64_t ones = kept_[word];
  for (uint32_t earlier = kept_before_[word]; earlier < hint; ++earlier) ones &= ones - 1;
  return word * 64 + std::countr_zero(ones);
}

SetKey HintSets::Cursor::key(uint32_t hint) {
  const auto found = std::ranges::lower_bound(sets_.replaced_, hint, {}, &Replacement::hint);
  if (found != sets_.replaced_.end() && found->hint == hint) return {found->root, found->shift};
  return candidates_[sets_.candidate_of(hint)];
}

}  // namespace discolab
