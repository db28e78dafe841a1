// The tables of a database's current version, as the offline server lists them.
#pragma once

#include <vector>

#include "client/frame.h"

namespace discolab::client {

struct Listing {
  Stamp stamp;  // Of the version that last changed the table. It is also the table's address.
  uint64_t rows = 0;
  bool is_list = false;
};

struct Catalogue {
  static constexpr size_t kListingBytes = 25;
  static constexpr size_t kMaxTables = size_t{1} << 14;

  std::vector<Listing> tables;   // The main filter, and then the layers from the oldest on.
  std::vector<Bytes> edit_logs;  // From the client's version to the main filter's, or none.
};

/// From an update under the current stamp. The main filter must have `buckets` rows.
Catalogue decode_catalogue(const Message& update, uint64_t buckets);

}  // namespace discolab::client
