#pragma once

#include <string>

#include "agent/controller/order_store.hpp"

namespace headroom::agent {

/// A mark that is forgotten must not hide a node or a meter for good.
inline constexpr Duration usual_mark_span = std::chrono::hours{2};

/// Fills in an order from a request's JSON. `blank` has only its subject, and would clear it.
Result<Order> read_order(const Order& blank, const std::string& body, Time now);

}  // namespace headroom::agent
