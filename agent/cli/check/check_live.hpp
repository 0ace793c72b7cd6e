#pragma once

#include <string>
#include <vector>

#include "hal/meters/source.hpp"
#include "policy/site.hpp"

namespace headroom::agent {

struct LiveCheck {
    /// One line for each meter, with what it read. Ready to print.
    std::string table;
    /// Meters that gave no trusted reading, each with the likely cause.
    std::vector<std::string> errors;
    /// Doubtful readings, and domains that read less than their children or their idle load.
    std::vector<std::string> warnings;
};

/// Probes every meter of a site once.
LiveCheck check_live(const Site& site, const Table<MeterId, hal::MeterSource>& sources);

}  // namespace headroom::agent
