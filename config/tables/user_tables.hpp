#pragma once

#include "config/toml.hpp"
#include "policy/site.hpp"

namespace headroom::config {

/// Users and classes share one scale.
inline constexpr int highest_priority = 1'000'000;

/// Sets a site's rights from its `[users]` table, and the `[[users.except]]` tables in it.
void read_users(const Toml& table, Site& site);

}  // namespace headroom::config
