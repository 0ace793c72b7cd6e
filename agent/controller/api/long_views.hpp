#pragma once

#include "agent/companion/companion.hpp"

namespace headroom::agent {

/// Serves `/v1/status` and `/v1/jobs`, which for a large site run to megabytes.
std::unique_ptr<Companion> make_long_views(const Household& household);

}  // namespace headroom::agent
