#pragma once

#include <boost/json/value.hpp>

#include "agent/cli/watch/frame.hpp"

namespace headroom::agent::watch {

/// Every limit with its bar, and each domain's last five minutes and forecast. `summary` is that of
/// `/v1/summary`, with `forecast` added.
Section tree_section(const boost::json::value& summary, std::size_t columns);

}  // namespace headroom::agent::watch
