#pragma once

#include "agent/program/flags.hpp"

namespace headroom::agent {

void add_energy_command(Flags& program);

}  // namespace headroom::agent
