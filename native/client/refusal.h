#pragma once

#include "base/bytes.h"

namespace discolab::client {

/// A server understood the request, and declined it.
struct Refusal : ProtocolError {
  using ProtocolError::ProtocolError;
};

}  // namespace discolab::client
