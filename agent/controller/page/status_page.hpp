#pragma once

#include "agent/companion/companion.hpp"

namespace headroom::agent {

/// Serves the status page, and what it and `headroom status --watch` read: `/v1/summary` and each
/// domain's recent load. What it remembers outlasts a reload, but not a restart.
std::unique_ptr<Companion> make_status_page(const Household& household);

}  // namespace headroom::agent
