#pragma once

#include <boost/json/object.hpp>

#include "agent/slurm/notes.hpp"
#include "agent/slurm/queue_text.hpp"
#include "policy/reports/status.hpp"

// What `headroom why` says of Slurm's jobs.

namespace headroom::slurm {

struct Story {
    QueuedJob job;
    Note note;
    Power estimate;
    /// Headroom keeps it pending, or has fenced the nodes that would do for it.
    bool withheld = false;
};

/// Slurm's queue as it was last read.
struct Stories {
    /// When that look began.
    Time read_at = Time::min();
    std::vector<Story> jobs;
    Power spare;
    std::vector<std::string> fenced_nodes;
    /// Why the look after it failed.
    std::string problem;

    /// By "12", "12_3" or "12+1". Null if there is none.
    [[nodiscard]] const Story* find(std::string_view name) const;
    /// For a job that the core does not have, since it has no nodes or they are not the site's.
    [[nodiscard]] JobStatus status_of(const Story& story, Time now) const;
};

bool looks_like_job_id(std::string_view name);
/// The members that a Slurm job has beside any other job's.
void add_story(const Story& story, bool is_in_core, boost::json::object& view);

}  // namespace headroom::slurm
