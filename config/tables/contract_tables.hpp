#pragma once

#include <optional>

#include "config/toml.hpp"
#include "policy/site.hpp"

namespace headroom::config {

inline constexpr std::size_t max_periods = 64;
inline constexpr std::size_t max_dates_in_period = 400;

/// What a `[[domain.also]]` table says of windows and periods, if it is a contract at all. Its
/// generators are left for when meters are read.
std::optional<Contract> read_contract(const Toml& also);

/// The file's `time_zone`, without which no limit may have periods.
TimeZone read_time_zone(const Toml& file);

}  // namespace headroom::config
