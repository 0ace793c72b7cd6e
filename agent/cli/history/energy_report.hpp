#pragma once

#include <boost/json/object.hpp>
#include <vector>

#include "policy/learning/prediction.hpp"

namespace headroom::agent {

enum class EnergyBy : std::uint8_t { job, user };

/// "2025-01-31T23:59:00Z", of a time from 1970.
std::string utc_text(Time time);

/// Jobs' energy, and its sums by user.
struct EnergyReport {
    struct Row {
        FinishedRun run;
        /// False if there was neither a measurement nor a nameplate.
        bool known = true;
    };

    std::vector<Row> rows;
    /// Whether times count from 1970.
    bool dated = true;
    bool above_idle = true;
    std::vector<std::string> notes;

    void add(const FinishedRun& run, bool known) { rows.push_back({run, known}); }

    [[nodiscard]] boost::json::object json() const;
    [[nodiscard]] std::string csv(EnergyBy by) const;
    /// Both, unless one is chosen.
    [[nodiscard]] std::string tables(std::optional<EnergyBy> by) const;
};

}  // namespace headroom::agent
