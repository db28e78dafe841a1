// Correlated OTs from 128 base OTs: Keller, Orsini and Scholl's extension (CRYPTO 2015).
//
// OTs come in runs of 128, one run for each input of an OPRF. For each OT the sender gets a pad q,
// and the receiver, with a random choice c, gets q ^ c * offset. The offset is the sender's choices
// in the base OTs. A run is one block of each base OT's stream, so any can be drawn again alone.
//
// The consistency check hashes each of the 128 columns apart, as in the paper's revision after
// Roy (CRYPTO 2022) found a gap in the first proof. The hash is GHASH, keyed by Fiat-Shamir. A
// receiver that cheats in k columns passes with probability 2^-k, and then knows k bits of the
// offset, beside the lowest, which is always set. So an offset must not outlive a failed check.
#pragma once

#include "mpc/base_ot.h"

namespace discolab::ot_extension {

/// Runs `first` to `first + count`. No two that are extended in one session may overlap.
struct Range {
  uint64_t first;
  uint64_t count;
};

/// Each column, with one more block that blinds the check, and its hash; then the choices' hash.
constexpr size_t message_bytes(uint64_t runs) {
  return (kBlockBits * (runs + 2) + 1) * sizeof(Block);
}

/// The seeds' streams side by side: 128 rows for each run, with a bit from each seed.
std::vector<Block> stream_rows(const base_ot::Seeds& seeds, Range range);

/// Plain data: all that the receiver needs once it has sent its messages.
struct Receiver {
  /// `seeds` and `other_seeds` are those for choice 0 and 1 of the base OTs.
  [[nodiscard]] Bytes extend(const base_ot::Seeds& other_seeds, Block session, Range range) const;

  /// A block for each run.
  [[nodiscard]] std::vector<Block> choices(Range range) const;

  /// 128 for each run.
  [[nodiscard]] std::vector<Block> pads(Range range) const;

  base_ot::Seeds seeds;
  Block choice_seed;
};

/// 128 pads for each run. Throws a ProtocolError if the message fails the check.
std::vector<Block> sender_pads(const base_ot::Seeds& seeds, Block offset, Block session,
                               Range range, ByteView message);

}  // namespace discolab::ot_extension
