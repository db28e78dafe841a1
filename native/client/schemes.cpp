#include "client/schemes.h"

#include <utility>

#include "pir/checklist_client.h"
#include "pir/dpf_pir.h"
#include "pir/schedule.h"
#include "pir/single_pass_client.h"

namespace discolab::client {
namespace {

class ChecklistScheme : public PirScheme {
 public:
  ChecklistScheme(uint64_t rows, uint64_t row_bytes, const Design& design)
      : shape_(rows, row_bytes, design.hint_factor) {}

  [[nodiscard]] std::unique_ptr<PirClient> from_hints(ByteView hints) const override {
    return std::make_unique<ChecklistClient>(ChecklistClient::from_hints(shape_, hints));
  }

  [[nodiscard]] std::unique_ptr<PirClient> restore(ByteView saved) const override {
    return std::make_unique<ChecklistClient>(ChecklistClient::restore(shape_, saved));
  }

  /// The server tries as many sets as it takes. About 3 in 5 are kept, so 4 bits for each hint and
  /// 512 more always suffice.
  [[nodiscard]] uint64_t most_hint_bytes() const override {
    return sizeof(Block) + shape_.parity_bytes() + shape_.hints / 2 + 64;
  }

  [[nodiscard]] uint64_t working_bytes(const Options& options) const override {
    return options.index ? sizeof(uint16_t) * shape_.sets.rows : 0;
  }

  [[nodiscard]] uint64_t most_answer_bytes(uint64_t request_bytes) const override {
    return request_bytes / shape_.request_bytes() * shape_.answer_bytes();
  }

 private:
  ChecklistShape shape_;
};

/// All that it remembers is how many rows it waits for.
class DpfClient : public PirClient {
 public:
  DpfClient(const DpfPir& pir, uint32_t awaited) : pir_(pir), awaited_(awaited) {}

  Requests request(std::span<const int64_t> rows, Block seed, Job& job) override {
    auto [offline, online] = pir_.request(rows, seed, job);
    awaited_ = rows.size();
    return {std::move(offline), std::move(online)};
  }

  Records reconstruct(ByteView offline_answers, ByteView online_answers) override {
    Bytes rows = pir_.reconstruct(offline_answers, online_answers, awaited_);
    return {std::move(rows), Bytes(std::exchange(awaited_, 0), 1)};
  }

  void apply_edits(std::span<const int64_t> /*rows*/, Rows /*deltas*/, Job& /*job*/) override {}

  [[nodiscard]] Bytes save() const override { return copy_of(bytes_of(std::array{awaited_})); }
  [[nodiscard]] size_t memory_bytes() const override { return 0; }

 private:
  DpfPir pir_;
  uint32_t awaited_;
};

class DpfScheme : public PirScheme {
 public:
  DpfScheme(uint64_t rows, uint64_t row_bytes, const Design& /*design*/) : pir_(rows, row_bytes) {}

  [[nodiscard]] std::unique_ptr<PirClient> from_hints(ByteView hints) const override {
    require_length("the hints of dpf", hints, 0);
    return std::make_unique<DpfClient>(pir_, 0);
  }

  [[nodiscard]] std::unique_ptr<PirClient> restore(ByteView saved) const override {
    require_length("a dpf client", saved, sizeof(uint32_t));
    return std::make_unique<DpfClient>(pir_, load<uint32_t>(saved.data()));
  }

  [[nodiscard]] uint64_t most_hint_bytes() const override { return 0; }

  [[nodiscard]] uint64_t most_answer_bytes(uint64_t request_bytes) const override {
    return request_bytes / pir_.shape.key_bytes() * pir_.row_bytes;
  }

 private:
  DpfPir pir_;
};

class SinglePassScheme : public PirScheme {
 public:
  SinglePassScheme(uint64_t rows, uint64_t row_bytes, const Design& design)
      : shape_(rows, row_bytes, design.matrix_rows) {}

  [[nodiscard]] std::unique_ptr<PirClient> from_hints(ByteView hints) const override {
    return std::make_unique<SinglePassClient>(SinglePassClient::from_hints(shape_, hints));
  }

  [[nodiscard]] std::unique_ptr<PirClient> restore(ByteView saved) const override {
    return std::make_unique<SinglePassClient>(SinglePassClient::restore(shape_, saved));
  }

  [[nodiscard]] uint64_t most_hint_bytes() const override { return shape_.hint_bytes(); }

  /// The permutations are saved too, which takes two more copies.
  [[nodiscard]] uint64_t working_bytes(const Options& options) const override {
    const uint64_t lookups = std::max(2 * options.capacity + 1, SinglePassClient::lifetime(shape_));
    // For each cell of a batch: its offsets and columns, and both servers' answers.
    const uint64_t batch = 2 * options.capacity * shape_.rows * (16 + 2 * shape_.record_bytes);
    return 3 * SinglePassClient::permutation_bytes(shape_, lookups) + batch;
  }

  [[nodiscard]] uint64_t most_answer_bytes(uint64_t request_bytes) const override {
    return 8 * request_bytes / shape_.offset_bits * shape_.record_bytes;
  }

 private:
  SinglePass shape_;
};

uint64_t fewest_partitions(uint64_t rows) { return ceil_div(rows, SinglePass::kMaxRecords); }

template <class Scheme>
std::unique_ptr<PirScheme> make_scheme(uint64_t rows, uint64_t row_bytes, const Design& design) {
  return std::make_unique<Scheme>(rows, row_bytes, design);
}

constexpr std::array kPirKinds{
    PirKind{"checklist", make_scheme<ChecklistScheme>, usual_partitions},
    PirKind{"dpf", make_scheme<DpfScheme>, usual_partitions},
    PirKind{"single-pass", make_scheme<SinglePassScheme>, fewest_partitions},
};

}  // namespace

std::vector<std::string_view> pir_names() {
  std::vector<std::string_view> names(kPirKinds.size());
  std::ranges::transform(kPirKinds, names.begin(), &PirKind::name);
  return names;
}

const PirKind& pir_named(std::string_view name) {
  for (const PirKind& kind : kPirKinds) {
    if (kind.name == name) return kind;
  }
  throw InputError("there is no PIR scheme '" + std::string(name) + "'");
}

}  // namespace discolab::client
