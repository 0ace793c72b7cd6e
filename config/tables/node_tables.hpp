#pragma once

#include "config/toml.hpp"
#include "policy/site.hpp"

namespace headroom::config {

inline constexpr std::size_t max_nodes = 100'000;
inline constexpr std::size_t max_feeds = 8;
inline constexpr std::size_t max_supplies = 16;

/// Adds a site file's `[[node_type]]` and `[[nodes]]` tables to a site that has its domains.
void read_nodes(const Toml& file, Site& site);

}  // namespace headroom::config
