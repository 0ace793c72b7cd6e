#pragma once

#include "agent/program/flags.hpp"

namespace headroom::agent {

/// The commands that a build without the simulator lacks.
void add_simulator_commands(Flags& program);

}  // namespace headroom::agent
