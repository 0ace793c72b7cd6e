#pragma once

#include <boost/json/value.hpp>

#include "agent/program/flags.hpp"
#include "sim/report/summary.hpp"

namespace headroom::agent {

/// `simulate --sleep`, and the flags that change a site's `[sleep]` settings or the usual ones.
class SleepFlags {
public:
    void declare(Flags& flags);

    [[nodiscard]] bool asked_for() const { return sleep_; }
    void apply(Site& site) const;

private:
    bool sleep_ = false;
    bool no_sleep_ = false;
    std::optional<Duration> idle_after_;
    std::optional<Duration> boot_time_;
    std::optional<Power> boot_power_;
    std::optional<int> cycles_per_day_;
    std::optional<int> boots_at_once_;
    std::optional<int> spare_nodes_;
};

/// Null unless the run's nodes could sleep.
boost::json::value sleep_json_of(const sim::Summary& summary);

}  // namespace headroom::agent
