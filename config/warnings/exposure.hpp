#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/books/wiring.hpp"

namespace headroom::config {

/// The worst that can credibly happen to one of a domain's limits, and how soon it is answered.
/// A limit in amps is judged by the phase that fares worst. Loads include declared other load.
struct Exposure {
    RowId row{};
    /// Its nodes at nameplate, or the loss of a feed that it rides through, whichever is more.
    Power worst_load;
    bool from_feed_loss = false;
    /// How long it may carry that. Absent if that is within its rating.
    std::optional<Duration> deadline;
    /// From a change of load until a freeze has lowered it. Absent with no meter.
    std::optional<Duration> reaction;

    /// Whether it would carry more if one of its nodes' feeds were lost, and whether budgets leave
    /// that to shedding.
    bool inherits_load = false;
    bool rides_through = false;
    /// With the worst feed lost: idle, and with every GPU busy under the lowest fallback.
    Power idle_load;
    Power unasked_load;
    /// At nameplate, with every feed alive, on its emptiest and fullest phases.
    Power least_phase;
    Power most_phase;
};

/// For each limit in watts and each in amps, in the order of their rows.
std::vector<Exposure> exposures_of(const Site& site, const Wiring& wiring);

/// "rack1" or "rack1 (contract)", without the phase.
std::string limit_name(const Site& site, Row row);

}  // namespace headroom::config
