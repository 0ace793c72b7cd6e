#pragma once

#include <vector>

#include "config/toml.hpp"
#include "hal/meters/profile.hpp"

// The tables of a profile that each describe a quantity, such as `[power]`.

namespace headroom::config {

/// The points of every such table under `parent`. Addresses go up to `last_address`.
std::vector<hal::RegisterPoint> read_register_points(const Toml& parent,
                                                     const hal::RegisterMap& map,
                                                     hal::WordOrder word_order, int last_address);

std::vector<hal::SnmpPoint> read_snmp_points(const Toml& parent, std::size_t branches);

}  // namespace headroom::config
