// SinglePass PIR (Lazzaretti and Papamanthou, USENIX Security 2024) on one partition: its sizes,
// its requests, and the two servers' work. docs/single-pass.md explains it.
//
// The table's records fill a matrix row by row, and cells beyond the last one are zero. Each row
// has a permutation from columns to offsets, and a column's hint is the XOR of its cells.
//
// Hints:   the permutations' seed, then a parity for each column.
// Request: its form (1 byte), the number of lookups (4), and an offset for each lookup and row:
//          packed, or as the seed that they are drawn from.
// Answer:  the cell at each of those offsets.
#pragma once

#include "base/bytes.h"
#include "base/job.h"
#include "base/pages.h"
#include "base/rows.h"
#include "pir/feistel.h"

namespace discolab {

/// For a narrow cell, which `xor_into` would take byte by byte. It touches no neighbour, since that
/// may be another thread's.
inline void xor_cell(uint8_t* target, const uint8_t* source, size_t bytes) {
  size_t done = 0;
  for (; done + sizeof(uint32_t) <= bytes; done += sizeof(uint32_t)) {
    store(target + done, load<uint32_t>(target + done) ^ load<uint32_t>(source + done));
  }
  for (; done < bytes; ++done) target[done] ^= source[done];
}

class SinglePass {
 public:
  static constexpr uint64_t kMaxRecords = uint64_t{1} << 32;
  static constexpr uint64_t kMaxRecordBytes = uint64_t{1} << 16;
  static constexpr uint64_t kMaxRows = uint64_t{1} << 12;
  static constexpr uint64_t kMaxAnswerBytes = uint64_t{1} << 32;
  static constexpr size_t kHeaderBytes = 5;
  static constexpr size_t kSeededRequestBytes = kHeaderBytes + sizeof(Block);

  /// `matrix_rows` is 0 for the usual number. There are never more rows than records.
  SinglePass(uint64_t record_count, uint64_t bytes_per_record, uint64_t matrix_rows);

  /// Or else the rows start as shuffled tables, which is the paper's form.
  [[nodiscard]] bool has_prp() const { return columns >= Feistel::kLeastSize; }

  [[nodiscard]] uint64_t hint_bytes() const { return sizeof(Block) + columns * record_bytes; }
  [[nodiscard]] uint64_t packed_request_bytes(uint64_t lookups) const {
    return kHeaderBytes + ceil_div(lookups * rows * offset_bits, 8);
  }
  [[nodiscard]] uint64_t answer_bytes(uint64_t lookups) const {
    return lookups * rows * record_bytes;
  }
  /// In one request.
  [[nodiscard]] uint64_t most_lookups() const;

  /// Without the PRP, a row's offsets by column.
  [[nodiscard]] std::vector<uint32_t> shuffled_row(Block seed, uint32_t row) const;

  /// Offsets go lookup after lookup, and row after row within each.
  [[nodiscard]] std::vector<uint32_t> drawn_offsets(Block seed, uint64_t lookups) const;
  [[nodiscard]] static Bytes seeded_request(Block seed, uint32_t lookups);
  [[nodiscard]] Bytes packed_request(std::span<const uint32_t> offsets) const;

  /// What a request of either form says that it is for, which its length may not show.
  [[nodiscard]] static uint32_t lookups_in(ByteView request);
  [[nodiscard]] std::vector<uint32_t> offsets_in(ByteView request) const;

  /// The offline server's. `seed` is secret, and new for each client and partition.
  [[nodiscard]] Pages make_hints(Rows table, Block seed, Job& job) const;

  /// Either server's.
  [[nodiscard]] Bytes answer(Rows table, ByteView request, Job& job) const;

  uint64_t records;
  size_t record_bytes;
  uint32_t rows = 0;
  uint32_t columns = 0;
  uint32_t offset_bits = 0;

 private:
  void require_shape(Rows table) const;
  [[nodiscard]] Rows row_of(Rows table, uint32_t row) const;
  void add_by_prp(Rows table, Block seed, MutableRows hints, Job& job) const;
  void add_by_tables(Rows table, Block seed, MutableRows hints, Job& job) const;
};

}  // namespace discolab
