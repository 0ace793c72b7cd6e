#pragma once

#include <boost/json/value.hpp>

#include "policy/controller.hpp"

// What the controller publishes, as the JSON of docs/api.md.

namespace headroom::agent {

boost::json::object status_view(const Controller& controller, Time now);
boost::json::object domain_view(const Controller& controller, const DomainStatus& domain, Time now);
boost::json::object meter_view(const Site& site, const MeterStatus& status);
boost::json::object alarm_view(const Alarm& alarm, Time now);
boost::json::object mark_view(const Site& site, const Mark& mark, Time now);
/// Of a preview's decisions, the steps taken on jobs and the alarms.
boost::json::array consequences_view(const std::vector<Decision>& decisions);
boost::json::object job_view(const Controller& controller, const JobStatus& job, Time now);

}  // namespace headroom::agent
