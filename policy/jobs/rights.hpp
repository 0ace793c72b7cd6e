#pragma once

#include <optional>
#include <string>

#include "policy/request.hpp"
#include "policy/site.hpp"

namespace headroom {

/// Says what a request from a node claims that the site does not allow its user.
std::optional<std::string> overreach(const Site& site, const JobRequest& request, NodeId node);

}  // namespace headroom
