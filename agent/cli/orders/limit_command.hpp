#pragma once

#include "agent/program/flags.hpp"

namespace headroom::agent {

void add_limit_command(Flags& program);

}  // namespace headroom::agent
