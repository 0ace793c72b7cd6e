#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "policy/learning/tallies.hpp"

namespace headroom {

/// Shares each meter's reading among the jobs beneath it that no GPU reading covers.
///
/// The step that follows a start is the new job's. A later change could be any job's: it is shared
/// out for their energy, and makes each less certain. A job teaches only while it is certain to a
/// tenth, which it always is when it is alone, or among copies of itself.
class MeterShares {
public:
    MeterShares(const Ledger& ledger, const Roster& roster, const Metering& metering,
                Tallies& tallies);

    /// `stepped` are the nodes where a job has just started or stopped. Returns when to run again.
    Time run(Time now, std::span<const NodeId> stepped);

    /// Whether a row's meter shows every start and stop beneath it.
    [[nodiscard]] bool settled(Time now, RowId row) const {
        return now >= watches_.at(row).settles_at;
    }

private:
    /// How far a job's share of a row could be wrong.
    struct Doubt {
        /// As it started, and the row's `drift` then.
        Power at_first;
        Power drift_then;
        Power now;
    };
    struct Watch {
        /// From a start or a stop until the meter has shown it.
        Duration settling{};
        Time settles_at;
        Time looks_at;
        bool due = true;
        /// Some node has no nearer meter. If not, there is nothing to look for.
        bool is_nearest = false;
        /// Its place in `agenda_`, if it has one.
        Time planned = never;
        std::optional<Power> reading;
        /// What it showed beyond the books when it last had no job to explain that.
        Power offset;
        /// The sum of the changes that were no one job's.
        Power drift;
        /// By sequence.
        std::map<std::uint64_t, Doubt> doubts;
    };
    /// A job's parts that are left to one row's meter.
    struct Sharer {
        Run* run;
        std::vector<std::size_t> parts;
        /// On the row.
        Power load;
        Power rating;
        bool is_new = false;
    };
    using Sharers = std::map<std::uint64_t, Sharer>;

    void plan(RowId row);
    void look(Time now, RowId row, Watch& watch);
    /// Returns what the row should carry, by all that is believed.
    Power gather(RowId row, Sharers& sharers);
    static void reckon_doubts(Watch& watch, const Sharers& sharers, Power change);
    void share_out(Time now, const Sharer& sharer, Power load, bool certain);

    const Ledger& ledger_;
    const Roster& roster_;
    const Metering& metering_;
    Tallies& tallies_;
    std::map<RowId, Watch> watches_;
    /// The next look at each row that has something new to show.
    std::set<std::pair<Time, RowId>> agenda_;
    std::uint64_t refreshes_read_ = 0;
    /// For each node, the metered row above it that has the fewest others.
    Table<NodeId, std::optional<RowId>> nearest_;
};

}  // namespace headroom
