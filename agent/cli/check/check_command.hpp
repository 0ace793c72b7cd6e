#pragma once

#include "agent/program/flags.hpp"

namespace headroom::agent {

void add_check_command(Flags& program);

}  // namespace headroom::agent
