#pragma once

#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "policy/job.hpp"

namespace headroom {

/// Owns the jobs, and finds them.
class Roster {
public:
    explicit Roster(std::size_t nodes) : residents_(nodes) {}

    /// The job must be new. `members` are its ids on its nodes, if it was joined from several.
    Job& add(Time submitted, JobRequest request, std::vector<JobId> members);
    void remove(Job& job);

    /// A job that no node submitted lives wherever it holds grants.
    void move_in(Job& job);
    void move_out(Job& job);

    /// By its own id, or a member's.
    [[nodiscard]] Job* find(JobId id);
    [[nodiscard]] const Job* find(std::string_view name) const;
    /// Only by its own name, but with no search. The first call makes an index.
    [[nodiscard]] const Job* look_up(std::string_view name) const;
    /// In order of submission.
    [[nodiscard]] std::vector<const Job*> all() const;
    /// Those of a request's user that have its joint's key.
    [[nodiscard]] std::vector<Job*> joined_by(const JobRequest& request) const;
    [[nodiscard]] const auto& joints() const { return joints_; }
    /// The jobs that hold a grant on a node, or that it submitted.
    [[nodiscard]] const std::vector<Job*>& on_node(NodeId node) const { return residents_[node]; }

private:
    /// Never iterated for a decision, since their order differs between machines.
    std::unordered_map<JobId, Job> jobs_;
    std::unordered_map<JobId, Job*> by_member_;
    /// By sequence. A job that has gone leaves a null, until half are.
    std::vector<std::pair<std::uint64_t, const Job*>> in_order_;
    /// By name and sequence. Dry runs never need it.
    mutable std::optional<std::map<std::pair<std::string_view, std::uint64_t>, const Job*>>
        by_name_;
    /// By user and key.
    std::map<std::pair<std::string, std::string>, std::vector<Job*>> joints_;
    Table<NodeId, std::vector<Job*>> residents_;
    std::uint64_t submissions_ = 0;
};

}  // namespace headroom
