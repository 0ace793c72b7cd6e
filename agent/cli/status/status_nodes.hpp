#pragma once

#include <boost/json/array.hpp>
#include <string>

namespace headroom::agent {

/// A count of nodes and GPUs and the range of their fallbacks, after a table of them if `each`.
std::string nodes_in_words(const boost::json::array& nodes, bool each);

}  // namespace headroom::agent
