// The built-in OPRFs, by name.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

namespace discolab {

class PreparedOprf;

namespace client {

std::vector<std::string_view> oprf_names();

/// Null for `dh` and `none`, which have no base phase.
std::unique_ptr<PreparedOprf> prepared_oprf(std::string_view name);

}  // namespace client
}  // namespace discolab
