#include "cuckoo/items.h"

#include <algorithm>

#include "crypto/prg.h"
#include "crypto/sha256.h"

namespace discolab {
namespace {

void hash_rows(std::string_view domain, Rows rows, std::span<Block> hashes, Job& job) {
  job.for_ranges(rows.count, 4096, [&](uint64_t first, uint64_t end) {
    Sha256 sha;
    for (uint64_t i = first; i < end; ++i) {
      hashes[i] = load<Block>(sha.add(domain).add({rows[i], rows.row_bytes}).finish().data());
    }
  });
}

}  // namespace

void derive_items(Rows outputs, std::span<Block> items, Job& job) {
  hash_rows("discolab index", outputs, items, job);
}

void derive_tombstones(std::span<const Block> items, std::span<Block> tombstones, Job& job) {
  const Rows rows{bytes_of(items).data(), items.size(), sizeof(Block)};
  hash_rows("discolab tombstone", rows, tombstones, job);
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
