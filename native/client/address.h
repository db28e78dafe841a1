// A server's address. There is no DNS, which a static program on Android cannot reach.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace discolab::client {

struct Address {
  std::string text;
  Bytes ip;  // 4 or 16 bytes. An IPv4 address has 4, however it was written.
  uint16_t port = 0;

  [[nodiscard]] bool is_named_localhost() const { return text.starts_with("localhost:"); }
  [[nodiscard]] bool is_loopback() const;
};

/// 192.0.2.1:PORT, [2001:db8::1]:PORT or localhost:PORT.
Address parse_address(std::string_view text);

}  // namespace discolab::client
