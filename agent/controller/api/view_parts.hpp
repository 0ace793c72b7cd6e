#pragma once

#include <boost/json/value.hpp>

#include "agent/program/json_list.hpp"
#include "policy/site.hpp"

namespace headroom::agent {

template <typename Unit>
boost::json::value or_null(const std::optional<Milli<Unit>>& quantity) {
    return quantity ? boost::json::value(quantity->real()) : boost::json::value();
}

/// Null for what has no end.
inline boost::json::value seconds_until(std::optional<Time> end, Time now) {
    return end.value_or(never) == never ? boost::json::value()
                                        : boost::json::value(in_seconds(*end - now));
}

inline boost::json::array node_names(const Site& site, const std::vector<NodeId>& nodes) {
    return list_of(nodes, [&](NodeId node) { return site.nodes[node].name; });
}

}  // namespace headroom::agent
