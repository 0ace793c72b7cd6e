#pragma once

#include <functional>
#include <map>
#include <span>

#include "policy/books/ledger.hpp"
#include "policy/jobs/roster.hpp"
#include "policy/staging/stay.hpp"

namespace headroom {

/// When each staged job is planned to run on its nodes, going by declared time limits. It plans
/// around the jobs that run there without staging, and grants nothing.
class StageCalendar {
public:
    /// A node that could take a part from some time on.
    struct Offer {
        NodeId node{};
        Time from;
        Room need;
    };
    /// Is told which of the offers are free, and says whether those will do.
    using Pick = std::function<bool(const std::vector<bool>&)>;

    StageCalendar(const Ledger& ledger, const Roster& roster);

    /// On its own nodes.
    void book(Stay& stay, Time start);
    /// If it is booked.
    void cancel(Stay& stay);
    /// Lets it move up, now that its files are there.
    void hasten(Stay& stay);
    /// Moves bookings up into the gaps that have opened. None moves back.
    void close_gaps(Time now);

    /// The first booking whose time has come, and that must be acted on. Each is given once.
    Stay* take_due(Time now);
    [[nodiscard]] Time next_due() const { return due_.empty() ? never : due_.begin()->first.first; }

    /// The first time when `count` of the offers are free for the job and are picked, or `never`.
    /// What is only planned for jobs of lower priority is not in its way.
    [[nodiscard]] Time earliest(Time now, const Stay& stay, std::span<const Offer> offers,
                                std::size_t count, const Pick& pick = {}) const;
    /// On the nodes that it has. It must not be booked.
    [[nodiscard]] Time earliest(Time now, const Stay& stay, Time from) const;
    /// How many of at least this priority are planned to start on a node later.
    [[nodiscard]] std::size_t planned_ahead(Time now, NodeId node, int priority) const;

    static Room room_of(const Part& part) { return {part.gpus, part.threads, part.memory_mib}; }

private:
    struct Booking {
        Stay* stay;
        Room room;
    };
    /// From this time, an offer is free to start on, or is not.
    struct Edge {
        Time at;
        std::size_t offer;
        bool opens;
    };
    using Changes = std::vector<std::pair<Time, Room>>;
    using ByStart = std::map<std::pair<Time, std::uint64_t>, Stay*>;

    void list_changes(Time now, NodeId node, int priority, Changes& changes) const;
    void unlist(Stay& stay);
    void loosen(NodeId node, Time after);
    void notice_other_ends(Time now);

    const Ledger& ledger_;
    const Roster& roster_;
    Table<NodeId, std::vector<Booking>> bookings_;
    /// Those that keep to the plan and have not been acted on, and those that might move up.
    ByStart due_;
    ByStart loose_;
    /// Each node's free room at the last look.
    Table<NodeId, Room> rooms_seen_;
    std::uint64_t epoch_seen_ = 0;
};

}  // namespace headroom
