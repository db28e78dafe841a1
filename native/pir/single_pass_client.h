// The client of SinglePass PIR on one partition. docs/single-pass.md explains each step.
#pragma once

#include "pir/client.h"
#include "pir/row_permutation.h"
#include "pir/single_pass.h"

namespace discolab {

class SinglePassClient final : public PirClient {
 public:
  static SinglePassClient from_hints(const SinglePass& shape, ByteView hints);
  static SinglePassClient restore(const SinglePass& shape, ByteView saved);

  /// The lookups after which new hints should empty the record of swaps; 0 if none ever must.
  static uint64_t lifetime(const SinglePass& shape);
  static uint64_t permutation_bytes(const SinglePass& shape, uint64_t lookups);

  /// A dummy is a real lookup of a random record, since anything less would show.
  Requests request(std::span<const int64_t> records, Block seed, Job& job) override;
  Records reconstruct(ByteView offline_answers, ByteView online_answers) override;
  void apply_edits(std::span<const int64_t> records, Rows deltas, Job& job) override;

  /// By the count of lookups alone. The record's true size would show the server how many repeat.
  [[nodiscard]] bool is_spent(uint64_t lookups) const override;

  [[nodiscard]] Bytes save() const override;
  [[nodiscard]] size_t memory_bytes() const override;

 private:
  /// Places in the matrix, as the PRP takes them.
  struct Cells {
    std::vector<uint32_t> rows;
    std::vector<uint32_t> offsets;
  };

  /// A lookup that awaits its answers.
  struct Target {
    uint32_t row;
    uint32_t column;
  };

  SinglePassClient(const SinglePass& shape, Reader& hints);

  [[nodiscard]] Cells cells_of(std::span<const int64_t> records) const;
  void through_prp(Cells& cells, bool is_inverse, Job& job) const;
  void make_room(uint64_t lookups, Job& job);
  void read_pending(Reader& reader);
  void require_usable() const;
  void require_idle() const;
  [[nodiscard]] uint8_t* hint(uint32_t column) { return &parities_[column * shape_.record_bytes]; }

  SinglePass shape_;
  Block seed_;
  Bytes parities_;
  // A column's offset in a row is its value here, sent through the PRP if there is one.
  std::vector<RowPermutation> permutations_;
  uint64_t lookups_ = 0;
  std::vector<Target> pending_;
  std::vector<uint32_t> partners_;  // For each pending lookup and row, the column swapped with.
  bool interrupted_ = false;
};

}  // namespace discolab
