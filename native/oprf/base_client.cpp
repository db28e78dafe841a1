#include "oprf/base_client.h"

#include <utility>

#include "wire/codec.h"

namespace discolab {
namespace {

constexpr uint8_t kPrecomputationFormat = 1;

void require_inputs(uint64_t inputs) {
  require_between("the number of inputs to prepare", inputs, 1, PreparedOprf::kMaxInputs);
}

}  // namespace

Precomputation Precomputation::restore(const PreparedOprf& oprf, ByteView saved) {
  Reader reader("the OPRF's precomputation", saved);
  reader.expect_format(kPrecomputationFormat);
  Precomputation restored(oprf);
  restored.fixed_ = reader.read<Fixed>();
  restored.key_labels_ = copy_of(reader.take(oprf.sizes.key_labels));
  reader.expect_end();
  if (restored.spent() > restored.total() || restored.total() > PreparedOprf::kMaxInputs) {
    reader.fail("has counts that do not agree");
  }
  return restored;
}

Bytes Precomputation::save() const {
  Bytes saved;
  saved.reserve(1 + sizeof fixed_ + key_labels_.size());
  append(saved, kPrecomputationFormat);
  append(saved, fixed_);
  append_bytes(saved, key_labels_);
  return saved;
}

Bytes Precomputation::request(std::span<const Block> inputs) {
  require_between("the number of inputs", inputs.size(), 1, total() - spent());
  const std::vector<Block> choices = fixed_.ots.choices({spent(), inputs.size()});
  Bytes request;
  append(request, fixed_.ticket);
  append(request, fixed_.spent);
  for (size_t i = 0; i < inputs.size(); ++i) append(request, inputs[i] ^ choices[i]);
  fixed_.spent += inputs.size();
  return request;
}

Bytes Precomputation::finish(uint64_t first, std::span<const Block> inputs, ByteView tables,
                             ByteView answer, Job& job) const {
  require_between("the first input", first, 0, spent());
  require_between("the number of inputs", inputs.size(), 1, spent() - first);
  require_length("the garbled tables", tables, inputs.size() * oprf_->sizes.tables);
  require_length("the OPRF answer", answer, inputs.size() * oprf_->sizes.answer);
  const Range range{first, inputs.size()};
  return oprf_->finish(
      {fixed_.hash_key, key_labels_, range, fixed_.ots.pads(range), tables, answer}, inputs, job);
}

std::vector<std::array<size_t, 2>> BasePhase::message_bytes(const PreparedOprf& oprf,
                                                            uint64_t inputs) {
  require_inputs(inputs);
  std::vector<std::array<size_t, 2>> sizes{
      {kTicketBytes + kCountBytes + base_ot::kOfferBytes,
       kTicketBytes + sizeof(Block) + oprf.sizes.key_labels + base_ot::kChoiceBytes},
      {kTicketBytes + base_ot::kChallengeBytes, base_ot::kResponseBytes}};
  for (uint64_t first = 0; first < inputs; first += oprf.piece_inputs()) {
    const uint64_t count = oprf.piece_at(first, inputs).count;
    const size_t opening = first == 0 ? base_ot::kOpeningBytes : 0;
    sizes.push_back(
        {kTicketBytes + opening + ot_extension::message_bytes(count), count * oprf.sizes.tables});
  }
  return sizes;
}

BasePhase::BasePhase(const PreparedOprf& oprf, uint64_t inputs, Block seed) : made_(oprf) {
  require_inputs(inputs);
  Prg random(seed);
  made_.fixed_.total = inputs;
  made_.fixed_.ots.choice_seed = random.block();
  ask({bytes_of(std::array{made_.fixed_.total}), base_ots_.offer(random)});
}

bool BasePhase::take(ByteView answer, Job& job) {
  Reader reader("a base phase's answer", answer);
  // Cleared first, so that an answer which is refused ends the base phase.
  if (std::exchange(request_, {}).empty()) reader.fail("came without a request");
  const PreparedOprf& oprf = *made_.oprf_;
  switch (answers_++) {
    case 0:
      made_.fixed_.ticket = reader.read<Block>();
      made_.fixed_.hash_key = reader.read<Block>();
      made_.key_labels_ = copy_of(reader.take(oprf.sizes.key_labels));
      ask({base_ots_.challenge(reader.take_rest(), job)});
      made_.fixed_.ots.seeds = base_ots_.seeds(0);
      other_seeds_ = base_ots_.seeds(1);
      return false;
    case 1:
      ask({base_ots_.open(answer), extension()});
      return false;
    default:
      const uint64_t count = oprf.piece_at(prepared_, made_.total()).count;
      require_length("the garbled tables", answer, count * oprf.sizes.tables);
      prepared_ += count;
      if (prepared_ < made_.total()) ask({extension()});
      return !answer.empty();
  }
}

Precomputation BasePhase::result() {
  if (prepared_ != made_.total()) throw ProtocolError("the base phase has no result to give");
  prepared_ = 0;
  return made_;
}

void BasePhase::ask(std::initializer_list<ByteView> parts) {
  append(request_, made_.fixed_.ticket);
  for (const ByteView part : parts) append_bytes(request_, part);
}

Bytes BasePhase::extension() const {
  const Range range = made_.oprf_->piece_at(prepared_, made_.total());
  return made_.fixed_.ots.extend(other_seeds_, made_.fixed_.hash_key, range);
}

}  // namespace discolab
