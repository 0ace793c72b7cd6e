#pragma once

#include <boost/json/value.hpp>
#include <map>

#include "policy/controller.hpp"

// What the controller publishes, as the JSON of docs/api.md.

namespace headroom::agent {

/// What ids stand for. Made from copies, it lets a view be made on another thread.
struct Layout {
    const Site& site;
    const Table<RowId, Row>& rows;

    static Layout of(const Controller& controller) {
        return {controller.site(), controller.wiring().rows};
    }
};

using JobNames = std::map<JobId, std::string>;

/// `names` has those of the jobs on nodes.
std::string status_text(Layout layout, const SiteStatus& status, const JobNames& names, Time now);
std::string jobs_text(Layout layout, const std::vector<JobStatus>& jobs, Time now);
boost::json::object domain_view(Layout layout, const DomainStatus& domain, Time now);
boost::json::object meter_view(const Site& site, const MeterStatus& status);
boost::json::object alarm_view(const Alarm& alarm, Time now);
boost::json::object mark_view(const Site& site, const Mark& mark, Time now);
/// Of a preview's decisions, the steps taken on jobs and the alarms.
boost::json::array consequences_view(const std::vector<Decision>& decisions);
boost::json::object job_view(Layout layout, const JobStatus& job, Time now);

}  // namespace headroom::agent
