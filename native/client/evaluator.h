// The OPRF between the client and the offline server, with its base phase if it has one.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "client/session.h"
#include "crypto/block.h"

namespace discolab::client {

class Evaluator {
 public:
  virtual ~Evaluator() = default;

  /// The numbers' items, in batches that are padded to the capacity.
  virtual std::vector<Block> evaluate(std::span<const uint64_t> numbers) = 0;
};

std::unique_ptr<Evaluator> make_evaluator(Context& context);

}  // namespace discolab::client
