// discolab-client. It only sequences the core's calls and moves bytes; see docs/client.md.
#include <openssl/crypto.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "client/report.h"
#include "client/text.h"
#include "crypto/aes.h"

namespace discolab::client {
namespace {

constexpr int kFailed = 1;
constexpr int kBadInput = 2;

Randomness randomness() {
  const char* seed = std::getenv("_DISCOLAB_TEST_SEED");  // NOLINT(concurrency-mt-unsafe)
  if (seed == nullptr || *seed == '\0') return Randomness();
  return Randomness(copy_of(bytes_of(std::string_view(seed))));
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::runtime_error("cannot write the result: " + system_reason());
  }
}

int run(const Options& options) {
  aes_backend();  // A wrong DISCOLAB_AES is refused before any work.
  switch (options.action) {
    case Options::Action::kHelp:
      print(usage());
      break;
    case Options::Action::kDiscover:
      print(report(discover(options, randomness()), options));
      break;
    case Options::Action::kBench:
      print(report(bench(options.threads), options));
      break;
    case Options::Action::kSelftest:
      const std::vector<Check> checks = selftest(options.threads);
      print(report(checks, options));
      if (!all_passed(checks)) throw std::runtime_error("the self-test failed");
  }
  return 0;
}

int fail(const char* reason, int status) {
  std::fprintf(stderr, "Error: %s\n", reason);
  return status;
}

}  // namespace
}  // namespace discolab::client

int main(int count, char** arguments) {
  using namespace discolab::client;
  std::signal(SIGPIPE, SIG_IGN);
  // A configuration may load modules, which a static program cannot.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  try {
    return run(parse_options(std::vector<std::string_view>(arguments + 1, arguments + count)));
  } catch (const discolab::InputError& error) {
    return fail(error.what(), kBadInput);
  } catch (const std::bad_alloc&) {
    return fail("out of memory", kFailed);
  } catch (const std::exception& error) {
    return fail(error.what(), kFailed);
  }
}
