// Reading and writing files so that a failure is explained and loses nothing.
#pragma once

#include <string>
#include <utility>

#include "base/bytes.h"

namespace discolab::client {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }

 private:
  int number_;
};

Bytes read_file(const std::string& path, uint64_t most_bytes);

/// The file takes the place of any other whole, or not at all, even if the power fails.
/// The caller holds the folder's lock.
void replace_file(const std::string& folder, const std::string& name, ByteView bytes);

/// For good, if there is one.
void remove_file(const std::string& folder, const std::string& name);

/// Makes the folder if need be, and holds it against other clients until the result is closed.
Descriptor lock_folder(const std::string& folder);

/// A file with no name, in $TMPDIR.
class TemporaryFile {
 public:
  TemporaryFile();

  void append(ByteView bytes);
  [[nodiscard]] Bytes read(uint64_t offset, size_t count) const;

 private:
  std::string folder_;
  Descriptor file_;
};

}  // namespace discolab::client
