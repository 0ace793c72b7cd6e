#pragma once

#include <optional>
#include <set>
#include <span>
#include <vector>

#include "policy/books/wiring.hpp"
#include "policy/reports/status.hpp"

// Puts what the core publishes in the terms that Slurm plans with: a licence, and nodes to keep
// off. It is pure, and it admits nothing: a wrong guess here only costs a job a turn at the gate.

namespace headroom::slurm {

/// What the core published at one moment.
struct Outlook {
    Wiring wiring;
    SiteStatus status;
    std::vector<JobStatus> jobs;
};

/// What Slurm's jobs could still get on these nodes, by their domains at every level.
Power spare_for(const Site& site, const Outlook& outlook, std::span<const NodeId> nodes);

/// The watts of the licence that leave `spare` free, while running jobs hold `held`. It is never
/// more than `total`, since Slurm would refuse that and keep the old size.
std::int64_t ballast_watts(std::int64_t total, std::int64_t held, Power spare);

/// A pending job that only resources keep from starting.
struct Candidate {
    JobId id{};
    /// What it needs of each of `count` nodes.
    Part part;
    std::size_t count = 1;
    /// Those of its partitions, with any that it asks for by name first.
    std::vector<NodeId> nodes;
    std::string guarantee;
    /// It has lacked watts for so long that nodes are to be emptied for it.
    bool overdue = false;
};

struct Steering {
    std::set<NodeId> fence;
    /// Slurm must not start these now: it might pick nodes that lack the watts.
    std::set<JobId> withheld;
    /// These have nowhere to start, and would have somewhere but for watts.
    std::set<JobId> lacking;
    /// These fit within their guarantee, which the licence leaves out.
    std::set<JobId> guaranteed;
    /// A new job of up to this much fits wherever Slurm may put it.
    Power sure = max_power;
};

/// `queue` is in Slurm's order. The first job that fits somewhere gets a fence round the nodes
/// where it does not, and later jobs are withheld if that is not enough for them.
Steering steer(const Site& site, const Outlook& outlook, std::span<const NodeId> nodes,
               std::span<const Candidate> queue);

}  // namespace headroom::slurm
