#include "client/catalogue.h"

#include "cuckoo/filter.h"
#include "wire/codec.h"

namespace discolab::client {

Catalogue decode_catalogue(const Message& update, uint64_t buckets) {
  const ByteView list = update.parts.empty() ? ByteView() : update.parts[0];
  Reader reader("an update's list of tables", list);
  reader.take(1);  // Whether it knows the remembered contacts, of which this client has none.
  const size_t count = list.size() / Catalogue::kListingBytes;
  if (count == 0 || count > Catalogue::kMaxTables) reader.fail("is empty, or too long");

  Catalogue catalogue;
  std::vector<Listing>& tables = catalogue.tables;
  while (tables.size() < count) {
    Listing table;
    table.stamp.database = {family_of(update.stamp), reader.read<uint64_t>()};
    table.stamp.version = reader.read<uint64_t>();
    table.rows = reader.read<uint64_t>();
    table.is_list = reader.read<uint8_t>() != 0;
    if (table.rows > FilterShape::kMaxBuckets ||
        (!table.is_list && !std::has_single_bit(table.rows))) {
      reader.fail("has one of " + std::to_string(table.rows) + " rows");
    }
    if (!tables.empty() && tables.back().stamp.version >= table.stamp.version) {
      reader.fail("is out of order");
    }
    tables.push_back(table);
  }
  reader.expect_end();
  if (tables[0].is_list || tables[0].rows != buckets || tables.back().stamp != update.stamp) {
    reader.fail("does not lead from the main filter to the current version");
  }
  for (const ByteView log : std::span(update.parts).subspan(1)) {
    catalogue.edit_logs.push_back(copy_of(log));
  }
  return catalogue;
}

}  // namespace discolab::client
