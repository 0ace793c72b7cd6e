#pragma once

#include "agent/program/flags.hpp"

namespace headroom::agent {

void add_probe_command(Flags& flags);

}  // namespace headroom::agent
