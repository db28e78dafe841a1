#include "client/address.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "client/text.h"

namespace discolab::client {
namespace {

/// Empty if it is no numeric address.
Bytes parse_host(std::string_view host) {
  if (host == "localhost") return {127, 0, 0, 1};
  const bool is_v6 = host.starts_with('[') && host.ends_with(']');
  const std::string numeric(is_v6 ? host.substr(1, host.size() - 2) : host);
  Bytes ip(is_v6 ? 16 : 4);
  if (inet_pton(is_v6 ? AF_INET6 : AF_INET, numeric.c_str(), ip.data()) != 1) return {};
  const Bytes v4_mapped{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  if (is_v6 && std::equal(v4_mapped.begin(), v4_mapped.end(), ip.begin())) {
    return copy_of(ByteView(ip).last(4));
  }
  return ip;
}

}  // namespace

bool Address::is_loopback() const {
  return ip.size() == 4 ? ip[0] == 127 : std::memcmp(ip.data(), &in6addr_loopback, 16) == 0;
}

Address parse_address(std::string_view text) {
  const size_t colon = text.rfind(':');
  const Bytes ip = parse_host(text.substr(0, colon));
  const uint64_t port =
      colon == std::string_view::npos ? 0 : whole_number(text.substr(colon + 1)).value_or(0);
  if (ip.empty() || port == 0 || port > UINT16_MAX) {
    throw InputError(
        "cannot use the address '" + printable(text) +
        "'; write it as 192.0.2.1:7001, [::1]:7001 or localhost:7001 (no other names)");
  }
  return {std::string(text), ip, static_cast<uint16_t>(port)};
}

}  // namespace discolab::client
