// Little-endian values and length-prefixed strings, with every read checked.
#pragma once

#include <string>

#include "base/bytes.h"

namespace discolab {

inline void append_bytes(Bytes& out, ByteView bytes) {
  out.insert(out.end(), bytes.begin(), bytes.end());
}

template <class T>
void append(Bytes& out, const T& value) {
  static_assert(std::has_unique_object_representations_v<T>, "padding would be written out");
  out.resize(out.size() + sizeof value);
  store(&out[out.size() - sizeof value], value);
}

inline void append_sized(Bytes& out, ByteView bytes) {
  append<uint64_t>(out, bytes.size());
  append_bytes(out, bytes);
}

class Reader {
 public:
  /// `what` names the bytes in errors.
  Reader(const char* what, ByteView bytes) : what_(what), rest_(bytes) {}

  ByteView take(uint64_t count) {
    if (count > rest_.size()) {
      fail("is cut short: it needs " + std::to_string(count) + " more bytes and has " +
           std::to_string(rest_.size()));
    }
    const ByteView taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  template <class T>
  T read() {
    return load<T>(take(sizeof(T)).data());
  }

  ByteView take_sized() { return take(read<uint64_t>()); }
  ByteView take_rest() { return take(rest_.size()); }

  void expect_end() const {
    if (!rest_.empty()) fail("has " + std::to_string(rest_.size()) + " bytes too many");
  }

  void expect_format(unsigned known) {
    if (const unsigned found = read<uint8_t>(); found != known) {
      fail("has format " + std::to_string(found) + ", and this discolab reads format " +
           std::to_string(known) + "; upgrade discolab");
    }
  }

  [[noreturn]] void fail(const std::string& fault) const {
    throw ProtocolError(what_ + (" " + fault));
  }

 private:
  const char* what_;
  ByteView rest_;
};

}  // namespace discolab
