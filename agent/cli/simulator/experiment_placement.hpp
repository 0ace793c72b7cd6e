#pragma once

#include "agent/program/flags.hpp"

namespace headroom::agent {

void add_placement_experiment(Flags& experiments);

}  // namespace headroom::agent
