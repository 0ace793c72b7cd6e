#include <fmt/core.h>

#include <algorithm>

#include "agent/kubernetes/adapter.hpp"
#include "agent/program/text_table.hpp"
#include "agent/protocol/bounds.hpp"

// The part of `Adapter` that turns workloads into what the core is told.

namespace headroom::agent::kubernetes {
namespace {

/// A group's packing gets a turn of at least this long, and then of one part in so many of its
/// wait, so that nodes which are kept for it have time to drain.
constexpr Duration shortest_packing_turn = std::chrono::seconds{2};
constexpr int packing_turns_in_wait = 4;

bool says_the_same(const Listed& one, const Listed& other) {
    const auto gist = [](const Listed& listed) {
        const JobRequest& request = listed.request;
        return std::tie(listed.state, listed.number, request.parts, request.nodes, request.stops,
                        request.aliases);
    };
    return gist(one) == gist(other);
}

void take_bundles(const std::vector<Bundle>& bundles, JobRequest& request) {
    request.parts.reserve(bundles.size());
    for (const Bundle& bundle : bundles) {
        request.parts.push_back(bundle.part);
        if (bundle.pods.front() != request.id) {
            request.aliases.insert(request.aliases.end(), bundle.pods.begin(), bundle.pods.end());
        }
    }
    std::ranges::sort(request.aliases);
}

}  // namespace

void Adapter::flush() {
    if (!unlisted_.empty()) {
        return;
    }
    for (std::set<JobId> changed; !(changed = workloads_.take_changed()).empty();) {
        // What holds watts goes first, and then what waits in the order of its arrival.
        std::vector<std::tuple<bool, Time, JobId>> in_order;
        for (const JobId id : changed) {
            if (Workload* workload = workloads_.find(id)) {
                pursue(*workload);
                in_order.emplace_back(!workload->placed, submitted(*workload), id);
            }
        }
        std::ranges::sort(in_order);
        for (const auto& [waits, since, id] : in_order) {
            list(workloads_.all().at(id));
        }
    }
    if (std::exchange(owes_all_listed_, false)) {
        outlets_.tell(AllListed{Owner::kubernetes});
    }
    write_next_note();
}

void Adapter::list(Workload& workload) {
    if (workload.pods.empty()) {
        unlist(workload);
        busy_.erase(workload.id);
        return workloads_.remove(workload.id);
    }
    if (workload.task && workload.told) {
        return;
    }
    const Result<Listed> listed = workload.placed ? as_placed(workload) : as_waiting(workload);
    if (!listed) {
        unlist(workload);
        return explain(workload, listed.error());
    }
    const bool frozen = listed->state == PartState::frozen;
    const bool thawed = workload.told && workload.told->state == PartState::frozen && !frozen;
    for (const JobId id : workload.placed ? workload.pods : std::set<JobId>{}) {
        Tracked& tracked = inventory_.pods.at(id);
        Note note = tracked.note.value_or(tracked.pod.note);
        const bool stale = thawed || released_ || (note.frozen && !frozen);
        annotate(tracked, {stale ? "" : note.why, freezers_.is_frozen(tracked.seat, id)});
    }
    if (!workload.told || !says_the_same(*workload.told, *listed)) {
        workload.told = *listed;
        outlets_.tell(*listed);
    }
}

void Adapter::unlist(Workload& workload) const {
    if (std::exchange(workload.told, std::nullopt)) {
        outlets_.tell(Listed{.request = {.id = workload.id, .owner = Owner::kubernetes},
                             .state = PartState::ended,
                             .failed = workload.failed || !workload.placed});
        workload.answered = 0;
        if (workload.task) {
            workload.task->errand.number = 0;
            workload.task->next.reset();
        }
    }
}

PodList Adapter::pods_in(const Workload& workload) const {
    PodList pods;
    pods.reserve(workload.pods.size());
    for (const JobId id : workload.pods) {
        pods.push_back(&inventory_.pods.at(id).pod);
    }
    return pods;
}

Time Adapter::submitted(const Workload& workload) const {
    return workload.pods.empty() ? Time{} : inventory_.pods.at(*workload.pods.begin()).submitted;
}

/// All but its parts and nodes. A group has the rank of its most important pod.
Listed Adapter::outline(const Workload& workload) const {
    const Pod& pod = *std::ranges::max(pods_in(workload), {}, &Pod::priority);
    const config::JobClass* rank =
        config::class_of(file_->classes, Owner::kubernetes, pod.priority_class);
    Listed listed{.number = workload.answered};
    JobRequest& request = listed.request;
    request.id = workload.id;
    request.name = printable(workload.group.empty() ? pod.full_name() : workload.group);
    request.user = pod.space;
    request.title = printable(pod.image.substr(0, longest_title));
    request.owner = Owner::kubernetes;
    request.stops = stops_of(workload);
    request.priority = rank != nullptr
                           ? rank->priority
                           : std::clamp(pod.priority, -highest_priority, highest_priority);
    request.guarantee = rank != nullptr && rank->guaranteed ? rank->name : "";
    request.time_limit = pod.time_limit;
    listed.age = outlets_.now() - inventory_.pods.at(pod.id).submitted;
    if (pod.started) {
        const auto ran = std::chrono::system_clock::now() - *pod.started;
        listed.ran = std::clamp(std::chrono::floor<Duration>(ran), Duration{}, listed.age);
    }
    return listed;
}

/// Or why it waits where the core does not see it.
Result<Listed> Adapter::as_waiting(Workload& workload) {
    if (const Result<void> ready = check_ready(workload); !ready) {
        return failure(ready.error());
    }
    PodList pods = pods_in(workload);
    std::erase_if(pods, [&](const Pod* pod) { return inventory_.belongs_elsewhere(*pod); });
    if (pods.empty()) {
        for (const JobId id : std::set(workload.pods)) {
            lift_gate(inventory_.pods.at(id), {});
            refile(inventory_.pods.at(id));
        }
        return failure("");
    }
    std::vector<NodeId> nodes = inventory_.nodes_open_to(pods);
    if (nodes.empty()) {
        return failure(
            "waiting for a node that is open, large enough, and allowed by its selectors and "
            "tolerations");
    }
    std::erase_if(nodes, [&](NodeId node) {
        return workload.crowded.contains(file_->site.nodes[node].name);
    });
    if (pods.size() > 1) {
        repack(workload, pods, nodes);
    }
    workload.bundles = bundles_for(pods, nodes, workload.packing.most_each);
    if (workload.bundles.size() > nodes.size()) {
        return failure("waiting for room on the nodes that it may use");
    }
    Listed listed = outline(workload);
    take_bundles(workload.bundles, listed.request);
    listed.request.nodes = std::move(nodes);
    return listed;
}

/// Each turn doubles the pods on a node. After the tightest packing comes the loosest.
void Adapter::repack(Workload& workload, const PodList& pods, const std::vector<NodeId>& nodes) {
    Packing& packing = workload.packing;
    const bool turns = std::exchange(packing.turn_is_over, false);
    if (turns) {
        const std::vector<Bundle> tighter =
            bundles_for(pods, nodes, 2 * fullest_of(workload.bundles));
        const bool worth_a_turn =
            tighter.size() < workload.bundles.size() && fullest_of(tighter) < packing.refused;
        packing.most_each = worth_a_turn ? fullest_of(tighter) : 1;
    }
    if (!std::exchange(packing.turn_is_timed, true) || turns) {
        const Time now = outlets_.now();
        const Duration turn = (now - submitted(workload)) / packing_turns_in_wait;
        packing_turns_.emplace(
            now + (turns ? std::max(turn, shortest_packing_turn) : shortest_packing_turn),
            workload.id);
    }
}

/// Largest first. With no `most_each`, pods get a node each, or else are packed tightly.
std::vector<Bundle> Adapter::bundles_for(const PodList& pods, const std::vector<NodeId>& nodes,
                                         std::size_t most_each) const {
    const std::size_t evenly = nodes.empty() ? 1 : (pods.size() + nodes.size() - 1) / nodes.size();
    const std::set<std::string>& gpus = settings().gpu_resources;
    most_each = most_each == 0 && evenly > 1 ? pods.size() : std::max(most_each, evenly);
    const std::vector<PodList> packed =
        pack(pods, most_each == 1 ? Amounts{} : inventory_.least_capacity(nodes), most_each, gpus);
    std::vector<Bundle> bundles;
    bundles.reserve(packed.size());
    for (const PodList& together : packed) {
        bundles.push_back(bundle_of(together, gpus));
    }
    std::ranges::stable_sort(bundles, std::greater{}, &Bundle::part);
    return bundles;
}

Result<void> Adapter::check_ready(const Workload& workload) const {
    const PodList pods = pods_in(workload);
    if (workload.rests_until) {
        return failure("the API server refused to lift its gate; Headroom will try again");
    }
    for (const Pod* pod : pods) {
        if (!pod->other_gate.empty()) {
            return failure("waiting for the gate " + pod->other_gate + " to be lifted first");
        }
    }
    if (workload.group.empty()) {
        return {};
    }
    // What an earlier run left under the same name does not count.
    const auto present = std::ranges::count_if(workloads_.pods_of(workload.group), [&](JobId id) {
        const Tracked& member = inventory_.pods.at(id);
        const std::string& owner = member.pod.owner.uid;
        return !member.leaving() ||
               (member.pod.succeeded && !owner.empty() && owner == pods[0]->owner.uid);
    });
    if (const int size = std::ranges::max(pods, {}, &Pod::group_size)->group_size; present < size) {
        return failure(fmt::format("waiting for all {} pods of its group to be created", size));
    }
    return {};
}

Listed Adapter::as_placed(const Workload& workload) const {
    std::map<NodeId, PodList> by_node;
    for (const JobId id : workload.pods) {
        const Tracked& tracked = inventory_.pods.at(id);
        by_node[inventory_.site_node(tracked.seat).value_or(NodeId{})].push_back(&tracked.pod);
    }
    std::vector<std::pair<NodeId, Bundle>> seats;
    seats.reserve(by_node.size());
    for (const auto& [node, pods] : by_node) {
        Part& part =
            seats.emplace_back(node, bundle_of(pods, settings().gpu_resources)).second.part;
        part.gpus = std::min(part.gpus, file_->site.type_of(node).gpus);
    }
    std::ranges::stable_sort(seats, std::greater{},
                             [](const auto& one) { return one.second.part; });
    Listed listed = outline(workload);
    std::vector<Bundle> bundles;
    bundles.reserve(seats.size());
    for (const auto& [node, bundle] : seats) {
        listed.request.nodes.push_back(node);
        bundles.push_back(bundle);
    }
    take_bundles(bundles, listed.request);
    listed.request.placed = true;
    listed.state = is_frozen(workload) && admits() ? PartState::frozen : PartState::running;
    return listed;
}

Stops Adapter::stops_of(const Workload& workload) const {
    const auto stays = [&](JobId id) { return !inventory_.pods.at(id).leaving(); };
    const bool ours = governs(inventory_.pods.at(*workload.pods.begin()).pod) && !released_;
    const bool stoppable =
        ours && !workload.rests_until && std::ranges::any_of(workload.pods, stays);
    const bool evicts = can_evict(workload);
    return {.throttle = ours,
            .freeze = stoppable && (evicts || !workload.placed || can_freeze(workload)),
            .kill = stoppable && evicts,
            .preemptible = false};
}

bool Adapter::can_evict(const Workload& workload) const {
    return std::ranges::all_of(pods_in(workload), [&](const Pod* pod) {
        return settings().evict_owners.contains(pod->owner.kind);
    });
}

bool Adapter::can_freeze(const Workload& workload) const {
    return std::ranges::all_of(workload.pods, [&](JobId id) {
        return is_spared(id) || freezers_.serves(inventory_.pods.at(id).seat);
    });
}

bool Adapter::is_spared(JobId pod) const {
    const std::optional<NodeId> node = inventory_.site_node(inventory_.pods.at(pod).seat);
    return node && is_left_alone(file_->site, {&*node, 1});
}

bool Adapter::is_frozen(const Workload& workload) const {
    bool any = false;
    for (const JobId id : workload.pods) {
        const Tracked& tracked = inventory_.pods.at(id);
        const bool frozen = freezers_.is_frozen(tracked.seat, id);
        if (!frozen && !tracked.leaving() && !is_spared(id)) {
            return false;
        }
        any = any || frozen;
    }
    return any;
}

}  // namespace headroom::agent::kubernetes
