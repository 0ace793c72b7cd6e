#pragma once

#include "agent/program/flags.hpp"

namespace headroom::agent {

void add_generate_command(Flags& program);

}  // namespace headroom::agent
