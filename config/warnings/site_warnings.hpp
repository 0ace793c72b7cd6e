#pragma once

#include <string>
#include <vector>

#include "config/capacity.hpp"

namespace headroom::config {

/// What is allowed in a site, but unlikely to be what its operator wants. One sentence each.
std::vector<std::string> site_warnings(const Site& site, const Wiring& wiring,
                                       const Table<DomainId, Capacity>& capacities);

}  // namespace headroom::config
