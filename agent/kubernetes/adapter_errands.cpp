#include <fmt/core.h>

#include <algorithm>

#include "agent/kubernetes/adapter.hpp"

// The part of `Adapter` that starts, evicts, freezes and thaws.

namespace headroom::agent::kubernetes {
namespace {

/// A breaker does not wait for a slow API server, so after this the nodes are asked instead.
constexpr Duration longest_eviction = std::chrono::seconds{1};
constexpr Duration longest_order = std::chrono::seconds{2};
constexpr Duration rest_after_failure = std::chrono::seconds{10};

}  // namespace

void Adapter::begin(Workload& workload, const Errand& errand) {
    if (workload.task && workload.task->stage == Task::Stage::lifting) {
        workload.task->next = errand;
        return;
    }
    if (workload.task && workload.task->eviction_called_off) {
        *workload.task->eviction_called_off = true;
    }
    Task& task = workload.task.emplace(Task{errand});
    busy_.insert(workload.id);
    workloads_.touch(workload.id);
    if (workload.pods.empty()) {
        return;
    }
    if (!workload.placed) {
        if (errand.step == Step::start) {
            start(workload, task);
        }
    } else if (errand.step == Step::thaw || errand.step == Step::start) {
        order(workload, task, false);
    } else if (can_evict(workload) && (problems_.empty() || !can_freeze(workload))) {
        evict(workload, task);
    } else if (errand.step == Step::freeze) {
        order(workload, task, true);
    }
}

/// The core's books know GPUs, threads and memory. The scheduler knows more, and a pin is final.
void Adapter::start(Workload& workload, Task& task) {
    if (task.errand.nodes.size() != workload.bundles.size()) {
        return;
    }
    if (!problems_.empty()) {
        task.stage = Task::Stage::postponed;
        return;
    }
    std::map<JobId, std::string> pins;
    bool fits = true;
    for (std::size_t part = 0; part < workload.bundles.size(); ++part) {
        const std::string& node = file_->site.nodes[task.errand.nodes[part]].name;
        PodList pods;
        for (const JobId id : workload.bundles[part].pods) {
            pods.push_back(&inventory_.pods.at(id).pod);
            pins[id] = node;
        }
        if (!inventory_.has_room(node, pods)) {
            fits = false;
            workload.crowded.insert(node);
            crowded_out_[node].insert(workload.id);
        }
    }
    if (!fits) {
        return;
    }
    workloads_.place(workload);
    for (const JobId id : std::set(workload.pods)) {
        Tracked& tracked = inventory_.pods.at(id);
        lift_gate(tracked, pins[id]);
        refile(tracked);
    }
    workload.failed = false;
}

void Adapter::lift_gate(Tracked& tracked, const std::string& node) {
    tracked.lifted = tracked.lifting = true;
    tracked.note = Note{};
    reseat(tracked, node);
    send_lift(tracked);
}

/// A node's name is exact, where a hostname label may not be.
void Adapter::send_lift(const Tracked& tracked) {
    const Pod& pod = tracked.pod;
    std::vector<Requirement> fields;
    if (!tracked.seat.empty()) {
        fields.push_back({node_name_field, "In", {tracked.seat}});
    } else if (admits() && governs(pod) &&
               bundle_of({&pod}, settings().gpu_resources).part.gpus > 0) {
        // It has no watts on the site. A requirement on a field takes only one value.
        std::ranges::transform(inventory_.site_nodes_selected_by(pod), std::back_inserter(fields),
                               [](const std::string& node) {
                                   return Requirement{node_name_field, "NotIn", {node}};
                               });
    }
    cluster_.lift_gate(pod, fields, [this, id = tracked.pod.id](const Answer& answer) {
        take_lift(id, answer);
        flush();
    });
}

void Adapter::take_lift(JobId pod, const Answer& answer) {
    const bool refused = answer.status == invalid || answer.status == conflict;
    const bool certain = answer.ok() || answer.status == not_found || refused;
    Tracked* tracked = inventory_.find(pod);
    if (answer.ok()) {
        set_alarm(AlarmKind::gate_failing, "kubernetes gate", "");
    }
    if (tracked == nullptr || !tracked->lifting) {
        return;
    }
    const std::string name = tracked->pod.full_name();
    // With no clear answer the gate may be gone, so the watts stay with it.
    if (!certain || (refused && tracked->seat.empty())) {
        lifts_to_repeat_.insert(pod);
        if (answer.status != 0 && !alarms_.contains({AlarmKind::gate_failing, "kubernetes gate"})) {
            set_alarm(AlarmKind::gate_failing, "kubernetes gate",
                      fmt::format("cannot lift the gate of {}: {}", name, answer.problem));
        }
        return;
    }
    tracked->lifting = false;
    if (refused) {
        outlets_.log(fmt::format("cannot lift the gate of {}: {}", name, answer.problem));
        tracked->lifted = false;
        reseat(*tracked, {});
    }
    refile(*tracked);
    if (Workload* workload = refused ? workloads_.find(tracked->workload) : nullptr) {
        rest(*workload);
    }
}

void Adapter::evict(Workload& workload, Task& task) {
    std::vector<Pod> pods;
    for (const JobId id : workload.pods) {
        if (const Tracked& tracked = inventory_.pods.at(id); !tracked.leaving()) {
            pods.push_back(tracked.pod);
        }
    }
    const auto called_off = std::make_shared<std::atomic<bool>>(false);
    task.stage = Task::Stage::evicting;
    task.eviction_called_off = called_off;
    if (task.errand.step == Step::freeze && can_freeze(workload)) {
        task.deadline = outlets_.now() + longest_eviction;
    }
    cluster_.evict(std::move(pods), called_off,
                   [this, id = workload.id, called_off](const Evictions& outcome) {
                       take_evictions(id, *called_off, outcome);
                       flush();
                   });
}

void Adapter::take_evictions(JobId id, const std::atomic<bool>& called_off,
                             const Evictions& outcome) {
    for (const JobId pod : outcome.evicted) {
        if (Tracked* tracked = inventory_.find(pod)) {
            tracked->evicted = true;
            outlets_.log("evicted " + tracked->pod.full_name());
        }
    }
    Workload* workload = workloads_.find(id);
    if (workload == nullptr || workload->pods.empty() || !workload->task || called_off) {
        return;
    }
    workloads_.touch(id);
    Task& task = *workload->task;
    if (outcome.refusal.empty()) {
        task.stage = Task::Stage::departing;
        return;
    }
    outlets_.log(
        fmt::format("{} is not evicted: {}", pods_in(*workload)[0]->full_name(), outcome.refusal));
    task.stage = Task::Stage::ordered;
    if (task.errand.step == Step::freeze) {
        order(*workload, task, true);
    }
}

void Adapter::order(const Workload& workload, Task& task, bool frozen) {
    task.stage = Task::Stage::ordered;
    task.deadline = outlets_.now() + longest_order;
    if (frozen && (!can_freeze(workload) || released_)) {
        return;
    }
    std::map<std::string, std::vector<JobId>> by_node;
    for (const JobId id : workload.pods) {
        if (!is_spared(id)) {
            by_node[inventory_.pods.at(id).seat].push_back(id);
        }
    }
    for (const auto& [node, pods] : by_node) {
        if (const std::optional<std::uint32_t> number = freezers_.order(node, pods, frozen)) {
            task.orders[node] = *number;
        }
    }
}

void Adapter::pursue(Workload& workload) {
    if (!workload.task || workload.pods.empty()) {
        return;
    }
    Task& task = *workload.task;
    const bool late = outlets_.now() > task.deadline;
    if (task.stage == Task::Stage::evicting && late) {
        *task.eviction_called_off = true;
        return order(workload, task, true);
    }
    const auto is_lifting = [&](JobId id) { return inventory_.pods.at(id).lifting; };
    const auto is_over = [&](const auto& one) { return freezers_.is_over(one.first, one.second); };
    const bool over =
        (task.stage == Task::Stage::lifting && std::ranges::none_of(workload.pods, is_lifting)) ||
        (task.stage == Task::Stage::postponed && problems_.empty()) ||
        (task.stage == Task::Stage::ordered && (late || std::ranges::all_of(task.orders, is_over)));
    if (!over) {
        return;
    }
    const Step step = task.errand.step;
    const std::optional<Errand> next = task.next;
    workload.answered = task.errand.number;
    workload.task.reset();
    busy_.erase(workload.id);
    if (workload.placed && (step == Step::kill || (step == Step::freeze && !is_frozen(workload)))) {
        rest(workload);
        explain(workload, "");
        next_retry_ = {};  // Some of its pods may have frozen.
    }
    if (next) {
        begin(workload, *next);
    }
}

void Adapter::rest(Workload& workload) {
    workload.rests_until = outlets_.now() + rest_after_failure;
    resting_.insert(workload.id);
}

/// Thaws what the core does not know to be frozen, and so never would: part of a group, or all once
/// Headroom is released.
void Adapter::thaw_strays() {
    for (auto& [node, pods] : freezers_.all_frozen()) {
        std::erase_if(pods, [&](JobId id) {
            const Tracked* tracked = inventory_.find(id);
            const Workload* workload =
                tracked != nullptr ? workloads_.find(tracked->workload) : nullptr;
            return workload != nullptr && admits() &&
                   (workload->task || is_frozen(*workload) || !can_freeze(*workload));
        });
        if (!pods.empty()) {
            freezers_.order(node, pods, false);
        }
    }
}

}  // namespace headroom::agent::kubernetes
