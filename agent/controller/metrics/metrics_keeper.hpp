#pragma once

#include "agent/companion/companion.hpp"

namespace headroom::agent {

class Counters;

/// Serves `GET /metrics`, as docs/monitoring.md describes it.
std::unique_ptr<Companion> make_metrics_keeper(const Household& household,
                                               const Counters& counters);

}  // namespace headroom::agent
