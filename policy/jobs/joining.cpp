#include "policy/jobs/joining.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policy/jobs/commands.hpp"
#include "policy/learning/job_traits.hpp"
#include "policy/reports/explain.hpp"

namespace headroom {

/// One node's share of a joined job, as a request of one part.
struct Joining::Member {
    JobRequest request;
    Time submitted;
    Duration ran{};
    std::uint32_t last_number = 0;
    bool saved = false;
    std::optional<Time> frozen_at;
    std::optional<Seat> seat;
};

namespace {

/// The whole may be stopped only in ways that every member allows.
void narrow(JobRequest& whole, const JobRequest& member) {
    const Stops& a = whole.stops;
    const Stops& b = member.stops;
    whole.stops = {a.throttle && b.throttle,   a.freeze && b.freeze,
                   a.kill && b.kill,           a.checkpoint && b.checkpoint,
                   a.same_gpus || b.same_gpus, a.preemptible && b.preemptible};
    whole.priority = std::min(whole.priority, member.priority);
    whole.time_limit = std::max(whole.time_limit, member.time_limit);
    if (member.longest_freeze) {
        whole.longest_freeze =
            std::min(*member.longest_freeze, whole.longest_freeze.value_or(max_duration));
    }
}

/// A part that runs and never was has started in shadow mode, which shows no admission.
bool was_commanded(const Job* job) { return job->last_number > 0; }

}  // namespace

std::optional<std::string> Joining::objection(const JobRequest& request, NodeId node,
                                              bool found) const {
    const Joint& joint = *request.joint;
    if (std::cmp_greater(joint.nodes, ledger_.site().nodes.size())) {
        return fmt::format("it can never run: it joins {} nodes, and the site has {}", joint.nodes,
                           ledger_.site().nodes.size());
    }
    std::size_t joined = 0;
    for (const Job* job : roster_.joined_by(request)) {
        joined += job->request.nodes.size();
        if (job->request.joint->nodes != joint.nodes) {
            return fmt::format("your job \"{}\" joins {} nodes, not {}", joint.key,
                               job->request.joint->nodes, joint.nodes);
        }
        if (std::ranges::count(job->request.nodes, node) > 0) {
            return fmt::format("your job \"{}\" already has a process on this node", joint.key);
        }
        if (std::cmp_greater_equal(joined, joint.nodes) ||
            (job->charge != Charge::none && !found)) {
            return fmt::format("your job \"{}\" already has all its nodes", joint.key);
        }
    }
    return std::nullopt;
}

Job* Joining::join(const Moment& moment, Job& newcomer) {
    if (newcomer.charge == Charge::none) {
        newcomer.phase = JobPhase::joining;
        newcomer.phase_since = moment.now;
    }
    std::vector<Job*> jobs = roster_.joined_by(newcomer.request);
    const auto started = [](const Job* job) { return job->charge != Charge::none; };
    const bool any_started = std::ranges::any_of(jobs, started);
    std::size_t count = 0;
    for (const Job* job : jobs) {
        count += job->request.nodes.size();
    }
    const bool complete = std::cmp_equal(count, newcomer.request.joint->nodes);
    if (!complete && !any_started) {
        tell_user(moment, newcomer, [&] { return describe_joining(newcomer); });
        return nullptr;
    }
    if (any_started && std::ranges::none_of(jobs, was_commanded) &&
        !(complete && std::ranges::all_of(jobs, started))) {
        return complete ? gather_waiting(moment, jobs) : nullptr;
    }
    // An earlier controller may have been cut off while it started them.
    std::vector<Member> members;
    std::erase_if(jobs, [&](const Job* job) {
        std::vector<Member> its = members_of(moment.now, *job);
        const bool stays_out = any_started && !started(job) && !(complete && find_seat(its[0]));
        members.insert(members.end(), its.begin(), stays_out ? its.begin() : its.end());
        return stays_out;
    });
    if (jobs.size() < 2) {
        return any_started ? nullptr : &newcomer;
    }
    for (Job* job : jobs) {
        lifecycle_.retire(moment, *job);
    }
    Job& whole = enrol(members);
    if (!any_started) {
        return &whole;
    }
    const bool frozen =
        std::ranges::any_of(members, [](const Member& one) { return !!one.frozen_at; });
    lifecycle_.adopt_seated(moment, whole, std::exchange(whole.bound_to, {}), frozen);
    return nullptr;
}

Job* Joining::gather_waiting(const Moment& moment, const std::vector<Job*>& jobs) {
    std::vector<Member> members;
    for (Job* job : jobs) {
        if (job->charge == Charge::none) {
            std::ranges::move(members_of(moment.now, *job), std::back_inserter(members));
            lifecycle_.retire(moment, *job);
        }
    }
    return &enrol(members);
}

void Joining::note_end(const JobRequest& member) {
    constexpr std::size_t most_remembered = 4096;
    if (outlived_.size() < most_remembered) {
        outlived_.emplace(member.user, member.joint->key);
    }
}

std::vector<Job*> Joining::close_remnants(const Moment& moment) {
    std::vector<Job*> remnants;
    if (ledger_.rooms().vacancies().size() < ledger_.site().nodes.size()) {
        return remnants;
    }
    for (const auto& [key, jobs] : roster_.joints()) {
        const bool outlived = outlived_.contains(key);
        if (std::ranges::all_of(jobs, [&](const Job* job) {
                return job->phase == JobPhase::joining && (job->saved || outlived);
            })) {
            for (Job* job : jobs) {
                job->request.joint->nodes = static_cast<int>(jobs.size());
            }
            remnants.push_back(jobs[0]);
        }
    }
    outlived_.clear();
    for (Job*& job : remnants) {
        job = join(moment, *job);
    }
    return remnants;
}

void Joining::split(const Moment& moment, Job& whole) {
    std::vector<Member> members = members_of(moment.now, whole);
    lifecycle_.retire(moment, whole);
    for (Member& member : members) {
        std::vector alone{std::move(member)};
        Job& job = enrol(alone);
        job.phase = JobPhase::joining;
        job.phase_since = moment.now;
        tell_user(moment, job, [&] { return describe_joining(job); });
    }
}

std::vector<Joining::Member> Joining::members_of(Time now, const Job& job) {
    const bool frozen = job.phase == JobPhase::frozen || job.phase == JobPhase::freezing;
    std::vector<Member> members;
    for (std::size_t part = 0; part < job.request.parts.size(); ++part) {
        Member member{job.request,     job.submitted,
                      job.ran_by(now), job.last_number,
                      job.saved,       frozen ? std::optional(job.frozen_at) : std::nullopt};
        member.request.id = job.id_of(part);
        member.request.name = job.members.empty() ? job.request.name : job.member_names[part];
        member.request.parts = {job.request.parts[part]};
        member.request.nodes = {job.request.nodes[part]};
        if (!job.grants.empty()) {
            member.seat = {job.grants[part].node, job.grants[part].gpus};
        } else if (!job.bound_to.empty()) {
            member.seat = job.bound_to[part];
        }
        members.push_back(std::move(member));
    }
    return members;
}

/// Ranks follow the parts, largest first, then the site file's order of nodes. The job is bound to
/// the members' seats, if each has one.
Job& Joining::enrol(std::vector<Member>& members) {
    std::ranges::sort(members, [](const Member& a, const Member& b) {
        return std::pair{as_asked(b.request.parts[0]), a.request.nodes[0]} <
               std::pair{as_asked(a.request.parts[0]), b.request.nodes[0]};
    });
    JobRequest request = members[0].request;
    request.parts.clear();
    request.nodes.clear();
    std::vector<JobId> ids;
    for (const Member& member : members) {
        narrow(request, member.request);
        request.parts.push_back(member.request.parts[0]);
        request.nodes.push_back(member.request.nodes[0]);
        ids.push_back(member.request.id);
    }
    ids.resize(ids.size() > 1 ? ids.size() : 0);
    Job& job = lifecycle_.enrol(std::ranges::min(members, {}, &Member::submitted).submitted,
                                std::move(request), std::move(ids));
    job.frozen_at = never;
    for (const Member& member : members) {
        job.member_names.push_back(member.request.name);
        job.ran = std::max(job.ran, member.ran);
        job.last_number = std::max(job.last_number, member.last_number);
        job.saved = job.saved || member.saved;
        job.frozen_at = std::min(job.frozen_at, member.frozen_at.value_or(never));
        if (member.seat) {
            job.bound_to.push_back(*member.seat);
        }
    }
    job.bound_to.resize(job.bound_to.size() == members.size() ? members.size() : 0);
    return job;
}

bool Joining::find_seat(Member& member) const {
    const Rooms& rooms = ledger_.rooms();
    const NodeId node = member.request.nodes[0];
    const Part& part = member.request.parts[0];
    if (!member.seat && rooms.now(node).holds(rooms.taken_by(node, part))) {
        member.seat = {node, rooms.pick_gpus(node, part)};
    }
    return member.seat && rooms.idle(node, member.seat->gpus);
}

}  // namespace headroom
