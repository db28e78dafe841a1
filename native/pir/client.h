// A PIR scheme's client of one partition, as in discolab/pir/interface.py.
#pragma once

#include "base/bytes.h"
#include "base/job.h"
#include "base/rows.h"
#include "crypto/block.h"

namespace discolab {

class PirClient {
 public:
  /// Stands in a list of rows where only a dummy is wanted.
  static constexpr int64_t kDummy = -1;

  struct Requests {
    Bytes offline;
    Bytes online;
  };

  struct Records {
    Bytes rows;
    Bytes found;  // 0 for a row that could not be fetched.
  };

  virtual ~PirClient() = default;

  /// `seed` is secret and new for each call. The hints change at once: save before the requests
  /// leave.
  virtual Requests request(std::span<const int64_t> rows, Block seed, Job& job) = 0;

  /// The rows of the last `request`.
  virtual Records reconstruct(ByteView offline_answers, ByteView online_answers) = 0;

  /// Follows a table in which rows[i] was XORed with deltas[i]. All or nothing.
  virtual void apply_edits(std::span<const int64_t> rows, Rows deltas, Job& job) = 0;

  /// Optional work before a discovery that trades memory for speed.
  virtual void refresh_index(Job& /*job*/) {}

  /// Whether new hints should come before a request for so many rows.
  [[nodiscard]] virtual bool is_spent(uint64_t /*lookups*/) const { return false; }

  /// An unanswered batch included.
  [[nodiscard]] virtual Bytes save() const = 0;
  [[nodiscard]] virtual size_t memory_bytes() const = 0;
};

}  // namespace discolab
