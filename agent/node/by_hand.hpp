#pragma once

#include "agent/program/flags.hpp"

namespace headroom::agent {

/// `headroom-node release` and `headroom-node forget-epoch`.
void add_by_hand_commands(Flags& program);

}  // namespace headroom::agent
