// The client of Checklist PIR on one partition. docs/protocol.md explains each step.
#pragma once

#include <vector>

#include "pir/client.h"
#include "pir/hint_index.h"

namespace discolab {

class ChecklistClient final : public PirClient {
 public:
  static ChecklistClient from_hints(const ChecklistShape& shape, ByteView hints);

  /// What `save` wrote, an unanswered batch included. The index is derived data and is left out.
  static ChecklistClient restore(const ChecklistShape& shape, ByteView saved);
  [[nodiscard]] Bytes save() const override;

  /// Builds the index if there is none, or if its slack has cost more than building it does.
  void refresh_index(Job& job) override;

  /// One request to each server for each row. The hints used are replaced at once.
  Requests request(std::span<const int64_t> rows, Block seed, Job& job) override;

  /// Also completes the replaced hints. A dummy is not found, nor is a row that no hint holds.
  Records reconstruct(ByteView offline_answers, ByteView online_answers) override;

  /// XORs deltas[i] into the parity of every hint that holds rows[i].
  void apply_edits(std::span<const int64_t> rows, Rows deltas, Job& job) override;

  [[nodiscard]] const ChecklistShape& shape() const { return shape_; }
  [[nodiscard]] const HintIndex& index() const { return index_; }
  [[nodiscard]] size_t memory_bytes() const override;

 private:
  /// How a lookup's row follows from its answers.
  enum class Recipe : uint32_t { kNothing, kHint, kExtraOffline, kExtraOnline };

  struct Pending {
    Recipe recipe;
    uint32_t hint;
  };

  class RequestWriter;

  ChecklistClient(const ChecklistShape& shape, HintSets sets, ByteView parities);

  void require_usable() const;
  void require_idle() const;
  [[nodiscard]] std::vector<uint32_t> real_rows(std::span<const int64_t> rows) const;

  ChecklistShape shape_;
  HintSets sets_;
  Bytes parities_;
  HintIndex index_;
  uint64_t wasted_expansions_ = 0;
  std::vector<Pending> pending_;
  bool interrupted_ = false;
};

}  // namespace discolab
