#pragma once

#include "agent/companion/companion.hpp"

namespace headroom::agent {

/// Remembers which nodes sleep, runs the site's commands to switch and check them, and takes
/// operators' wake-up calls. Throws if what the last controller stored cannot be read.
std::unique_ptr<Companion> make_sleep_keeper(const Household& household);

}  // namespace headroom::agent
