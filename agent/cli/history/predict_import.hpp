#pragma once

#include "agent/program/flags.hpp"

namespace headroom::agent {

void add_predict_import(Flags& predict);

}  // namespace headroom::agent
