#pragma once

#include "policy/units.hpp"

namespace headroom {

/// Below this, a meter's power is at odds with its current: servers make 0.9 or better. A meter on
/// a delta supply may give volts from line to line, which overstates volt-amperes by 73%.
constexpr Share least_server_power_factor(Voltage measured) {
    const bool line_to_line =
        measured > volts(350) || (measured > volts(190) && measured < volts(215));
    return line_to_line ? Share::of(1, 2) : Share::of(3, 4);
}

}  // namespace headroom
