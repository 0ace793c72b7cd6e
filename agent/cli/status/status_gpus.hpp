#pragma once

#include <boost/json/array.hpp>
#include <string>

namespace headroom::agent {

/// The GPUs that are limited, unknown or used by a stranger, or else `all`. Neighbours that would
/// read the same share a row. It follows a blank line, and is empty if it has no rows.
std::string gpu_table(const boost::json::array& nodes, bool all);

}  // namespace headroom::agent
