#pragma once

#include <boost/json/value.hpp>

#include "policy/controller.hpp"

namespace headroom::agent {

/// Null where nodes do not sleep.
boost::json::value sleep_view(const NodeStatus& status, Time now);

/// The reply to a wake-up call.
boost::json::object wake_view(const Controller& controller, const std::vector<NodeId>& nodes,
                              Time now);

}  // namespace headroom::agent
