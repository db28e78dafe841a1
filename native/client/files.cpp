#include "client/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "client/text.h"

namespace discolab::client {
namespace {

constexpr size_t kReadBytes = size_t{1} << 16;

[[noreturn]] void fail(const char* action, const std::string& path) {
  const std::string reason = system_reason();
  throw InputError(std::string("cannot ") + action + " " + printable(path, 4096) + ": " + reason);
}

bool write_all(const Descriptor& file, ByteView bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(file.get(), bytes.data(), bytes.size());
    if (count < 0) return false;
    bytes = bytes.subspan(count);
  }
  return true;
}

void sync_folder(const std::string& folder) {
  const Descriptor opened(open(folder.c_str(), O_RDONLY));
  if (!opened.is_open() || fsync(opened.get()) != 0) fail("write in", folder);
}

void make_folders(const std::string& folder) {
  for (size_t end = 0; end != std::string::npos;) {
    end = folder.find('/', end + 1);
    const bool is_last = folder.find_first_not_of('/', end) == std::string::npos;
    const std::string path = folder.substr(0, end);
    if (access(path.c_str(), F_OK) != 0 && mkdir(path.c_str(), is_last ? 0700 : 0777) != 0 &&
        errno != EEXIST) {
      fail("keep state in", folder);
    }
  }
}

}  // namespace

Descriptor::~Descriptor() {
  if (is_open()) close(number_);
}

Bytes read_file(const std::string& path, uint64_t most_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY));
  struct stat status{};
  if (!file.is_open() || fstat(file.get(), &status) != 0) fail("read", path);
  const auto require_within_limit = [&](uint64_t size) {
    if (size <= most_bytes) return;
    throw InputError(printable(path, 4096) + " is larger than the limit of " +
                     size_text(most_bytes));
  };
  require_within_limit(status.st_size);
  Bytes bytes;
  bytes.reserve(status.st_size + kReadBytes);
  for (;;) {
    const size_t size = bytes.size();
    bytes.resize(size + kReadBytes);
    const ssize_t count = read(file.get(), &bytes[size], kReadBytes);
    if (count < 0) fail("read", path);
    bytes.resize(size + count);
    if (count == 0) return bytes;
    require_within_limit(bytes.size());
  }
}

void replace_file(const std::string& folder, const std::string& name, ByteView bytes) {
  const std::string path = folder + "/" + name;
  const std::string partial = path + ".partial";
  unlink(partial.c_str());
  const Descriptor file(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0600));
  if (!file.is_open() || !write_all(file, bytes) || fsync(file.get()) != 0 ||
      std::rename(partial.c_str(), path.c_str()) != 0) {
    const int reason = errno;
    unlink(partial.c_str());
    errno = reason;
    fail("write", path);
  }
  sync_folder(folder);
}

void remove_file(const std::string& folder, const std::string& name) {
  const std::string path = folder + "/" + name;
  if (unlink(path.c_str()) == 0) {
    sync_folder(folder);
  } else if (errno != ENOENT) {
    fail("remove", path);
  }
}

Descriptor lock_folder(const std::string& folder) {
  make_folders(folder);
  for (;;) {
    Descriptor lock(open((folder + "/.lock").c_str(), O_RDWR | O_CREAT | O_NOFOLLOW, 0644));
    if (!lock.is_open()) fail("keep state in", folder);
    if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) fail("lock", folder);
      throw InputError(printable(folder, 4096) +
                       " is in use by another client; wait for it, or use another folder");
    }
    // Some releases of Python's filelock remove the file as they let go.
    struct stat status{};
    if (fstat(lock.get(), &status) != 0) fail("lock", folder);
    if (status.st_nlink > 0) return lock;
  }
}

TemporaryFile::TemporaryFile() {
  const char* chosen = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): nothing sets it.
  const char* usual = access("/tmp", W_OK) == 0 ? "/tmp" : "/data/local/tmp";
  folder_ = chosen != nullptr && *chosen != '\0' ? chosen : usual;
  std::string path = folder_ + "/discolab-XXXXXX";
  file_ = Descriptor(mkstemp(path.data()));
  if (!file_.is_open() || unlink(path.c_str()) != 0) fail("write a temporary file in", folder_);
}

void TemporaryFile::append(ByteView bytes) {
  if (!write_all(file_, bytes)) fail("write a temporary file in", folder_);
}

Bytes TemporaryFile::read(uint64_t offset, size_t count) const {
  Bytes bytes(count);
  if (pread(file_.get(), bytes.data(), count, static_cast<off_t>(offset)) !=
      static_cast<ssize_t>(count)) {
    fail("read a temporary file in", folder_);
  }
  return bytes;
}

}  // namespace discolab::client
