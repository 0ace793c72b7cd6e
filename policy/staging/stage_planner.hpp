#pragma once

#include "policy/jobs/intake.hpp"
#include "policy/staging/disk_queue.hpp"
#include "policy/staging/stage_calendar.hpp"

namespace headroom {

/// Chooses the nodes that a job's files go to: the first of those with disk on which it could
/// start soonest. It only proposes.
class StagePlanner {
public:
    /// So many jobs may be staged for a node before their time. It bounds the calendar where disks
    /// do not.
    static constexpr std::size_t most_planned_ahead = 16;

    struct Seating {
        Placement nodes;
        Time start;
    };

    StagePlanner(const Ledger& ledger, Intake& intake, const Disks& disks, const DiskQueue& queue,
                 const StageCalendar& calendar)
        : ledger_(ledger), intake_(intake), disks_(disks), queue_(queue), calendar_(calendar) {}

    /// Nodes where it could run on an empty site, or why there are none.
    tl::expected<Placement, Intake::Refusal> appraise(const Stay& stay);

    /// Nodes that hold its files are preferred, and are ready now. Others are at `ready_by`.
    /// Absent if too few have the disk.
    std::optional<Seating> choose(Time now, const Stay& stay, Time ready_by);

    /// Whether each of these nodes may be given its quota now.
    [[nodiscard]] bool has_disk(Time now, const Stay& stay, const Placement& nodes) const;

private:
    /// The fastest or thriftiest first, if the site's placement goes by that.
    [[nodiscard]] std::vector<NodeId> suitable_nodes(const Stay& stay) const;
    [[nodiscard]] bool open_to(Time now, const Stay& stay, NodeId node) const;
    /// The first of the nodes, up to one a part, that `room` on their disks allows.
    template <typename RoomOn>
    Placement first_with_room(const Stay& stay, const Placement& nodes, Placement taken,
                              const RoomOn& room) const;
    bool could_run_on(const Stay& stay, const Placement& nodes);

    const Ledger& ledger_;
    Intake& intake_;
    const Disks& disks_;
    const DiskQueue& queue_;
    const StageCalendar& calendar_;
};

}  // namespace headroom
