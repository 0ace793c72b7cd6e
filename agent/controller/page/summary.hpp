#pragma once

#include <boost/json/value.hpp>

#include "policy/controller.hpp"

namespace headroom::agent {

class RecentLoads;
class ShedBook;

/// Of each sort: held, throttled, frozen and killed.
inline constexpr std::size_t most_jobs_listed = 20;

/// The reply to `/v1/summary`. It grows with the domains and meters, and not with nodes or jobs.
boost::json::object summary_view(const Controller& controller, const RecentLoads& recent,
                                 const ShedBook& shed, Time now);

}  // namespace headroom::agent
