#pragma once

#include <vector>

#include "config/toml.hpp"
#include "policy/site.hpp"

namespace headroom::config {

inline constexpr std::size_t max_domains = 20'000;
inline constexpr std::size_t max_domain_depth = 32;

/// The `[[domain]]` tables as a forest, in the order written, without their meters.
Table<DomainId, Domain> read_domains(const std::vector<Toml>& tables);

/// Gives each domain its own mode or its parent's, or at the top the site's. The site's then
/// becomes that of all of them, or `mixed`.
void read_modes(const std::vector<Toml>& tables, Site& site);

}  // namespace headroom::config
