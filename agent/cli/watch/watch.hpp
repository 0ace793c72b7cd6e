#pragma once

#include "agent/cli/api_client.hpp"
#include "policy/units.hpp"

namespace headroom::agent::watch {

/// `headroom status --watch`. It ends the program, with status 0, when it is told to stop.
[[noreturn]] void watch_status(const ApiFlags& flags, Duration every);

}  // namespace headroom::agent::watch
