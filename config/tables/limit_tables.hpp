#pragma once

#include "config/toml.hpp"
#include "policy/site.hpp"

namespace headroom::config {

inline constexpr std::size_t max_further_limits = 8;

/// Whether a limit is written in amps. Otherwise it should be a power.
bool is_a_current(const Toml& limit);

/// Sets a domain's own limit and its terms from its table, and its further limits from the
/// `[[domain.also]]` tables in it.
void read_limits(const Toml& table, Domain& domain);

}  // namespace headroom::config
