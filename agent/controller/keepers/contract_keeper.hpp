#pragma once

#include <memory>

#include "agent/companion/companion.hpp"

namespace headroom::agent {

/// Tells the core how the calendar stands, and carries its billing windows to the next core:
/// in memory across a reload, and in the state folder across a restart.
std::unique_ptr<Companion> make_contract_keeper(const Household& household);

}  // namespace headroom::agent
