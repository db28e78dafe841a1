// The native client's decoders, for tests/fuzz/ to call through ctypes.
#include <cstdio>

#include "client/address.h"
#include "client/catalogue.h"
#include "client/contacts.h"
#include "client/parameters.h"
#include "client/state.h"
#include "client/text.h"

namespace discolab::client {
namespace {

void decode(std::string_view decoder, const Bytes& data, ByteView seed, uint64_t buckets) {
  if (decoder == "address") {
    static_cast<void>(parse_address(text_of(data)).is_loopback());
  } else if (decoder == "catalogue") {
    decode_catalogue(decode_message(data), buckets);
  } else if (decoder == "contacts") {
    decode_contacts(data);
  } else if (decoder == "parameters") {
    static_cast<void>(decode_parameters(data).design.filter());
  } else if (decoder == "state") {
    const Header expected = decode_header(seed);
    const Frame frame = decode_state_file(data, expected.kind, expected.stamp);
    if (frame.kind == MessageKind::kClientState) encode_stored(as_message(decode_snapshot(frame)));
  } else if (decoder == "text") {
    json::string(printable(text_of(data)));
  } else {
    throw std::logic_error("there is no such decoder");
  }
}

}  // namespace

/// 0 if `data` is accepted, 1 if it is refused, and 2 after any other exception.
/// `seed` is the valid input that it was made from.
extern "C" [[gnu::visibility("default")]] int decode_as_client(const char* decoder,
                                                               const uint8_t* data, size_t size,
                                                               const uint8_t* seed,
                                                               size_t seed_size, uint64_t buckets) {
  try {
    // A copy of the exact size, so that a sanitizer sees a read of one byte too many.
    decode(decoder, copy_of({data, size}), {seed, seed_size}, buckets);
    return 0;
  } catch (const ProtocolError&) {
    return 1;
  } catch (const InputError&) {
    return 1;
  } catch (const std::exception& error) {
    static_cast<void>(std::fputs(error.what(), stderr));
    return 2;
  }
}

}  // namespace discolab::client
