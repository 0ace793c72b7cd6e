#pragma once

#include <array>
#include <string_view>

#include "config/meters/meter_table.hpp"

namespace headroom::config {

/// What `headroom calibrate` prints.
inline constexpr auto thermal_keys = std::to_array<std::string_view>(
    {"watts_per_cpu_kelvin", "watts_per_air_kelvin", "watts_at_no_rise", "margin"});

bool has_thermal_keys(const Toml& table);

/// Makes a meter of a device that reads temperatures. Its source and times are read already.
void read_thermal_meter(const Toml& table, const Domain& domain, LoadedMeter& loaded);

}  // namespace headroom::config
