#pragma once

#include <string>

#include "policy/controller.hpp"

namespace headroom::agent {

/// A decision as the log has it, after the time and the level.
std::string decision_fields(const Controller& controller, const Decision& decision);

}  // namespace headroom::agent
