// The server's half of an OPRF with a base phase. docs/formats.md has the messages.
//
// Between two messages, a client's session is a string of bytes under its ticket. The caller takes
// it out of storage, for good, before a call, and puts the new one in afterwards. So a call that
// throws ends the session, and no session is ever used twice. The key's secrecy rests on both.
#pragma once

#include "oprf/prepared.h"

namespace discolab::base_server {

struct Reply {
  Block ticket;
  Bytes session;  // Empty once all is spent.
  Bytes answer;
};

/// Zero in the first request of a base phase.
Block ticket_of(ByteView request);

/// `seed` is secret and new for each call.
Reply begin(const PreparedOprf& oprf, ByteView request, SessionSeed seed, Job& job);

/// Each later request of the base phase.
Reply prepare(const PreparedOprf& oprf, Block key, ByteView session, ByteView request, Job& job);

/// An online request. It spends its inputs, and any before them that the client gave up.
Reply answer(const PreparedOprf& oprf, Block key, ByteView session, ByteView request, Job& job);

}  // namespace discolab::base_server
