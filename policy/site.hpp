#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/contracts/contract.hpp"
#include "policy/ids.hpp"
#include "policy/learning/prediction.hpp"
#include "policy/owner.hpp"
#include "policy/settings.hpp"
#include "policy/sleep/sleep_terms.hpp"
#include "policy/staging/staging_terms.hpp"
#include "policy/units.hpp"

namespace headroom {

inline constexpr int max_gpus_per_node = 32;
inline constexpr std::size_t max_phases = 3;

/// A multiple of the speed at which jobs' lengths are stated.
using Speed = Milli<struct Multiple>;
inline constexpr Speed unit_speed{1000};
inline constexpr Speed max_speed = unit_speed * 1000;

struct NodeType {
    std::string name;
    int gpus = 0;
    int threads = 0;
    std::int64_t memory_mib = 0;
    /// Drawn whenever the node is on. The rest are on top of it.
    Power idle_power;
    Power gpu_power;
    Power thread_power;
    /// What each GPU of a frozen job keeps drawing.
    Power frozen_gpu_power;
    /// As jobs ask for it. Empty if the site does not say.
    std::string gpu_model;
    Speed speed = unit_speed;
    /// The keys of its table whose figures are guesses. Only for display.
    std::vector<std::string> assumed;

    [[nodiscard]] Power nameplate() const {
        return idle_power + (gpu_power * gpus) + (thread_power * threads);
    }
};

/// The lines that a load is wired to, one bit each from L1: one for line to neutral, two for line
/// to line. With none, it is spread evenly.
using Lines = std::uint8_t;

struct PowerSupply {
    DomainId feed{};
    Lines lines = 0;
};

struct Node {
    std::string name;
    NodeTypeId type{};
    /// One or more different domains.
    std::vector<DomainId> feeds;
    /// Those that are alive share the node's load equally. Each feed has at least one. If none are
    /// listed, each feed has one that is spread over its phases.
    std::vector<PowerSupply> supplies;
    /// A limit on this node alone.
    std::optional<Power> limit;
};

/// What the controller must know of a meter. How to reach it is `hal`'s business.
struct Meter {
    std::string name;
    DomainId domain{};
    Duration poll = std::chrono::milliseconds{250};
    /// How often the device updates its registers, and the span that it averages over.
    Duration refresh = std::chrono::seconds{1};
    Duration averaging{};
    /// With no good reply for this long, the meter is unknown.
    Duration stale_after = std::chrono::seconds{3};
    /// Without power, the domain's total is its current at nominal voltage. Without current,
    /// its phases are taken as balanced.
    bool reads_power = true;
    bool reads_current = true;
    /// Set if it measures generation, of which at most this counts. It is then among a contract's
    /// `generators`, and not its domain's `meters`.
    std::optional<Power> generates;
    /// Set if its readings are estimates from temperatures. It is added to each.
    std::optional<Power> margin;

    /// How long a change in load can take to show in full.
    [[nodiscard]] Duration lag() const { return refresh + averaging; }
};

/// IEC 60898-1 lets a breaker trip after 1 s at 2.55 times its rating. This is the same excess heat
/// at twice the rating.
inline constexpr Duration usual_response = std::chrono::milliseconds{1800};

/// A limit on a domain beside its own, with its own terms. It has a power or a current.
struct FurtherLimit {
    std::string name;
    std::optional<Power> power;
    /// Only on a domain that has a `current_limit`.
    std::optional<Current> current;
    Share derate;
    Harshest harshest = Harshest::freeze;
    Duration response = usual_response;
    /// Only with a power alone.
    std::optional<Contract> contract;
};

struct Domain {
    std::string name;
    std::optional<DomainId> parent;
    /// Ratings, before derating. The current is on each phase and needs a voltage.
    std::optional<Power> power_limit;
    std::optional<Current> current_limit;
    /// Across each phase's load.
    std::optional<Voltage> voltage;
    int phases = 1;
    /// For a single phase: where it hangs on its parent.
    Lines lines = 0;
    Share derate;
    /// Declared load here that is not a node. It counts in every domain above, too.
    Power other_load;
    Harshest harshest = Harshest::freeze;
    /// How soon a load of twice the rating must have fallen. See `response_deadline`.
    Duration response = usual_response;
    std::vector<FurtherLimit> further_limits;
    /// Their readings are summed.
    std::vector<MeterId> meters;
    /// Counts only in a mixed site: ask `Site::mode_of`.
    Mode mode = Mode::enforce;
};

/// Watts of a domain that are kept from all new jobs but those that name them. Jobs that they
/// cover are shed last.
struct Guarantee {
    std::string name;
    DomainId domain{};
    Power power;
};

struct Site {
    /// That of all its domains, or `mixed`.
    Mode mode = Mode::enforce;
    QueueSettings queue;
    ControlSettings control;
    StepSettings steps;
    /// Of every user who is not named below.
    Rights rights;
    std::map<std::string, Rights> rights_by_user;
    Table<NodeTypeId, NodeType> node_types;
    Table<DomainId, Domain> domains;
    Table<NodeId, Node> nodes;
    Table<MeterId, Meter> meters;
    /// Without it, jobs are taken to draw their nameplate, or what they state.
    std::optional<PredictionSettings> prediction;
    TimeZone zone;
    /// Those whose jobs it holds to its limits.
    std::vector<Owner> schedulers;
    std::vector<Guarantee> guarantees;
    /// Without it, no node is ever turned off or on.
    std::optional<SleepSettings> sleep;
    StagingSettings staging;

    [[nodiscard]] const NodeType& type_of(NodeId node) const {
        return node_types[nodes[node].type];
    }

    [[nodiscard]] Mode mode_of(DomainId domain) const {
        return mode == Mode::mixed ? domains[domain].mode : mode;
    }
    /// A node is in shadow only if every domain above it is.
    [[nodiscard]] Mode mode_of(NodeId node) const {
        return mode == Mode::mixed ? mode_of({&node, 1}) : mode;
    }
    /// With none, as for a job that may go anywhere, a mixed site enforces.
    [[nodiscard]] Mode mode_of(std::span<const NodeId> some) const;
};

/// Whether nodes are in shadow while others are not. Their jobs are then booked as they run.
inline bool is_left_alone(const Site& site, std::span<const NodeId> nodes) {
    return site.mode == Mode::mixed && site.mode_of(nodes) == Mode::shadow;
}

template <typename Id, typename Named>
std::optional<Id> find_by_name(const Table<Id, Named>& table, std::string_view name) {
    for (const Id id : table.ids()) {
        if (table[id].name == name) {
            return id;
        }
    }
    return std::nullopt;
}

}  // namespace headroom
