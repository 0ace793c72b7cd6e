#include "agent/slurm/tracker.hpp"

#include <algorithm>

#include "hal/system/clock.hpp"
#include "policy/estimator.hpp"

namespace headroom::slurm {
namespace {

/// After Slurm refuses a step, the core leaves it untried for this long.
constexpr Duration refusal_memory = std::chrono::seconds{10};

bool says_the_same(const Listed& told, const Listed& now) {
    const auto gist = [](const Listed& listed) {
        const JobRequest& request = listed.request;
        return std::tie(listed.state, listed.number, request.nodes, request.parts, request.stops,
                        request.priority);
    };
    return gist(told) == gist(now);
}

}  // namespace

void Tracker::start_over(const std::shared_ptr<const config::SiteFile>& file) {
    file_ = file;
    node_ids_.clear();
    for (const NodeId node : file->site.nodes.ids()) {
        node_ids_.emplace(file->site.nodes[node].name, node);
    }
    events_.clear();
    all_listed_ = false;
    for (auto& [id, followed] : followed_) {
        followed.errand = 0;
        followed.told.reset();
        followed.refused = false;
    }
}

void Tracker::set_gate_open(bool open) {
    if (std::exchange(gate_open_, open) == open) {
        return;
    }
    adopting_ = true;
    // Listed anew, they lose their GPU limits and their place in the core's queue.
    for (auto& [id, followed] : followed_) {
        tell_ended(followed, true);
        followed.gatecrashed = followed.refused = false;
    }
}

void Tracker::see_all(std::span<const QueuedJob> queue, const Asks& asks) {
    std::set<JobId> gone;
    for (const auto& [id, followed] : followed_) {
        gone.insert(id);
    }
    for (const auto& [id, ask] : asks) {
        gone.insert(id);
    }
    for (const auto& [id, note] : kit_.notes.all) {
        gone.insert(id);
    }
    for (const QueuedJob& job : queue) {
        gone.erase(job.id);
        see(job, asks);
    }
    for (const JobId id : gone) {
        drop(id, true);
        kit_.steps.let_pass(asks, id);
        kit_.notes.all.erase(id);
    }
    adopting_ = false;
    if (!std::exchange(all_listed_, true)) {
        events_.emplace_back(AllListed{Owner::slurm});
    }
}

void Tracker::see(const QueuedJob& job, const Asks& asks) {
    kit_.steps.follow(job);
    Followed* followed = follow(job);
    if (followed == nullptr) {
        // A prolog that outlives its allocation would keep the job from its next.
        if (job.state != State::configuring) {
            kit_.steps.let_pass(asks, job.id);
        }
        return;
    }
    if (asks.contains(job.id)) {
        meet_at_gate(*followed, asks);
    }
    const bool runs = job.state == State::running;
    const bool is_free = gate_open_ || needs_no_admission(*followed);
    if (is_free || (runs && !followed->admitted)) {
        followed->gatecrashed = !is_free && !request_of(*followed).parts.empty();
        followed->admitted = true;
        followed->refused = false;
    }
    tell(*followed);
}

/// Null for a job that has no nodes, or is not ours to follow.
Tracker::Followed* Tracker::follow(const QueuedJob& job) {
    auto found = followed_.find(job.id);
    const bool is_leaving = job.state == State::completing;
    if (found != followed_.end() && is_leaving && found->second.admitted) {
        found->second.job.state = job.state;
        return &found->second;
    }
    const bool has_nodes = job.has_nodes() && !is_leaving && !kit_.ballast.is(job.id);
    if (found != followed_.end() && (!has_nodes || found->second.job.restarts != job.restarts)) {
        drop(job.id, job.state_text != "COMPLETED" && job.state_text != "TIMEOUT");
        found = followed_.end();
    }
    if (!has_nodes) {
        return nullptr;
    }
    if (found != followed_.end() && found->second.job.nodes == job.nodes) {
        found->second.job = job;
        return &found->second;
    }
    const bool is_on_site = std::ranges::any_of(
        hosts_in(job.nodes), [&](const std::string& host) { return node_ids_.contains(host); });
    std::optional<JobDetails> details = is_on_site ? kit_.client.details(job) : JobDetails{};
    if (!details) {
        return nullptr;
    }
    // If it has just ended or moved, no part is shown. Its request then stands in.
    for (auto& [host, part] : details->parts) {
        if (part.threads == 0) {
            const auto parts = static_cast<int>(details->parts.size());
            part = {.gpus = std::min((job.gpus + parts - 1) / parts, max_gpus_per_node),
                    .threads = (job.cpus + parts - 1) / parts};
        }
    }
    const bool is_ours = job.state == State::suspended && kit_.steps.confirm_suspension(job);
    const bool is_new = found == followed_.end();
    Followed& followed = followed_[job.id];
    followed.job = job;
    followed.details = *std::move(details);
    if (is_new && adopting_ && !(is_ours && kit_.notes.of(job.id).parked)) {
        followed.admitted = followed.presumed = true;
    }
    return &followed;
}

bool Tracker::needs_no_admission(const Followed& followed) const {
    return file_->site.mode == Mode::mixed && followed.job.state != State::suspended &&
           is_left_alone(file_->site, request_of(followed).nodes);
}

void Tracker::meet_at_gate(Followed& followed, const Asks& asks) {
    const bool would_start =
        followed.job.state == State::configuring && !gate_open_ && !needs_no_admission(followed);
    // slurmctld runs the prolog again when it restarts.
    if (!would_start || (followed.admitted && !followed.presumed) ||
        request_of(followed).parts.empty()) {
        return kit_.steps.let_pass(asks, followed.job.id);
    }
    if (followed.presumed) {
        tell_ended(followed, true);
        followed.admitted = followed.presumed = false;
    }
    followed.at_gate_since = followed.at_gate_since.value_or(hal::monotonic_now());
}

bool Tracker::has_met(JobId id) const {
    const auto found = followed_.find(id);
    return found != followed_.end() && found->second.at_gate_since && !found->second.admitted;
}

/// Absent while the site's own prolog runs.
std::optional<PartState> Tracker::state_of(const Followed& followed) const {
    const Note& note = kit_.notes.of(followed.job.id);
    if (followed.job.state == State::suspended && note.suspended_in) {
        return note.parked ? PartState::waiting : PartState::frozen;
    }
    // Whoever else has suspended it may resume it unasked.
    if (followed.admitted || followed.job.state != State::configuring) {
        return PartState::running;
    }
    return followed.at_gate_since ? std::optional(PartState::waiting) : std::nullopt;
}

JobRequest Tracker::request_of(const Followed& followed) const {
    const QueuedJob& job = followed.job;
    std::vector<std::pair<Part, NodeId>> seats;
    for (const auto& [host, part] : followed.details.parts) {
        if (const auto node = node_ids_.find(host); node != node_ids_.end()) {
            const NodeType& type = file_->site.type_of(node->second);
            seats.emplace_back(Part{.gpus = std::min(part.gpus, type.gpus),
                                    .threads = std::min(part.threads, type.threads)},
                               node->second);
        }
    }
    std::ranges::stable_sort(seats, std::greater{}, &std::pair<Part, NodeId>::first);

    const bool is_shadow = file_->site.mode == Mode::shadow;
    const bool is_others = job.state == State::suspended && !kit_.notes.of(job.id).suspended_in;
    const bool may_touch =
        (is_shadow || !gate_open_) && !is_others && job.state != State::completing;
    // Suspending a batch job before its launch would lose the launch.
    const bool may_stop = may_touch && (is_shadow || job.state != State::configuring);
    JobRequest request{.id = job.id,
                       .name = job.handle,
                       .user = job.user,
                       .title = followed.details.name,
                       .owner = Owner::slurm,
                       .stops = {.throttle = may_touch && !job.leader,
                                 .freeze = may_stop,
                                 .kill = may_stop && job.batch && job.may_requeue,
                                 .preemptible = false},
                       .time_limit = job.time_limit,
                       .placed = true};
    for (const auto& [part, node] : seats) {
        request.parts.push_back(part);
        request.nodes.push_back(node);
    }
    if (const config::JobClass* found = config::class_of(file_->classes, Owner::slurm, job.qos)) {
        request.priority = found->priority;
        request.guarantee = found->guaranteed ? found->name : "";
    }
    return request;
}

void Tracker::tell(Followed& followed) {
    const std::optional<PartState> state = state_of(followed);
    if (!state || followed.refused) {
        return;
    }
    const QueuedJob& job = followed.job;
    const Duration ran = *state == PartState::waiting ? Duration{} : job.used;
    const Duration age = std::chrono::seconds{seconds_since_1970() - job.submitted};
    // Its time in Slurm's queue was not spent waiting for the core.
    Listed listed{request_of(followed), *state, followed.errand,
                  *state == PartState::waiting ? Duration{} : std::max(age, ran), ran};
    const bool is_due = hal::monotonic_now() >= followed.retell_at;
    if (listed.request.parts.empty() ||
        (followed.told && says_the_same(*followed.told, listed) && !is_due)) {
        return;
    }
    followed.retell_at = is_due ? never : followed.retell_at;
    followed.told = listed;
    events_.emplace_back(std::move(listed));
}

void Tracker::tell_ended(Followed& followed, bool failed) {
    if (std::exchange(followed.told, std::nullopt)) {
        events_.emplace_back(Listed{
            .request = {.id = followed.job.id}, .state = PartState::ended, .failed = failed});
    }
    followed.errand = 0;
}

void Tracker::drop(JobId id, bool failed) {
    if (const auto found = followed_.find(id); found != followed_.end()) {
        tell_ended(found->second, failed);
        followed_.erase(found);
    }
}

void Tracker::refuse(JobId id) {
    if (const auto found = followed_.find(id); found != followed_.end()) {
        found->second.refused = !found->second.admitted;
        found->second.told.reset();
        found->second.errand = 0;
    }
}

Result<void> Tracker::perform(const Errand& errand) {
    const auto found = followed_.find(errand.job);
    if (found == followed_.end() || !found->second.told || gate_open_) {
        return {};
    }
    Followed& followed = found->second;
    Result<void> done = take_step(followed, errand.step);
    // A requeue is answered by the job's end, once its processes have gone.
    if (!done || errand.step != Step::kill) {
        followed.errand = errand.number;
        followed.retell_at = done ? never : hal::monotonic_now() + refusal_memory;
        tell(followed);
    }
    return done;
}

Result<void> Tracker::take_step(Followed& followed, Step step) {
    QueuedJob& job = followed.job;
    if (step == Step::kill) {
        return kit_.steps.requeue(job);
    }
    if (step == Step::freeze) {
        return job.state == State::configuring
                   ? failure("it has yet to be launched")
                   : kit_.steps.suspend(job).map([&] { job.state = State::suspended; });
    }
    if (job.state == State::suspended) {
        return kit_.steps.resume(job).map([&] {
            job.state = State::running;
            followed.admitted = true;
        });
    }
    followed.admitted = true;
    kit_.steps.let_pass(kit_.folder.asks(), job.id);
    return {};
}

std::vector<JobId> Tracker::clear_gate(const Asks& asks) {
    std::vector<JobId> moved;
    const Time long_ago = hal::monotonic_now() - kit_.client.settings().gate_wait;
    for (auto& [id, followed] : followed_) {
        if (!has_met(id) || followed.job.state != State::configuring) {
            continue;
        }
        const JobRequest request = request_of(followed);
        Power need;
        for (std::size_t part = 0; part < request.parts.size(); ++part) {
            need += nameplate_draw(request.parts[part], file_->site.type_of(request.nodes[part]));
        }
        const bool is_due = followed.refused || *followed.at_gate_since <= long_ago;
        if (followed.job.movable() && is_due && kit_.steps.move(followed.job, need.milli / 1000)) {
            moved.push_back(id);
            kit_.steps.let_pass(asks, id);
        } else if (kit_.steps.preserve(followed.job)) {
            followed.job.state = State::suspended;
            kit_.steps.let_pass(asks, id);
        }
    }
    for (const JobId id : moved) {
        drop(id, true);
    }
    return moved;
}

std::vector<std::string> Tracker::gatecrashers() const {
    std::vector<std::string> handles;
    for (const auto& [id, followed] : followed_) {
        if (followed.gatecrashed) {
            handles.push_back(followed.job.handle);
        }
    }
    return handles;
}

}  // namespace headroom::slurm
