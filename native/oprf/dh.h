// The OPRF of RFC 9497: suite P256-SHA256, base mode. Inputs are the rows of a table, scalars
// have 32 bytes, messages are runs of 33-byte points, and outputs have 32 bytes.
#pragma once

#include "base/bytes.h"
#include "base/job.h"
#include "base/rows.h"
#include "crypto/block.h"

namespace discolab::dh {

/// DeriveKeyPair, the private half.
Bytes derive_key(ByteView seed, ByteView info);

/// Evaluate: the server's own inputs, in the clear.
Bytes evaluate(ByteView key, Rows inputs, Job& job);

/// Uniform nonzero scalars. `seed` is secret and new for each call.
Bytes draw_blinds(Block seed, uint64_t count);

/// Blind, with one of `blinds` for each input.
Bytes blind(Rows inputs, ByteView blinds, Job& job);

/// BlindEvaluate.
Bytes answer(ByteView key, ByteView request, Job& job);

/// Finalize.
Bytes finalize(Rows inputs, ByteView blinds, ByteView answer, Job& job);

}  // namespace discolab::dh
