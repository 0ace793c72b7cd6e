#pragma once

#include "agent/shadow/report/circuits.hpp"

namespace headroom::agent::shadow {

enum class Finding : std::uint8_t {
    agrees,
    elsewhere,
    moves_with_others,
    unclear,
    too_few_changes,
    no_gpu_readings,
    no_meter,
};
inline constexpr auto finding_names =
    std::to_array<std::string_view>({"agrees", "elsewhere", "moves_with_others", "unclear",
                                     "too_few_changes", "no_gpu_readings", "no_meter"});

/// What one channel should show of a node, and does.
struct Showing {
    std::size_t channel = 0;
    double expected = 0;
    Slope seen;
};

struct NodeCheck {
    Finding finding = Finding::unclear;
    int changes = 0;
    Plugs declared;
    /// For a node that is elsewhere, if one place accounts for what the meters show.
    std::optional<Plugs> seems;
    std::vector<std::size_t> moves_with;
    /// The channels that should show it, or that clearly do.
    std::vector<Showing> showings;
};

struct WiringCheck {
    std::vector<NodeCheck> nodes;
    /// By domain: how much its meters show of the changes that the site file puts on it.
    std::vector<std::optional<Slope>> gains;
};

/// A meter that shows under this part of what it should, by so many errors, surely does not show
/// it.
inline constexpr double least_part_shown = 0.6;
inline constexpr double sure_errors = 5;

WiringCheck check_wiring(const Evidence& evidence, const Circuits& circuits);

}  // namespace headroom::agent::shadow
