#include "mpc/tweaked_hash.h"

#include "base/bytes.h"

namespace discolab {
namespace {

DISCOLAB_VECTORISED void add(Block* __restrict sums, const Block* __restrict terms, size_t count) {
  for (size_t i = 0; i < count; ++i) sums[i] ^= terms[i];
}

}  // namespace

void TweakedHash::apply(Block* blocks, const Block* tweaks, size_t count) {
  aes_->apply(blocks, scratch_.data(), count);
  add(blocks, scratch_.data(), count);
  add(blocks, tweaks, count);
  aes_->apply(blocks, blocks, count);
  add(blocks, tweaks, count);
}

}  // namespace discolab
