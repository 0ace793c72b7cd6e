#pragma once

#include "agent/controller/api/scribe.hpp"

namespace headroom::agent {

class RecentLoads;
class ShedBook;

/// Of each sort: held, throttled, frozen and killed.
inline constexpr std::size_t most_jobs_listed = 20;

/// The reply to `/v1/summary`. It grows with the domains and meters, and not with nodes or jobs.
Scribe::Write copy_for_summary(const Controller& controller,
                               std::shared_ptr<const config::SiteFile> file,
                               const RecentLoads& recent, const ShedBook& shed, Time now);

}  // namespace headroom::agent
