#pragma once

#include <vector>

#include "config/site_file.hpp"

namespace headroom::config {

/// Adds every meter of the `[[domain]]` tables to a site that has those domains: first those that
/// measure load, then those that measure generation, each in the order written.
void read_meters(const std::vector<Toml>& domain_tables, SiteFile& loaded);

}  // namespace headroom::config
