#pragma once

#include "agent/program/flags.hpp"

namespace headroom::agent {

void add_fault_test_command(Flags& program);

}  // namespace headroom::agent
