#pragma once

#include <boost/json/array.hpp>
#include <optional>
#include <string>
#include <vector>

#include "agent/program/flags.hpp"
#include "sim/experiments/estimators.hpp"
#include "sim/report/wording.hpp"

namespace headroom::agent {

/// What `simulate` admits jobs at, what backs that up, and whether it forecasts.
class EstimateFlags {
public:
    void declare(Flags& flags);
    /// Adds to `notes` what is then assumed.
    void apply(sim::Scenario& scenario, std::vector<std::string>& notes) const;

private:
    std::optional<sim::Estimator> estimator_;
    std::optional<Budgeting> admit_at_;
    bool unaided_ = false;
    bool meter_ = false;
    bool no_shedding_ = false;
    bool forecast_ = false;
};

sim::Grid forecasts_of(const sim::Summary& summary, const Site& site);
boost::json::array json_of_forecasts(const sim::Summary& summary, const Site& site);

}  // namespace headroom::agent
