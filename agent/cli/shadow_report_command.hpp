#pragma once

#include "agent/program/flags.hpp"

namespace headroom::agent {

void add_shadow_report_command(Flags& program);

}  // namespace headroom::agent
