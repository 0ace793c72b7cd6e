#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/books/wiring.hpp"
#include "policy/reports/status.hpp"

// What one reading of each meter means for the site that it is in.

namespace headroom::agent {

using Readings = Table<MeterId, std::optional<Reading>>;

/// What a controller would make of each meter, if it read so while every node was on.
std::vector<MeterStatus> controller_verdicts(const Site& site, const Readings& readings);

/// A sentence for each domain or phase whose trusted meters show far less than its idle load.
std::vector<std::string> far_below_idle(const Site& site, const std::vector<MeterStatus>& meters);

}  // namespace headroom::agent
