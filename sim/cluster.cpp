#include "sim/cluster.hpp"

#include "sim/cluster_parts.hpp"

namespace headroom::sim {

Cluster::Cluster(const Site& site, ClusterOptions options)
    : parts_(std::make_unique<Parts>(site, std::move(options))) {
    for (const NodeId node : parts_->options.without_nvml) {
        parts_->machines[node].has_nvml = false;
    }
    parts_->run_due_gpus();
    tell(ClockSet{Time{-parts_->options.start}});
    for (const NodeId node : site.nodes.ids()) {
        set_delay(node, parts_->options.network_delay);
    }
    if (parts_->site.sleep) {
        parts_->begin_asleep(*this);
    }
    for (const NodeId node : site.nodes.ids()) {
        parts_->connect(node);
    }
}

Cluster::~Cluster() = default;

void Cluster::submit(SimJob job) {
    parts_->hosts.add(job);
    parts_->wake_at = now();
    if (job.request.owner == Owner::run) {
        const JobId id = job.request.id;
        const NodeId node = job.request.nodes.at(0);
        assert(agent(node) != nullptr);
        parts_->tell_agent(node, Submit{std::move(job.request)});
        if (!parts_->machines[node].agent.part(now(), id)) {
            // The node refused it without asking the controller.
            parts_->effects.outcomes.push_back({.job = id, .refused = HoldReason::gpus});
        }
    } else {
        tell(Submit{std::move(job.request)});
    }
}

void Cluster::cancel(NodeId node, JobId job) {
    parts_->hosts.lose(now(), job);
    parts_->tell_agent(node, JobGone{job, true});
    parts_->wake_at = now();
}

void Cluster::tell(const Event& event) {
    if (!controller_runs()) {
        return;
    }
    if (const auto* limit = std::get_if<SetLimit>(&event)) {
        parts_->stored_limits[limit->domain] = *limit;
    } else if (const auto* mark = std::get_if<Mark>(&event)) {
        parts_->stored_marks[mark->subject] = *mark;
    } else if (const auto* clock = std::get_if<ClockSet>(&event)) {
        parts_->clock = *clock;
    }
    parts_->tell_controller(event);
}

void Cluster::release(NodeId node) {
    parts_->tell_agent(node, Release{});
    parts_->wake_at = now();
}

void Cluster::set_faults(JobId job, const JobFaults& faults) {
    parts_->hosts.set_faults(job, faults);
}

void Cluster::set_stranger(NodeId node, std::size_t gpu, std::optional<Power> wanted) {
    parts_->modelled_gpus().set_stranger(now(), node, gpu, wanted);
}

void Cluster::set_vanished(NodeId node, std::size_t gpu, bool vanished) {
    parts_->modelled_gpus().set_vanished(now(), node, gpu, vanished);
}

void Cluster::set_limits_stuck(NodeId node, bool stuck) {
    parts_->modelled_gpus().set_limits_stuck(now(), node, stuck);
}

Time Cluster::next_event() const {
    return std::min({parts_->wake_at, parts_->next_chore, parts_->next_on_hosts(),
                     parts_->uplinks.next_arrival(), parts_->downlinks.next_arrival()});
}

void Cluster::run_until(Time time) {
    advance_to(time);
    parts_->finish_instant();
}

void Cluster::advance_to(Time time) {
    assert(time >= now() && time != never);
    for (Time next = next_event(); next < time; next = next_event()) {
        parts_->now = std::max(next, now());
        parts_->finish_instant();
    }
    parts_->now = time;
}

Time Cluster::now() const { return parts_->now; }
const Controller& Cluster::controller() const { return *parts_->controller; }
bool Cluster::controller_runs() const { return parts_->controller_runs; }

const NodeAgent* Cluster::agent(NodeId node) const {
    return parts_->machines[node].runs ? &parts_->machines[node].agent : nullptr;
}

bool Cluster::linked(NodeId node) const {
    return parts_->links[node].commands_pass && parts_->links[node].reports_pass;
}

const std::optional<Fallback>& Cluster::fallback(NodeId node) const {
    return parts_->machines[node].fallback;
}

bool Cluster::exists(JobId job) const { return parts_->hosts.has(job); }
Power Cluster::job_power(JobId job) const { return parts_->hosts.draw(job); }
Power Cluster::node_power(NodeId node) const { return parts_->power.of(node); }
Power Cluster::all_nodes_power() const { return parts_->power.of_all(); }
Power Cluster::row_power(RowId row) const { return parts_->power.of(row); }
std::optional<Activity> Cluster::activity(JobId job) const { return parts_->hosts.activity(job); }
std::int64_t Cluster::mebibytes_saved() const { return parts_->hosts.mebibytes_saved(); }
Duration Cluster::work_lost() const { return parts_->hosts.work_lost(); }
const LostWork& Cluster::lost_to_steps() const { return parts_->hosts.lost_to_steps(); }
bool Cluster::throttled(JobId job) const { return parts_->hosts.throttled(job); }

Power Cluster::gpu_limit(NodeId node, std::size_t gpu) const {
    return parts_->modelled_gpus().limit(node, gpu);
}

}  // namespace headroom::sim
