#include "oprf/base_server.h"

#include "wire/codec.h"

namespace discolab::base_server {
namespace {

constexpr uint8_t kFormat = 1;

struct Counts {
  uint32_t total = 0;
  uint32_t challenged = 0;  // 1 once the base OTs' challenge is answered.
  uint32_t prepared = 0;
  uint32_t spent = 0;
};

struct Session {
  static Session restore(const PreparedOprf& oprf, ByteView saved) {
    Reader reader("the base phase's session", saved);
    reader.expect_format(kFormat);
    Session session{reader.read<SessionSeed>(), reader.read<Counts>(), {}, {}};
    const Counts& counts = session.counts;
    if (counts.spent > counts.prepared || counts.prepared > counts.total ||
        counts.total > PreparedOprf::kMaxInputs) {
      reader.fail("has counts that do not agree");
    }
    if (!session.is_prepared()) session.base_ots = reader.read<base_ot::Receiver>();
    session.kept = reader.take((counts.prepared - counts.spent) * oprf.sizes.kept);
    reader.expect_end();
    return session;
  }

  [[nodiscard]] bool is_prepared() const { return counts.prepared == counts.total; }

  [[nodiscard]] Reply reply(Bytes answer) const {
    Bytes saved;
    if (counts.spent < counts.total) {
      append(saved, kFormat);
      append(saved, seed);
      append(saved, counts);
      if (!is_prepared()) append(saved, base_ots);
      append_bytes(saved, kept);
    }
    return {SessionSecrets(seed).ticket, std::move(saved), std::move(answer)};
  }

  SessionSeed seed;
  Counts counts;
  base_ot::Receiver base_ots;
  ByteView kept;  // For the inputs from `spent` to `prepared`.
};

Reader after_ticket(const char* what, ByteView request) {
  Reader reader(what, request);
  reader.read<Block>();
  return reader;
}

}  // namespace

Block ticket_of(ByteView request) { return Reader("an OPRF request", request).read<Block>(); }

Reply begin(const PreparedOprf& oprf, ByteView request, SessionSeed seed, Job& job) {
  Reader reader = after_ticket("a base phase's request", request);
  Session session{seed, {.total = reader.read<uint32_t>()}, {}, {}};
  if (session.counts.total == 0 || session.counts.total > PreparedOprf::kMaxInputs) {
    reader.fail("is for " + std::to_string(session.counts.total) + " inputs; it must be for 1 to " +
                std::to_string(PreparedOprf::kMaxInputs));
  }
  const SessionSecrets secrets(seed);
  Prg random = secrets.stream(SessionSecrets::Stream::kBaseOts);
  Bytes answer;
  append(answer, secrets.ticket);
  append(answer, secrets.hash_key);
  append_bytes(answer, bytes_of(oprf.key_labels(secrets)));
  append_bytes(answer, session.base_ots.choose(reader.take_rest(), secrets.offset, random, job));
  return session.reply(std::move(answer));
}

Reply prepare(const PreparedOprf& oprf, Block key, ByteView saved, ByteView request, Job& job) {
  Session session = Session::restore(oprf, saved);
  Reader reader = after_ticket("a base phase's request", request);
  if (session.is_prepared()) reader.fail("comes after its last one");
  const SessionSecrets secrets(session.seed);
  Counts& counts = session.counts;
  if (std::exchange(counts.challenged, 1) == 0) {
    return session.reply(session.base_ots.respond(reader.take_rest(), secrets.offset));
  }
  if (counts.prepared == 0) {
    session.base_ots.verify(reader.take(base_ot::kOpeningBytes), secrets.offset);
  }
  const Range range = oprf.piece_at(counts.prepared, counts.total);
  std::vector<Block> pads = ot_extension::sender_pads(session.base_ots.seeds(), secrets.offset,
                                                      secrets.hash_key, range, reader.take_rest());
  Bytes kept = copy_of(session.kept);
  Bytes tables = oprf.prepare(key, secrets, range, std::move(pads), kept, job);
  counts.prepared += range.count;
  session.kept = kept;
  return session.reply(std::move(tables));
}

Reply answer(const PreparedOprf& oprf, Block key, ByteView saved, ByteView request, Job& job) {
  Session session = Session::restore(oprf, saved);
  Reader reader = after_ticket("an OPRF request", request);
  const uint64_t first = reader.read<uint32_t>();
  const ByteView corrections = reader.take_rest();
  const Range range{first, count_items("an OPRF request's bits", corrections, sizeof(Block))};
  Counts& counts = session.counts;
  if (!session.is_prepared()) reader.fail("comes before the end of its base phase");
  if (first < counts.spent) reader.fail("uses precomputation that is already spent");
  if (range.count == 0) reader.fail("has no inputs");
  if (first + range.count > counts.total) reader.fail("has more inputs than were prepared");

  const ByteView kept = session.kept.subspan((first - counts.spent) * oprf.sizes.kept);
  counts.spent = first + range.count;
  session.kept = kept.subspan(range.count * oprf.sizes.kept);
  return session.reply(oprf.answer(key, SessionSecrets(session.seed), range, kept,
                                   values_of<Block>(corrections), job));
}

}  // namespace discolab::base_server
