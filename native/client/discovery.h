// A whole discovery: the contacts, the hello, the set-up and each round.
#pragma once

#include <string>
#include <vector>

#include "client/contacts.h"
#include "client/ledger.h"
#include "client/options.h"
#include "client/parameters.h"
#include "client/randomness.h"

namespace discolab::client {

struct Discovery {
  std::vector<Contact> matches;  // In the last round.
  std::vector<Contact> undetermined;
  std::vector<Skipped> skipped;
  uint64_t contact_count = 0;
  std::vector<Cost> costs;
  std::vector<std::string> shortcuts;
  Parameters parameters;
  uint64_t client_state_bytes = 0;
};

Discovery discover(const Options& options, Randomness random);

}  // namespace discolab::client
