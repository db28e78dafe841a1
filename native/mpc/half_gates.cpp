#include "mpc/half_gates.h"

#include "mpc/tweaked_hash.h"

namespace discolab {
namespace {

constexpr size_t kLanes = Slice::kLanes;

/// What the garbler and the evaluator of up to eight circuits share.
template <class Byte>
class HalfGates : public Gates {
 protected:
  HalfGates(const Garbling& garbling, BasicRows<Byte> tables, uint64_t first, uint64_t end)
      : hash_(garbling.hash_key),
        first_circuit_(garbling.first_circuit + first),
        tables_{tables[first], end - first, tables.row_bytes} {}

  /// Hashes `hashed_`, where each of `count` gates has `each` slices: a's labels, then b's.
  void hash(size_t count, size_t each) {
    for (size_t i = 0; i < count * each; ++i) {
      const uint64_t half_gate = 2 * gate_ + i / (each / 2);
      for (size_t lane = 0; lane < kLanes; ++lane) {
        tweaks_[i].lanes()[lane] = {half_gate, first_circuit_ + lane};
      }
    }
    hash_.apply(hashed_[0].lanes(), tweaks_[0].lanes(), count * each * kLanes);
  }

  [[nodiscard]] Byte* entry(size_t lane) const { return tables_[lane] + 2 * gate_ * sizeof(Block); }

  TweakedHash hash_;
  uint64_t first_circuit_;
  BasicRows<Byte> tables_;
  uint64_t gate_ = 0;
  std::array<Slice, 4 * kMostAtOnce> hashed_;
  std::array<Slice, 4 * kMostAtOnce> tweaks_;
};

Block low_bits(const Wires& wires, size_t lane) {
  Block bits;
  for (size_t i = 0; i < 64; ++i) {
    bits.low |= wires[i].lanes()[lane].bit(0) << i;
    bits.high |= wires[64 + i].lanes()[lane].bit(0) << i;
  }
  return bits;
}

/// Each lane of `labels` if that lane of `by` has its low bit set, and else zero.
DISCOLAB_INLINE Slice where_odd(const Slice& labels, const Slice& by) {
  Slice chosen;
  for (size_t i = 0; i < Slice::kVectors; ++i) {
    const Slice::Words masks = -(by.vectors[i] & 1);
#ifdef __x86_64__
    chosen.vectors[i] = labels.vectors[i] & __builtin_shufflevector(masks, masks, 0, 0, 2, 2);
#else
    chosen.vectors[i] = labels.vectors[i] & masks[0];
#endif
  }
  return chosen;
}

class Garbler final : public HalfGates<uint8_t> {
 public:
  Garbler(const Garbling& garbling, Block offset, MutableRows tables, uint64_t first, uint64_t end)
      : HalfGates(garbling, tables, first, end) {
    offset_ ^= offset;
  }

  void conjoin(const Slice* a, const Slice* b, Slice* out, size_t count) override {
    garble_gates(a, b, out, count);
  }

  void finish(const Wires& outputs) const {
    for (size_t lane = 0; lane < tables_.count; ++lane) store(entry(lane), low_bits(outputs, lane));
  }

 private:
  DISCOLAB_VECTORISED void garble_gates(const Slice* a, const Slice* b, Slice* out, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      hashed_[4 * i] = a[i];
      hashed_[4 * i + 1] = a[i] ^ offset_;
      hashed_[4 * i + 2] = b[i];
      hashed_[4 * i + 3] = b[i] ^ offset_;
    }
    hash(count, 4);
    for (size_t i = 0; i < count; ++i, ++gate_) {
      const Slice* h = &hashed_[4 * i];
      const Slice generator = h[0] ^ h[1] ^ where_odd(offset_, b[i]);
      const Slice evaluator = h[2] ^ h[3] ^ a[i];
      out[i] = h[0] ^ where_odd(generator, a[i]) ^ h[2] ^ where_odd(h[2] ^ h[3], b[i]);
      for (size_t lane = 0; lane < tables_.count; ++lane) {
        store(entry(lane), std::array{generator.lanes()[lane], evaluator.lanes()[lane]});
      }
    }
  }

  Slice offset_{};
};

class Evaluator final : public HalfGates<const uint8_t> {
 public:
  Evaluator(const Garbling& garbling, Rows tables, uint64_t first, uint64_t end)
      : HalfGates(garbling, tables, first, end) {}

  void conjoin(const Slice* a, const Slice* b, Slice* out, size_t count) override {
    evaluate_gates(a, b, out, count);
  }

  [[nodiscard]] Block output(const Wires& outputs, size_t lane) const {
    return low_bits(outputs, lane) ^ load<Block>(entry(lane));
  }

 private:
  DISCOLAB_VECTORISED void evaluate_gates(const Slice* a, const Slice* b, Slice* out,
                                          size_t count) {
    std::array<Slice, 2 * kMostAtOnce> rows{};
    for (size_t lane = 0; lane < tables_.count; ++lane) {
      for (size_t i = 0; i < 2 * count; ++i) {
        rows[i].lanes()[lane] = load<Block>(entry(lane) + i * sizeof(Block));
      }
    }
    for (size_t i = 0; i < count; ++i) {
      hashed_[2 * i] = a[i];
      hashed_[2 * i + 1] = b[i];
    }
    hash(count, 2);
    for (size_t i = 0; i < count; ++i) {
      out[i] = hashed_[2 * i] ^ where_odd(rows[2 * i], a[i]) ^ hashed_[2 * i + 1] ^
               where_odd(rows[2 * i + 1] ^ a[i], b[i]);
    }
    gate_ += count;
  }
};

Wires wires_of(std::span<const Block> labels, uint64_t first, uint64_t end) {
  Wires wires;
  spread_over_lanes(labels.subspan(first * kBlockBits, (end - first) * kBlockBits), wires);
  return wires;
}

}  // namespace

void garble(const Garbling& garbling, Block offset, std::span<const Block> input_labels,
            MutableRows tables, Job& job) {
  const std::vector<Block> schedule = garbling.circuit.schedule(garbling.key_labels, offset);
  job.for_ranges(tables.count, kLanes, [&](uint64_t first, uint64_t end) {
    alignas(64) Wires wires = wires_of(input_labels, first, end);
    Garbler garbler(garbling, offset, tables, first, end);
    garbling.circuit.encrypt(wires, schedule, garbler);
    garbler.finish(wires);
  });
}

std::vector<Block> evaluate_garbled(const Garbling& garbling, std::span<const Block> input_labels,
                                    Rows tables, Job& job) {
  // A NOT only swaps the meanings of a wire's labels, so the evaluator adds nothing for a 1.
  const std::vector<Block> schedule = garbling.circuit.schedule(garbling.key_labels, {});
  std::vector<Block> outputs(tables.count);
  job.for_ranges(tables.count, kLanes, [&](uint64_t first, uint64_t end) {
    alignas(64) Wires wires = wires_of(input_labels, first, end);
    Evaluator evaluator(garbling, tables, first, end);
    garbling.circuit.encrypt(wires, schedule, evaluator);
    for (uint64_t i = first; i < end; ++i) outputs[i] = evaluator.output(wires, i - first);
  });
  return outputs;
}

}  // namespace discolab
