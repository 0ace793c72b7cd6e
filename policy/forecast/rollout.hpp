#pragma once

#include <cstddef>

#include "policy/books/wiring.hpp"
#include "policy/forecast/outlook.hpp"

namespace headroom {

/// Plays one of an outlook's futures roughly: jobs end, and waiting jobs start in order wherever
/// there is room and, if `held_to_limits`, power. Nothing new is submitted.
/// Returns how each domain's power has changed by each horizon.
Table<DomainId, ByHorizon<Power>> roll_out(const Outlook& outlook, const Wiring& wiring,
                                           std::size_t future, bool held_to_limits);

}  // namespace headroom
