#include "pir/checklist_client.h"

#include <algorithm>
#include <utility>

#include "crypto/prg.h"
#include "pir/hint_search.h"

namespace discolab {
namespace {

constexpr uint8_t kSavedFormat = 1;

// Replacing a hint costs a search time in proportion to its rows, so long batches take several.
constexpr size_t kRowsPerSearch = 2048;

// Indexing a set costs about as much as searching this many.
constexpr uint64_t kSearchesPerIndexing = 3;

}  // namespace

/// Draws sets and writes requests. Whatever the branch, each server gets a uniform set, punctured
/// at a uniform position, with a uniform other position as its extra row.
class ChecklistClient::RequestWriter {
 public:
  RequestWriter(HintSets& sets, Block seed)
      : sets_(sets),
        shape_(sets.shape()),
        random_(seed),
        cursor_(sets),
        expander_(shape_),
        distinctness_(shape_),
        path_(shape_.path_blocks()) {}

  Pending dummy() {
    for (Bytes* server : {&requests_.offline, &requests_.online}) {
      const SetKey key{distinct_set().first, static_cast<uint32_t>(random_.below(shape_.rows))};
      write(*server, key, any_position());
    }
    return {Recipe::kNothing, 0};
  }

  Pending lookup(uint32_t row, HintSearch& search) {
    const std::optional<HintPlace> place = search.take(row);
    if (!place) return dummy();

    const auto [root, words] = distinct_set();
    const uint32_t position = any_position();
    const SetKey fresh{root, (row - words[position]) & shape_.row_mask()};

    // A uniform punctured set holds the wanted row with probability (s - 1) / n, so each server
    // must see one that does just as often.
    if (random_.below(shape_.rows) < uint64_t{2} * (shape_.size - 1)) {
      const bool extra_from_offline = random_.below(2) == 0;
      const uint32_t other = position_except(position);
      write(extra_from_offline ? requests_.offline : requests_.online, fresh, position, other);
      write(extra_from_offline ? requests_.online : requests_.offline, fresh, other);
      return {extra_from_offline ? Recipe::kExtraOffline : Recipe::kExtraOnline, 0};
    }

    write(requests_.online, cursor_.key(place->hint), place->position);
    write(requests_.offline, fresh, position);
    sets_.replace(place->hint, fresh);
    search.note_replaced(place->hint, expander_.expand(fresh));
    return {Recipe::kHint, place->hint};
  }

  Requests finish() { return std::move(requests_); }

 private:
  /// A new key whose elements are distinct, and those elements before any shift.
  std::pair<Block, std::span<const uint32_t>> distinct_set() {
    for (;;) {
      const Block root = random_.block();
      const auto words = expander_.expand({root, 0});
      if (distinctness_.passes(words)) return {root, words};
    }
  }

  uint32_t any_position() { return random_.below(shape_.size); }

  /// In a set of one row there is no other position, and no extra row is ever used.
  uint32_t position_except(uint32_t hole) {
    if (shape_.size == 1) return hole;
    const uint32_t position = random_.below(shape_.size - 1);
    return position < hole ? position : position + 1;
  }

  void write(Bytes& out, SetKey key, uint32_t hole) {
    write(out, key, hole, position_except(hole));
  }

  void write(Bytes& out, SetKey key, uint32_t hole, uint32_t extra) {
    expander_.puncture(key.root, hole, path_.data());
    for (const Block block : path_) append(out, block);
    append(out, RequestTail{key.shift, static_cast<uint16_t>(hole), static_cast<uint16_t>(extra)});
  }

  HintSets& sets_;
  SetShape shape_;
  Prg random_;
  HintSets::Cursor cursor_;
  SetExpander expander_;
  DistinctnessTest distinctness_;
  std::vector<Block> path_;
  Requests requests_;
};

ChecklistClient::ChecklistClient(const ChecklistShape& shape, HintSets sets, ByteView parities)
    : shape_(shape), sets_(std::move(sets)), parities_(parities.begin(), parities.end()) {}

ChecklistClient ChecklistClient::from_hints(const ChecklistShape& shape, ByteView hints) {
  Reader reader("the list of hints", hints);
  const auto seed = reader.read<Block>();
  const ByteView parities = reader.take(shape.parity_bytes());
  return {shape, HintSets(shape, seed, reader.take_rest()), parities};
}

ChecklistClient ChecklistClient::restore(const ChecklistShape& shape, ByteView saved) {
  Reader reader("the saved list of hints", saved);
  reader.expect_format(kSavedFormat);
  const ByteView parities = reader.take_sized();
  if (parities.size() != shape.parity_bytes()) reader.fail("is for a table of another shape");
  ChecklistClient client(shape, HintSets::read(shape, reader), parities);
  for (auto left = reader.read<uint64_t>(); left > 0; --left) {
    const auto pending = reader.read<Pending>();
    if (pending.recipe > Recipe::kExtraOnline || pending.hint >= shape.hints) {
      reader.fail("waits for an answer of no known kind");
    }
    client.pending_.push_back(pending);
  }
  reader.expect_end();
  return client;
}

Bytes ChecklistClient::save() const {
  require_usable();
  Bytes out;
  out.reserve(parities_.size() + sets_.memory_bytes());
  append(out, kSavedFormat);
  append_sized(out, parities_);
  sets_.write(out);
  append<uint64_t>(out, pending_.size());
  for (const Pending pending : pending_) append(out, pending);
  return out;
}

void ChecklistClient::refresh_index(Job& job) {
  const uint64_t cost = kSearchesPerIndexing * HintIndex::hints_covered(sets_);
  if (index_.built() && wasted_expansions_ < cost) return;
  index_.build(sets_, job);
  wasted_expansions_ = 0;
}

ChecklistClient::Requests ChecklistClient::request(std::span<const int64_t> rows, Block seed,
                                                   Job& job) {
  require_idle();
  std::vector<std::vector<uint32_t>> searches;
  for (size_t first = 0; first < rows.size(); first += kRowsPerSearch) {
    searches.push_back(
        real_rows(rows.subspan(first, std::min(kRowsPerSearch, rows.size() - first))));
  }

  job.expect(rows.size());
  RequestWriter writer(sets_, seed);
  interrupted_ = true;
  size_t next = 0;
  for (const std::vector<uint32_t>& wanted : searches) {
    HintSearch search(sets_, index_, wanted, job);
    for (const size_t end = std::min(next + kRowsPerSearch, rows.size()); next < end; ++next) {
      pending_.push_back(rows[next] == kDummy ? writer.dummy() : writer.lookup(rows[next], search));
      job.advance(1);
    }
    wasted_expansions_ += search.wasted_expansions();
  }
  interrupted_ = false;
  return writer.finish();
}

ChecklistClient::Records ChecklistClient::reconstruct(ByteView offline_answers,
                                                      ByteView online_answers) {
  require_usable();
  const size_t count = pending_.size();
  require_length("the offline server's answer", offline_answers, count * shape_.answer_bytes());
  require_length("the online server's answer", online_answers, count * shape_.answer_bytes());

  const size_t width = shape_.row_bytes;
  Records records{Bytes(count * width), Bytes(count)};
  // In request order, because a later lookup may have used a hint that an earlier one replaced.
  for (size_t i = 0; i < count; ++i) {
    const auto [recipe, hint] = pending_[i];
    if (recipe == Recipe::kNothing) continue;
    const uint8_t* offline = &offline_answers[i * shape_.answer_bytes()];
    const uint8_t* online = &online_answers[i * shape_.answer_bytes()];
    uint8_t* row = &records.rows[i * width];
    records.found[i] = 1;
    std::memcpy(row, online, width);
    if (recipe == Recipe::kHint) {
      uint8_t* parity = &parities_[hint * width];
      xor_into(row, parity, width);
      std::memcpy(parity, offline, width);
      xor_into(parity, row, width);
    } else {
      xor_into(row, offline, width);
      xor_into(row, (recipe == Recipe::kExtraOffline ? offline : online) + width, width);
    }
  }
  pending_.clear();
  return records;
}

void ChecklistClient::apply_edits(std::span<const int64_t> rows, Rows deltas, Job& job) {
  require_idle();
  const size_t width = shape_.row_bytes;
  if (deltas.row_bytes != width) {
    throw InputError("an edit has " + std::to_string(deltas.row_bytes) + " bytes, and a row has " +
                     std::to_string(width));
  }
  const std::vector<uint32_t> real = real_rows(rows);
  require_between("the number of edits", deltas.count, rows.size(), real.size());
  if (real.empty()) return;

  const RowSet edited(real);
  Bytes merged(edited.rows().size() * width);
  for (size_t i = 0; i < real.size(); ++i) {
    xor_into(&merged[edited.slot_of(real[i]) * width], deltas[i], width);
  }
  Bytes parities = parities_;
  job.for_ranges(shape_.hints, 256, [&](uint64_t first, uint64_t end) {
    HintSets::Cursor cursor(sets_);
    for (uint64_t hint = first; hint < end; ++hint) {
      edited.find_in(cursor.elements(hint), [&](size_t slot, uint32_t) {
        xor_into(&parities[hint * width], &merged[slot * width], width);
      });
    }
  });
  parities_ = std::move(parities);
}

size_t ChecklistClient::memory_bytes() const {
  return parities_.size() + sets_.memory_bytes() + index_.memory_bytes();
}

void ChecklistClient::require_usable() const {
  if (interrupted_)
    throw ProtocolError("a batch was interrupted; restore the hints or get new ones");
}

void ChecklistClient::require_idle() const {
  require_usable();
  if (!pending_.empty()) throw ProtocolError("the last batch is unanswered; finish it first");
}

std::vector<uint32_t> ChecklistClient::real_rows(std::span<const int64_t> rows) const {
  std::vector<uint32_t> real;
  for (const int64_t row : rows) {
    if (row == kDummy) continue;
    require_between("a row", row, 0, shape_.sets.row_mask());
    real.push_back(row);
  }
  return real;
}

}  // namespace discolab
