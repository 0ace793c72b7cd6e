#pragma once

#include "agent/program/flags.hpp"

namespace headroom::agent {

void add_prediction_experiment(Flags& experiments);

}  // namespace headroom::agent
