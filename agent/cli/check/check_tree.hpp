#pragma once

#include <boost/json/array.hpp>
#include <string>

#include "config/capacity.hpp"

namespace headroom::agent {

// A site's domains with their capacities, each parent before its children.
std::string tree_text(const Site& site, const Wiring& wiring,
                      const Table<DomainId, config::Capacity>& capacities);
boost::json::array tree_json(const Site& site, const Table<DomainId, config::Capacity>& capacities);

}  // namespace headroom::agent
