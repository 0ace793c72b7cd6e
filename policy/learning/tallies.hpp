#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "policy/books/charging.hpp"
#include "policy/jobs/roster.hpp"
#include "policy/learning/run.hpp"

namespace headroom {

/// Follows what each job really draws, by its nodes' GPU readings. `MeterShares` fills in for the
/// parts that have none.
class Tallies {
public:
    Tallies(const Ledger& ledger, const Roster& roster, const CardBook& cards,
            const Charging& charging)
        : ledger_(ledger), roster_(roster), cards_(cards), charging_(charging) {}

    /// Keeps an earlier record of a job until the job turns up.
    void keep(const OpenRun& run);
    [[nodiscard]] const OpenRun* kept(const std::string& user, const std::string& name) const;

    void open(const Job& job) { runs_.try_emplace(job.sequence, job); }
    void touch(const Job& job) { touched_.insert(job.sequence); }
    /// A node's link or GPUs may have changed.
    void follow(Time now, NodeId node);
    /// Brings the jobs that were touched up to date. Returns the nodes whose load has stepped.
    std::vector<NodeId> catch_up(Time now);
    /// Returns the job's record, if it ever held power. The job may then only be dropped.
    std::optional<FinishedRun> finish(Time now, const Job& job);
    /// What it has drawn is kept for its next record, unless it has finished.
    void drop(Time now, const Job& job);

    /// Null for a job that has finished.
    [[nodiscard]] Run* find(const Job& job);
    [[nodiscard]] Run::State state_of(const Job& job) const;
    /// By sequence.
    [[nodiscard]] const std::map<std::uint64_t, Run>& runs() const { return runs_; }
    /// Without its estimates.
    [[nodiscard]] static OpenRun record_of(Time now, Run run);
    /// The records that no job has claimed yet, but for those too old to be.
    [[nodiscard]] std::vector<OpenRun> unclaimed(Time now) const;

private:
    void restate(Time now, Run& run);
    void claim(Time now, Run& run);
    void read(Time now, Run& run, std::size_t part);
    [[nodiscard]] bool can_read(const Job& job, std::size_t part, NodeId node) const;
    void note_step(const Run& run);

    const Ledger& ledger_;
    const Roster& roster_;
    const CardBook& cards_;
    const Charging& charging_;
    std::map<std::uint64_t, Run> runs_;
    std::set<std::uint64_t> touched_;
    std::vector<NodeId> stepped_;
    /// By user and name.
    std::map<std::pair<std::string, std::string>, OpenRun> kept_;
};

}  // namespace headroom
