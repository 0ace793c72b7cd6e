#pragma once

#include <string>
#include <vector>

#include "agent/cli/simulator/simulate_series.hpp"
#include "sim/report/summary.hpp"

namespace headroom::agent {

/// The flags of `simulate` that give a site's contracts their calendar and their generation.
class ContractFlags {
public:
    void declare(Flags& flags);
    /// Adds to `notes` what the run assumes.
    void apply(const sim::Trace& trace, hal::DateOrder date_order, sim::Scenario& scenario,
               std::vector<std::string>& notes) const;

    [[nodiscard]] std::vector<std::filesystem::path> files() const { return generation_.files(); }

private:
    [[nodiscard]] UnixTime start_of(const sim::Trace& trace, const TimeZone& zone) const;

    std::string start_;
    SeriesFlags generation_{"--generation"};
};

}  // namespace headroom::agent
