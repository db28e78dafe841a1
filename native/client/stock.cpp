#include "client/stock.h"

namespace discolab::client {
namespace {

constexpr const char* kSeeds = "prepared";
constexpr const char* kTables = "tables";
constexpr uint64_t kMostBytesInMemory = uint64_t{1} << 28;

Bytes slice_of(ByteView piece, uint64_t offset, uint64_t count) {
  if (offset + count > piece.size()) throw ProtocolError("it has too few garbled circuits");
  return copy_of(piece.subspan(offset, count));
}

}  // namespace

std::optional<Precomputation> Stock::take() {
  if (!state_.is_kept()) return std::exchange(unkept_, std::nullopt);
  const auto saved = state_.read(kSeeds, MessageKind::kPrecomputation, database_);
  if (!saved) return std::nullopt;
  const ByteView seeds = saved->parts[0];
  Precomputation made =
      state_.blaming(kSeeds, [&] { return Precomputation::restore(oprf_, seeds); });
  state_.remove(kSeeds);
  if (!std::ranges::includes(state_.numbers_of(kTables), unspent_pieces(made))) return std::nullopt;
  return made;
}

void Stock::put_back(const std::optional<Precomputation>& made) {
  if (!made || made->spent() == made->total()) {
    state_.keep_only(kTables, {});
    clear();
    return;
  }
  if (!state_.is_kept()) {
    unkept_ = made;
    return;
  }
  const std::set<uint64_t> pieces = unspent_pieces(*made);
  for (const uint64_t piece : held_.empty() ? std::set<uint64_t>() : pieces) {
    const Bytes whole = tables(oprf_.piece_at(piece * oprf_.piece_inputs(), made->total()));
    state_.write(numbered_name(kTables, piece), {MessageKind::kPrecomputation, database_, {whole}});
  }
  state_.keep_only(kTables, pieces);
  const Bytes seeds = made->save();
  state_.write(kSeeds, {MessageKind::kPrecomputation, database_, {seeds}});
  clear();
}

void Stock::clear() {
  held_.clear();
  beyond_held_.reset();
}

void Stock::add(ByteView tables) {
  if ((held_.size() + 1) * oprf_.piece_inputs() * oprf_.sizes.tables <= kMostBytesInMemory) {
    held_.push_back(copy_of(tables));
    return;
  }
  if (!beyond_held_) beyond_held_.emplace();
  beyond_held_->append(tables);
}

Bytes Stock::tables(Range inputs) const {
  const uint64_t width = oprf_.sizes.tables;
  if (width == 0) return {};
  const uint64_t each = oprf_.piece_inputs();
  const uint64_t piece = inputs.first / each;
  const uint64_t offset = inputs.first % each * width;
  const uint64_t count = inputs.count * width;
  if (piece < held_.size()) return slice_of(held_[piece], offset, count);
  if (beyond_held_) return beyond_held_->read((inputs.first - held_.size() * each) * width, count);
  const std::string name = numbered_name(kTables, piece);
  const auto saved = state_.read(name, MessageKind::kPrecomputation, database_);
  if (!saved) throw InputError("some garbled circuits have gone from the state folder; try again");
  const ByteView whole = saved->parts[0];
  return state_.blaming(name, [&] { return slice_of(whole, offset, count); });
}

std::set<uint64_t> Stock::unspent_pieces(const Precomputation& made) const {
  std::set<uint64_t> pieces;
  if (oprf_.sizes.tables == 0) return pieces;
  const uint64_t each = oprf_.piece_inputs();
  for (uint64_t piece = made.spent() / each; piece * each < made.total(); ++piece) {
    pieces.insert(piece);
  }
  return pieces;
}

}  // namespace discolab::client
