// Which set each of a client's hints stands for, in about two bits a hint: the offline server's
// seed, its bitmap of kept candidates, and the few sets that lookups have replaced since.
#pragma once

#include <vector>

#include "pir/checklist.h"
#include "wire/codec.h"

namespace discolab {

class HintSets {
 public:
  HintSets(const ChecklistShape& shape, Block seed, ByteView kept_bits);

  static HintSets read(const ChecklistShape& shape, Reader& reader);
  void write(Bytes& out) const;

  [[nodiscard]] const SetShape& shape() const { return shape_; }
  [[nodiscard]] uint32_t count() const { return count_; }
  [[nodiscard]] size_t memory_bytes() const;

  void replace(uint32_t hint, SetKey key);

  /// Reads the sets. One object serves one thread.
  class Cursor {
   public:
    explicit Cursor(const HintSets& sets)
        : sets_(sets), candidates_(sets.seed_, sets.shape_), expander_(sets.shape_) {}

    SetKey key(uint32_t hint);
    std::span<const uint32_t> elements(uint32_t hint) { return expander_.expand(key(hint)); }

   private:
    const HintSets& sets_;
    Candidates candidates_;
    SetExpander expander_;
  };

 private:
  struct Replacement {
    Block root;
    uint32_t shift;
    uint32_t hint;
  };

  [[nodiscard]] uint64_t candidate_of(uint32_t hint) const;

  SetShape shape_;
  uint32_t count_;
  Block seed_;
  std::vector<uint64_t> kept_;
  std::vector<uint32_t> kept_before_;  // For each word of kept_, the ones in earlier words.
  std::vector<Replacement> replaced_;  // Sorted by hint.
};

}  // namespace discolab
