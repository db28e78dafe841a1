// The compact form of a filter's changes: for each changed slot, its place and old ^ new.
//
// Places are sorted, and their gaps are Rice codes. docs/formats.md has the layout.
#pragma once

#include <span>

#include "cuckoo/filter.h"

namespace discolab {

/// Writes to one slot merge, and those that cancel are left out.
Bytes encode_edit_log(const FilterShape& shape, std::span<const int64_t> buckets, Rows deltas);

/// One edit for each changed slot, in the order of the buckets.
EditLog decode_edit_log(const FilterShape& shape, ByteView log);

}  // namespace discolab
