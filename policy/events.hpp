#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "policy/learning/run_records.hpp"
#include "policy/messages.hpp"
#include "policy/reading.hpp"
#include "policy/reports/status.hpp"
#include "policy/scheduler_messages.hpp"

// Everything that can happen to the controller. Events are plain data, so they can be recorded.

namespace headroom {

/// A node's link is up from its `Hello` on.
struct FromNode {
    NodeId node{};
    ToController message;
};

struct NodeLost {
    NodeId node{};
};

struct MeterRead {
    MeterId meter{};
    Reading reading;
    /// When the meter was asked. Its age counts from then.
    Time at;
    /// The source reports every change and failure, so this stays fresh until it does.
    /// Simulated meters set it, which makes idle virtual time free.
    bool standing = false;
};

/// A poll gave nothing usable. The last good reading serves until it is stale.
struct MeterFailed {
    MeterId meter{};
    std::string why;
    /// It answered, with something that cannot be true. It is then unknown at once, and its next
    /// readings are doubted too.
    bool implausible = false;
};

/// Tightens a domain's limit, or with neither value returns it to the site file's.
/// Each replaces the one before. Values are taken as they are, with no derating.
struct SetLimit {
    DomainId domain{};
    std::optional<Power> power;
    std::optional<Current> current;
    Time until = never;
};

/// What a controller must tell its successor, since neither nodes nor meters may be there to.
/// Without it, a restart would add headroom. It comes before any other event.
struct Handover {
    /// The successor's. The driver chooses it, higher than any before, and stores it first.
    std::uint64_t epoch = 0;
    /// False if the figures may have risen since they were stored, as after a crash.
    bool exact = true;
    /// Load beyond the books that a metered row last showed.
    std::vector<std::pair<RowId, Power>> foreign_loads;
    /// What a node's jobs were charged. It stands until the node is heard.
    std::vector<std::pair<NodeId, Power>> node_charges;
    /// The most that each node which has had a fallback may hold.
    std::vector<std::pair<NodeId, Power>> node_fallbacks;
    std::vector<DomainId> dead_feeds;

    bool operator==(const Handover&) const = default;
};

/// Raises one of the driver's alarms, or with no text clears it.
struct Trouble {
    AlarmKind kind{};
    std::string subject;
    std::string text;
};

/// The driver is about to stop on purpose.
struct Stopping {};

/// A bare `Submit` or `Claim` comes from an owner that is not a node.
using Event = std::variant<FromNode, NodeLost, Submit, MeterRead, MeterFailed, SetLimit, Handover,
                           Mark, Trouble, Stopping, Listed, AllListed, PastRuns, RunMeasured,
                           KeepTallies, ClockSet, WindowAccount, SleepEvent, Claim>;

}  // namespace headroom
