#include "policy/jobs/roster.hpp"

#include <algorithm>

namespace headroom {
namespace {

/// Such a job is listed on its nodes even while it holds nothing there.
bool is_rooted(const Job& job) { return job.request.owner == Owner::run || job.request.placed; }

}  // namespace

Job& Roster::add(Time submitted, JobRequest request, std::vector<JobId> members) {
    Job& job = jobs_[request.id];
    job.request = std::move(request);
    job.members = std::move(members);
    job.sequence = ++submissions_;
    job.submitted = submitted;
    in_order_.emplace_back(job.sequence, &job);
    if (by_name_) {
        (*by_name_)[{job.request.name, job.sequence}] = &job;
    }
    for (const JobId member : job.members) {
        by_member_[member] = &job;
    }
    if (job.request.joint) {
        joints_[{job.request.user, job.request.joint->key}].push_back(&job);
    }
    if (is_rooted(job)) {
        for (const NodeId node : job.request.nodes) {
            residents_[node].push_back(&job);
        }
    }
    return job;
}

void Roster::remove(Job& job) {
    if (by_name_) {
        by_name_->erase({job.request.name, job.sequence});
    }
    for (const JobId member : job.members) {
        by_member_.erase(member);
    }
    if (job.request.joint) {
        const auto joint = joints_.find({job.request.user, job.request.joint->key});
        if (std::erase(joint->second, &job); joint->second.empty()) {
            joints_.erase(joint);
        }
    }
    if (is_rooted(job)) {
        for (const NodeId node : job.request.nodes) {
            std::erase(residents_[node], &job);
        }
    }
    const auto sequence_of = [](const auto& entry) { return entry.first; };
    std::ranges::lower_bound(in_order_, job.sequence, {}, sequence_of)->second = nullptr;
    jobs_.erase(job.id());
    if (in_order_.size() > 2 * jobs_.size()) {
        std::erase_if(in_order_, [](const auto& entry) { return entry.second == nullptr; });
    }
}

void Roster::move_in(Job& job) {
    if (!is_rooted(job)) {
        for (const Grant& grant : job.grants) {
            residents_[grant.node].push_back(&job);
        }
    }
}

void Roster::move_out(Job& job) {
    if (!is_rooted(job)) {
        for (const Grant& grant : job.grants) {
            std::erase(residents_[grant.node], &job);
        }
    }
}

Job* Roster::find(JobId id) {
    if (const auto found = jobs_.find(id); found != jobs_.end()) {
        return &found->second;
    }
    const auto found = by_member_.find(id);
    return found == by_member_.end() ? nullptr : found->second;
}

const Job* Roster::find(std::string_view name) const {
    const Job* newest = nullptr;
    for (const auto& [id, job] : jobs_) {
        const bool named = job.request.name == name ||
                           std::ranges::find(job.member_names, name) != job.member_names.end();
        if (named && (newest == nullptr || job.sequence > newest->sequence)) {
            newest = &job;
        }
    }
    return newest;
}

const Job* Roster::look_up(std::string_view name) const {
    if (!by_name_) {
        by_name_.emplace();
        for (const auto& [id, job] : jobs_) {
            (*by_name_)[{job.request.name, job.sequence}] = &job;
        }
    }
    const auto later = by_name_->upper_bound({name, submissions_});
    const Job* newest = later == by_name_->begin() ? nullptr : std::prev(later)->second;
    return newest != nullptr && newest->request.name == name ? newest : nullptr;
}

std::vector<Job*> Roster::joined_by(const JobRequest& request) const {
    const auto joint = joints_.find({request.user, request.joint->key});
    return joint == joints_.end() ? std::vector<Job*>{} : joint->second;
}

std::vector<const Job*> Roster::all() const {
    std::vector<const Job*> jobs;
    jobs.reserve(jobs_.size());
    for (const auto& [sequence, job] : in_order_) {
        if (job != nullptr) {
            jobs.push_back(job);
        }
    }
    return jobs;
}

}  // namespace headroom
