#include "pir/single_pass_client.h"

#include "crypto/prg.h"

namespace discolab {
namespace {

constexpr uint8_t kSinglePassFormat = 1;
constexpr uint64_t kLeastLifetime = uint64_t{1} << 16;
constexpr uint64_t kColumnsALookup = 512;  // Beyond that, the record grows with the hints.
constexpr uint64_t kMostLookupsEver = uint64_t{1} << 62;
constexpr uint64_t kPrpValuesAStep = 1024;

/// One huge batch can outgrow a sparse record, whose cycles would then be long.
bool needs_full_tables(const SinglePass& shape, uint64_t lookups) {
  return !shape.has_prp() || lookups > shape.columns / 8;
}

uint64_t room_for(const SinglePass& shape, uint64_t lookups) {
  if (lookups == 0) return 0;
  return std::max(lookups, std::min(std::bit_ceil(lookups), SinglePassClient::lifetime(shape)));
}

}  // namespace

uint64_t SinglePassClient::lifetime(const SinglePass& shape) {
  return shape.has_prp() ? std::max(kLeastLifetime, shape.columns / kColumnsALookup) : 0;
}

uint64_t SinglePassClient::permutation_bytes(const SinglePass& shape, uint64_t lookups) {
  return shape.rows * (needs_full_tables(shape, lookups)
                           ? RowPermutation::full_bytes(shape.columns)
                           : RowPermutation::sparse_bytes(room_for(shape, lookups)));
}

SinglePassClient::SinglePassClient(const SinglePass& shape, Reader& hints)
    : shape_(shape),
      seed_(hints.read<Block>()),
      parities_(copy_of(hints.take(shape.columns * shape.record_bytes))) {}

SinglePassClient SinglePassClient::from_hints(const SinglePass& shape, ByteView hints) {
  Reader reader("a message of SinglePass hints", hints);
  SinglePassClient client(shape, reader);
  reader.expect_end();
  for (uint32_t row = 0; row < shape.rows; ++row) {
    client.permutations_.push_back(shape.has_prp()
                                       ? RowPermutation(shape.columns)
                                       : RowPermutation(shape.shuffled_row(client.seed_, row)));
  }
  return client;
}

SinglePassClient SinglePassClient::restore(const SinglePass& shape, ByteView saved) {
  Reader reader("a saved SinglePass client", saved);
  reader.expect_format(kSinglePassFormat);
  if (reader.read<uint32_t>() != shape.rows) reader.fail("is for another matrix_rows");
  SinglePassClient client(shape, reader);
  const uint64_t lookups = client.lookups_ = reader.read<uint64_t>();
  if (lookups > kMostLookupsEver) reader.fail("claims too many lookups");
  for (uint32_t row = 0; row < shape.rows; ++row) {
    client.permutations_.push_back(needs_full_tables(shape, lookups)
                                       ? RowPermutation::read_full(reader, shape.columns)
                                       : RowPermutation::read_sparse(reader, shape.columns, lookups,
                                                                     room_for(shape, lookups)));
  }
  client.read_pending(reader);
  reader.expect_end();
  return client;
}

void SinglePassClient::read_pending(Reader& reader) {
  const uint64_t count = reader.read<uint32_t>();
  pending_ = values_of<Target>(reader.take(count * sizeof(Target)));
  partners_ = values_of<uint32_t>(reader.take(count * shape_.rows * sizeof(uint32_t)));
  const auto is_column = [&](uint32_t column) { return column < shape_.columns; };
  const auto is_cell = [&](Target cell) {
    return cell.row < shape_.rows && is_column(cell.column);
  };
  if (!std::ranges::all_of(pending_, is_cell) || !std::ranges::all_of(partners_, is_column)) {
    reader.fail("has a lookup outside its matrix");
  }
}

Bytes SinglePassClient::save() const {
  require_usable();
  Bytes saved;
  saved.reserve(memory_bytes() + shape_.rows * sizeof(uint32_t) + 64);
  append(saved, kSinglePassFormat);
  append(saved, shape_.rows);
  append(saved, seed_);
  append_bytes(saved, parities_);
  append(saved, lookups_);
  for (const RowPermutation& permutation : permutations_) permutation.save(saved);
  append<uint32_t>(saved, pending_.size());
  append_bytes(saved, bytes_of(pending_));
  append_bytes(saved, bytes_of(partners_));
  return saved;
}

size_t SinglePassClient::memory_bytes() const {
  size_t bytes = shape_.hint_bytes() + bytes_of(pending_).size() + bytes_of(partners_).size();
  for (const RowPermutation& permutation : permutations_) bytes += permutation.memory_bytes();
  return bytes;
}

bool SinglePassClient::is_spent(uint64_t lookups) const {
  return shape_.has_prp() && lookups_ > 0 && lookups_ + lookups > lifetime(shape_);
}

PirClient::Requests SinglePassClient::request(std::span<const int64_t> records, Block seed,
                                              Job& job) {
  require_idle();
  require_between("the number of lookups", records.size(), 0, shape_.most_lookups());
  const uint32_t rows = shape_.rows;
  // The offline server gets this block, which tells it nothing of the others.
  Prg secret(seed);
  const Block refresh_seed = secret.block();
  std::vector<int64_t> wanted(records.begin(), records.end());
  for (int64_t& record : wanted) {
    if (record == kDummy) record = static_cast<int64_t>(secret.below(shape_.records));
  }
  // The PRP does not depend on the swaps, so it takes a whole batch before them and after.
  Cells targets = cells_of(wanted);
  Cells cells{{}, shape_.drawn_offsets(refresh_seed, wanted.size())};
  for (size_t i = 0; i < wanted.size(); ++i) {
    for (uint32_t row = 0; row < rows; ++row) cells.rows.push_back(row);
  }
  through_prp(targets, true, job);
  through_prp(cells, true, job);

  interrupted_ = true;
  make_room(lookups_ += wanted.size(), job);
  partners_.resize(cells.offsets.size());
  for (size_t i = 0; i < wanted.size(); ++i) {
    const uint32_t own_row = targets.rows[i];
    const uint32_t column = permutations_[own_row].place_of(targets.offsets[i]);
    pending_.push_back({own_row, column});
    for (uint32_t row = 0; row < rows; ++row) {
      if (row == own_row) continue;
      RowPermutation& permutation = permutations_[row];
      uint32_t& offset = cells.offsets[i * rows + row];
      // It may be `column` itself: to draw again would leak.
      const uint32_t partner = partners_[i * rows + row] = permutation.place_of(offset);
      offset = permutation.at(column);
      permutation.swap(column, partner);
    }
    if (i % kPrpValuesAStep == 0) job.advance();
  }
  through_prp(cells, false, job);
  // Likewise, the stand-in for the wanted offset may be that offset.
  for (size_t i = 0; i < wanted.size(); ++i) {
    cells.offsets[i * rows + targets.rows[i]] = secret.below(shape_.columns);
  }
  Requests requests{SinglePass::seeded_request(refresh_seed, wanted.size()),
                    shape_.packed_request(cells.offsets)};
  interrupted_ = false;
  return requests;
}

PirClient::Records SinglePassClient::reconstruct(ByteView offline_answers,
                                                 ByteView online_answers) {
  require_usable();
  for (const ByteView answers : {offline_answers, online_answers}) {
    require_length("a SinglePass answer", answers, shape_.answer_bytes(pending_.size()));
  }
  const size_t width = shape_.record_bytes;
  Records records{Bytes(pending_.size() * width), Bytes(pending_.size(), 1)};
  // In the order of the requests, since each one's swaps came before the next.
  for (size_t i = 0; i < pending_.size(); ++i) {
    const auto [own_row, column] = pending_[i];
    for (const uint32_t partner : std::span(partners_).subspan(i * shape_.rows, shape_.rows)) {
      __builtin_prefetch(hint(partner));
    }
    uint8_t* record = &records.rows[i * width];
    std::memcpy(record, hint(column), width);
    for (uint32_t row = 0; row < shape_.rows; ++row) {
      if (row == own_row) continue;
      const size_t cell = i * shape_.rows + row;
      xor_cell(record, &online_answers[cell * width], width);
      for (const uint32_t swapped : {column, partners_[cell]}) {
        xor_cell(hint(swapped), &online_answers[cell * width], width);
        xor_cell(hint(swapped), &offline_answers[cell * width], width);
      }
    }
  }
  pending_ = std::vector<Target>();
  partners_ = std::vector<uint32_t>();
  return records;
}

void SinglePassClient::apply_edits(std::span<const int64_t> records, Rows deltas, Job& job) {
  require_idle();
  require_between("the number of deltas", deltas.count, records.size(), records.size());
  require_between("a delta's width", deltas.row_bytes, shape_.record_bytes, shape_.record_bytes);
  Cells cells = cells_of(records);
  through_prp(cells, true, job);
  for (size_t i = 0; i < records.size(); ++i) {
    const uint32_t column = permutations_[cells.rows[i]].place_of(cells.offsets[i]);
    xor_cell(hint(column), deltas[i], shape_.record_bytes);
  }
}

SinglePassClient::Cells SinglePassClient::cells_of(std::span<const int64_t> records) const {
  Cells cells;
  for (const int64_t record : records) {
    require_between("a row", record, 0, shape_.records - 1);
    cells.rows.push_back(record / shape_.columns);
    cells.offsets.push_back(record % shape_.columns);
  }
  return cells;
}

void SinglePassClient::through_prp(Cells& cells, bool is_inverse, Job& job) const {
  if (!shape_.has_prp()) return;
  job.for_ranges(cells.rows.size(), kPrpValuesAStep, [&](uint64_t first, uint64_t end) {
    Feistel prp(seed_, shape_.columns);
    const auto offsets = std::span(cells.offsets).subspan(first, end - first);
    const auto rows = std::span(cells.rows).subspan(first, end - first);
    if (is_inverse) {
      prp.invert(offsets, rows);
    } else {
      prp.apply(offsets, rows);
    }
  });
}

void SinglePassClient::make_room(uint64_t lookups, Job& job) {
  if (!shape_.has_prp()) return;
  job.for_each(shape_.rows, [&](uint64_t row, unsigned) {
    if (needs_full_tables(shape_, lookups)) {
      permutations_[row].make_full();
    } else {
      permutations_[row].reserve(room_for(shape_, lookups));
    }
  });
}

void SinglePassClient::require_usable() const {
  if (interrupted_) throw InputError("this PIR client was interrupted; restore it, or set it up");
}

/// Until the answers are in, the permutations are ahead of the hints.
void SinglePassClient::require_idle() const {
  require_usable();
  if (!pending_.empty()) throw InputError("the last batch is unanswered; reconstruct it first");
}

}  // namespace discolab
