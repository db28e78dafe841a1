#include "cuckoo/items.h"

#include <algorithm>

#include "crypto/prg.h"
#include "crypto/sha256.h"

namespace discolab {

void derive_items(Rows outputs, std::span<Block> items, Job& job) {
  job.for_ranges(outputs.count, 4096, [&](uint64_t first, uint64_t end) {
    Sha256 sha;
    for (uint64_t i = first; i < end; ++i) {
      const Digest digest = sha.add("discolab index").add({outputs[i], outputs.row_bytes}).finish();
      items[i] = load<Block>(digest.data());
    }
  });
}

void mix_with_filler(std::span<const Block> real, Block seed, uint64_t stream,
                     std::span<Block> mixed) {
  const size_t filler = mixed.size() - real.size();
  Prg random(seed, stream);
  random.fill(mixed.first(filler));
  // The last steps of a Fisher-Yates shuffle; the filler is in random order already.
  for (size_t i = filler; i < mixed.size(); ++i) {
    mixed[i] = real[i - filler];
    std::swap(mixed[i], mixed[random.below(i + 1)]);
  }
}

}  // namespace discolab
