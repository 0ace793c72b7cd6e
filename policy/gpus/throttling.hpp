#pragma once

#include <optional>
#include <set>
#include <vector>

#include "policy/gpus/intruders.hpp"
#include "policy/gpus/limit_range.hpp"
#include "policy/jobs/lifecycle.hpp"

namespace headroom {

class Listings;

/// Keeps each job's charge true to its GPUs: to what they are seen to draw, and to the power limit
/// that they are known to enforce. Shedding and admission choose the limits; this asks the nodes
/// for them, and times them out.
class Throttling {
public:
    Throttling(Ledger& ledger, CardBook& cards, const Roster& roster, const Listings& listings,
               Intruders& intruders, Charging& charging, Lifecycle& lifecycle, Alarms& alarms);

    /// Tells the ledger whether, and how far, a node's GPUs can be limited.
    void note_range(NodeId node);
    /// Takes over the limits that a node holds as it connects.
    void adopt_limits(const Moment& moment, NodeId node);
    /// Acts on all that has changed on nodes. Returns when to run again.
    Time run(const Moment& moment) {
        return cards_.any_touched() || moment.now >= next_deadline_ ? catch_up(moment)
                                                                    : next_deadline_;
    }

    /// Absent unless the job can be throttled now. It must hold a grant.
    [[nodiscard]] std::optional<LimitRange> range_of(Time now, const Job& job) const;
    /// The highest limit that would hold back any of its GPUs.
    [[nodiscard]] Power ceiling_of(const Job& job) const;
    /// What a part would be charged under a limit.
    [[nodiscard]] Power draw_under(const Job& job, std::size_t part, Power limit) const;
    void set_limit(const Moment& moment, Job& job, std::optional<Power> limit);

    /// The jobs and intruders that have a limit, most important first.
    [[nodiscard]] std::vector<Job*> limited_jobs() const;
    [[nodiscard]] bool any_limited() const { return !limited_nodes_.empty(); }

private:
    Time catch_up(const Moment& moment);
    [[nodiscard]] GpuSet in_use_by(const Job& job, std::size_t part) const;
    void locate_tenants(NodeId node);
    void refresh(const Moment& moment, NodeId node);
    void ask(const Moment& moment, NodeId node);
    void observe(const Moment& moment, Job& job, std::size_t part);
    void refigure(const Moment& moment, Job& job, std::size_t part, bool happens_now);
    void watch_limit(const Moment& moment, Job& job);
    void give_up(const Moment& moment, Job& job);
    /// Those that hold a grant there, then its intruders.
    [[nodiscard]] std::vector<Job*> tenants_of(NodeId node) const;

    Ledger& ledger_;
    CardBook& cards_;
    const Roster& roster_;
    const Listings& listings_;
    Intruders& intruders_;
    Charging& charging_;
    Lifecycle& lifecycle_;
    Alarms& alarms_;
    std::set<NodeId> limited_nodes_;
    Time next_deadline_ = never;
};

}  // namespace headroom
