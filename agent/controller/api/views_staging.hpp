#pragma once

#include <boost/json/value.hpp>

#include "policy/site.hpp"

namespace headroom::agent {

// Both are null where nothing is staged.
boost::json::value staging_view(const Site& site, const std::optional<StagingStatus>& status);
boost::json::value stage_view(const std::optional<StageStatus>& status, Time now);

}  // namespace headroom::agent
