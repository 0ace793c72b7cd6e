#pragma once

#include <boost/json/value.hpp>

#include "agent/cli/watch/frame.hpp"

namespace headroom::agent::watch {

/// `summary` is that of `/v1/summary`, with `forecast` added. `time` is when it came.
Frame summary_frame(const boost::json::value& summary, const std::string& time,
                    std::size_t columns);

}  // namespace headroom::agent::watch
