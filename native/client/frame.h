// A message that owns its bytes, and the checks against what is expected.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "wire/message.h"

namespace discolab {

inline bool operator==(Stamp a, Stamp b) {
  return a.database == b.database && a.version == b.version;
}

namespace client {

class Frame : public Message {
 public:
  Frame() : Message{MessageKind::kRefusal, {}, {}} {}
  explicit Frame(Bytes bytes, Message (*decode)(ByteView) = decode_message)
      : Message(decode(bytes)), bytes_(std::move(bytes)) {}

  // The parts point into the bytes, which a move leaves where they are.
  Frame(Frame&&) = default;
  Frame& operator=(Frame&&) = default;

 private:
  Bytes bytes_;
};

constexpr uint64_t framing_bytes(uint64_t parts) {
  return Message::kHeaderBytes + parts * Message::kPartHeaderBytes;
}

inline Bytes encode_stamp(Stamp stamp) { return copy_of(bytes_of(std::span(&stamp, 1))); }

/// What all the versions of one database share.
inline uint64_t family_of(Stamp stamp) { return stamp.database.low; }

inline void expect(const Message& message, MessageKind kind, Stamp stamp,
                   std::optional<size_t> part_count) {
  const auto number = [](MessageKind of) { return std::to_string(static_cast<unsigned>(of)); };
  if (message.kind != kind) {
    throw ProtocolError("expected a message of kind " + number(kind) + ", and got kind " +
                        number(message.kind));
  }
  if (message.stamp != stamp) throw ProtocolError("a message is for another database or version");
  if (part_count && message.parts.size() != *part_count) {
    throw ProtocolError("a message has " + std::to_string(message.parts.size()) +
                        " parts; expected " + std::to_string(*part_count));
  }
}

}  // namespace client
}  // namespace discolab
