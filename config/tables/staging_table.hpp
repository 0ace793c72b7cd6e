#pragma once

#include "config/toml.hpp"
#include "policy/site.hpp"

namespace headroom::config {

/// Reads a site file's `[staging]` table, for a site that has its nodes.
StagingSettings read_staging(const Toml& table, const Site& site);

}  // namespace headroom::config
