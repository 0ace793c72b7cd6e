#pragma once

#include "agent/companion/companion.hpp"

namespace headroom::agent {

/// Gathers the evidence for `headroom shadow-report`, stores it, and serves it.
std::unique_ptr<Companion> make_shadow_keeper(const Household& household);

}  // namespace headroom::agent
