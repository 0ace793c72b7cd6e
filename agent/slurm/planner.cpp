#include "agent/slurm/planner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "hal/system/clock.hpp"
#include "policy/estimator.hpp"

namespace headroom::slurm {
namespace {

/// As many as backfill looks at by default.
constexpr std::size_t most_candidates = 500;
/// Shedding waits for these, so the rest are left to the next round.
constexpr Duration longest_relicensing = std::chrono::milliseconds{150};
constexpr std::size_t most_jobs_a_call = 50;
constexpr Duration longest_rest = std::chrono::minutes{5};

bool waits_for_resources(const QueuedJob& job) {
    constexpr auto reasons =
        std::to_array<std::string_view>({"None", "Resources", "Priority", "Licenses",
                                         "ReqNodeNotAvail", "Nodes required", "Cleaning"});
    // A job that has just been moved keeps the reason BeginTime until Slurm next looks at it.
    return job.state == State::pending &&
           (std::ranges::any_of(reasons, [&](auto one) { return job.reason.starts_with(one); }) ||
            (job.reason == "BeginTime" && job.licences.waiting > 0));
}

int divided_up(int whole, int parts) { return (whole + parts - 1) / parts; }

/// Of the jobs that the core counts in full, whose watts are not among those that it has spare.
std::int64_t licence_held(std::span<const QueuedJob> queue, const Outlook& outlook,
                          const Ballast& ballast) {
    std::map<JobId, JobPhase> phases;
    for (const JobStatus& job : outlook.jobs) {
        phases.emplace(job.request.id, job.phase);
    }
    const auto counts = [&](const QueuedJob& job) {
        if (const auto known = phases.find(job.id); known != phases.end()) {
            return known->second != JobPhase::held && known->second != JobPhase::frozen;
        }
        // One that runs beyond the site must take nothing from it.
        return job.state == State::running && !ballast.is(job.id);
    };
    std::int64_t held = 0;
    for (const QueuedJob& job : queue) {
        held += counts(job) ? job.licences.watts : 0;
    }
    return held;
}

}  // namespace

void Planner::take(const std::shared_ptr<const config::SiteFile>& file, const Setup& setup) {
    file_ = file;
    totals_ = setup.totals;
    const Site& site = file->site;
    exclusions_.clear();
    node_ids_.clear();
    traits_ = {};
    for (const NodeId node : site.nodes.ids()) {
        const auto traits = setup.nodes.find(site.nodes[node].name);
        traits_.add(traits == setup.nodes.end() ? NodeTraits{} : traits->second);
        node_ids_.emplace(site.nodes[node].name, node);
    }
    partitions_.clear();
    std::set<NodeId> all;
    for (const auto& [name, hosts] : setup.partitions) {
        std::vector<NodeId>& nodes = partitions_[name];
        for (const std::string& host : hosts) {
            if (const auto node = node_ids_.find(host); node != node_ids_.end()) {
                nodes.push_back(node->second);
            }
        }
        all.insert(nodes.begin(), nodes.end());
    }
    nodes_.assign(all.begin(), all.end());
    least_ = {.gpu_power = max_power, .thread_power = all.empty() ? Power{} : max_power};
    for (const NodeId node : nodes_) {
        const NodeType& type = site.type_of(node);
        least_.gpus = std::max(least_.gpus, type.gpus);
        least_.gpu_power = std::min(least_.gpu_power, type.gpus > 0 ? type.gpu_power : max_power);
        least_.thread_power = std::min(least_.thread_power, type.thread_power);
    }
    least_.gpu_power = least_.gpus > 0 ? least_.gpu_power : Power{};
}

void Planner::add_to_terms(Terms& terms) const {
    const Site& site = file_->site;
    std::vector<std::string> in_shadow;
    for (const NodeId node : nodes_) {
        if (is_left_alone(site, {&node, 1})) {
            in_shadow.push_back(site.nodes[node].name);
        }
    }
    terms["shadow_nodes"] = fmt::format("{}", fmt::join(in_shadow, ","));
    std::vector<std::string> others;
    for (const auto& [name, nodes] : partitions_) {
        if (nodes.empty() || is_left_alone(site, nodes) ||
            name == kit_.client.settings().ballast_partition) {
            others.push_back(name);
        }
    }
    terms["other_partitions"] = fmt::format("{}", fmt::join(others, ","));
    terms["gpu_milliwatts"] = std::to_string(least_.gpu_power.milli);
    terms["thread_milliwatts"] = std::to_string(least_.thread_power.milli);
    terms["sure_watts"] = std::to_string(plan_.steering.sure.milli / 1000);
    terms["totals"] = totals_.text();
}

Power Planner::estimate(const QueuedJob& job) const {
    return (least_.gpu_power * job.gpus) + (least_.thread_power * job.cpus);
}

void Planner::note_move(JobId id, int times) {
    const Time now = hal::monotonic_now();
    Waiter& waiter = waiters_[id];
    waiter.lacking_since = waiter.lacking_since.value_or(now);
    const int doublings = std::clamp(times - 1, 0, 12);
    waiter.rests_until =
        now + std::min(kit_.client.settings().gate_wait * ((1 << doublings) - 1), longest_rest);
}

std::vector<NodeId> Planner::nodes_for(const QueuedJob& job, std::size_t count) const {
    std::vector<NodeId> nodes;
    std::set<NodeId> seen;
    for (const std::string& host : hosts_in(job.required_nodes)) {
        const auto node = node_ids_.find(host);
        if (node == node_ids_.end()) {
            return {};
        }
        if (seen.insert(node->second).second) {
            nodes.push_back(node->second);
        }
    }
    if (nodes.size() >= count) {
        return nodes;
    }
    const auto excluded = exclusions_.find(job.id);
    for (const std::string& host :
         hosts_in(excluded == exclusions_.end() ? "" : excluded->second)) {
        if (const auto node = node_ids_.find(host); node != node_ids_.end()) {
            seen.insert(node->second);
        }
    }
    for (const std::string_view name : pieces_of(job.partitions, ',')) {
        if (const auto partition = partitions_.find(name); partition != partitions_.end()) {
            std::ranges::copy_if(partition->second, std::back_inserter(nodes), [&](NodeId node) {
                return traits_[node].suits(job) && seen.insert(node).second;
            });
        }
    }
    return nodes;
}

std::optional<Candidate> Planner::candidate_of(const QueuedJob& job, Time now) const {
    Candidate candidate{.id = job.id};
    const int count = std::max(job.node_count, divided_up(job.gpus, std::max(least_.gpus, 1)));
    candidate.count = static_cast<std::size_t>(count);
    candidate.part = {.gpus = divided_up(job.gpus, count), .threads = divided_up(job.cpus, count)};
    candidate.nodes = nodes_for(job, candidate.count);
    if (const config::JobClass* found = config::class_of(file_->classes, Owner::slurm, job.qos);
        found != nullptr && found->guaranteed) {
        candidate.guarantee = found->name;
    }
    const auto waiter = waiters_.find(job.id);
    candidate.overdue = waiter != waiters_.end() && waiter->second.lacking_since &&
                        now >= *waiter->second.lacking_since + kit_.client.settings().drain_after;
    return candidate.nodes.empty() ? std::nullopt : std::optional(std::move(candidate));
}

std::vector<Candidate> Planner::candidates_in(std::span<const QueuedJob> queue, Time now) const {
    std::vector<Candidate> candidates;
    for (const QueuedJob& job : queue) {
        const bool is_near = candidates.size() < most_candidates || job.licences.waiting > 0;
        if (is_near && waits_for_resources(job) && !kit_.ballast.is(job.id) &&
            job.partitions != kit_.client.settings().ballast_partition) {
            if (std::optional<Candidate> candidate = candidate_of(job, now)) {
                candidates.push_back(*std::move(candidate));
            }
        }
    }
    return candidates;
}

const Planner::Plan& Planner::apply(std::span<const QueuedJob> queue, const Outlook& outlook) {
    const Site& site = file_->site;
    const Time now = hal::monotonic_now();
    if (std::ranges::any_of(queue, [&](const QueuedJob& job) {
            return waits_for_resources(job) && !exclusions_.contains(job.id);
        })) {
        exclusions_ = kit_.client.exclusions();
    }
    const std::vector<Candidate> candidates = candidates_in(queue, now);
    plan_ = {spare_for(site, outlook, nodes_), steer(site, outlook, nodes_, candidates)};
    remember_waits(queue, now);

    // In this order, no job is free to start while the way that it must not take is open.
    relicense(queue, candidates, true, now);
    std::vector<std::string> names;
    names.reserve(plan_.steering.fence.size());
    for (const NodeId node : plan_.steering.fence) {
        names.push_back(site.nodes[node].name);
    }
    if (const Result<void> fenced = kit_.fence.surround(names); !fenced) {
        plan_.fence_problem = fenced.error();
    }
    const std::int64_t held = licence_held(queue, outlook, kit_.ballast);
    if (const Result<void> sized =
            kit_.ballast.hold({ballast_watts(totals_.watts, held, plan_.spare), totals_.waiting});
        !sized) {
        plan_.ballast_problem = sized.error();
    }
    relicense(queue, candidates, false, now);
    return plan_;
}

void Planner::remember_waits(std::span<const QueuedJob> queue, Time now) {
    std::set<JobId> unstarted;
    for (const QueuedJob& job : queue) {
        if (job.state != State::running && job.state != State::finished) {
            unstarted.insert(job.id);
        }
    }
    std::erase_if(waiters_, [&](const auto& waiter) { return !unstarted.contains(waiter.first); });
    for (const JobId id : plan_.steering.lacking) {
        std::optional<Time>& since = waiters_[id].lacking_since;
        since = since.value_or(now);
    }
}

Licences Planner::licences_for(const QueuedJob& job, bool is_candidate, Time now) const {
    Licences licences = job.licences;
    const auto waiter = waiters_.find(job.id);
    const bool rests = waiter != waiters_.end() && now < waiter->second.rests_until;
    licences.waiting = rests || plan_.steering.withheld.contains(job.id) ? 1 : 0;
    if (plan_.steering.guaranteed.contains(job.id)) {
        licences.watts = 0;
    } else if (is_candidate && licences.watts == 0) {
        // It was submitted before Headroom came.
        licences.watts = std::min(estimate(job).milli / 1000, totals_.watts);
    }
    return licences;
}

void Planner::relicense(std::span<const QueuedJob> queue, std::span<const Candidate> candidates,
                        bool withholds, Time now) {
    std::set<JobId> candidate_ids;
    for (const Candidate& candidate : candidates) {
        candidate_ids.insert(candidate.id);
    }
    // Jobs that are to have the same licences share a call, in the order of the first of each.
    std::vector<std::pair<std::string, Words>> calls;
    for (const QueuedJob& job : queue) {
        if (job.state != State::pending || totals_.waiting == 0) {
            continue;
        }
        const Licences wanted = licences_for(job, candidate_ids.contains(job.id), now);
        // Any update makes Slurm look again at a job whose prolog had yet to end when it last did.
        const bool is_stale = job.reason == "Cleaning" && kit_.notes.of(job.id).times_moved > 0;
        if ((wanted == job.licences && !is_stale) || (wanted.waiting > 0) != withholds) {
            continue;
        }
        const std::string text = wanted.text();
        const auto shared = std::ranges::find_if(calls, [&](const auto& call) {
            return call.first == text && call.second.size() < most_jobs_a_call;
        });
        (shared != calls.end() ? *shared : calls.emplace_back(text, Words{}))
            .second.push_back(job.handle);
    }
    const Time deadline = hal::monotonic_now() + longest_relicensing;
    for (const auto& [licences, handles] : calls) {
        // Slurm refuses only for a job that has since left the queue.
        std::ignore = kit_.client.update(fmt::format("{}", fmt::join(handles, ",")),
                                         {"Licenses=" + licences});
        if (hal::monotonic_now() > deadline) {
            return;
        }
    }
}

}  // namespace headroom::slurm
