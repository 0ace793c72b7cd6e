#include "policy/staging/stage_planner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policy/estimator.hpp"
#include "policy/queue/prospects.hpp"

namespace headroom {
namespace {

/// What a plan allows a node that is off to come back.
constexpr Duration absent_node_allowance = std::chrono::minutes{10};

}  // namespace

template <typename RoomOn>
Placement StagePlanner::first_with_room(const Stay& stay, const Placement& nodes, Placement taken,
                                        const RoomOn& room) const {
    std::map<DiskId, std::int64_t> added;
    for (const NodeId node : nodes) {
        if (taken.size() == stay.request.parts.size()) {
            break;
        }
        const DiskId disk = disks_.of(node);
        if (std::int64_t& mib = added[disk]; mib + stay.files.quota_mib <= room(disk)) {
            mib += stay.files.quota_mib;
            taken.push_back(node);
        }
    }
    return taken;
}

tl::expected<Placement, Intake::Refusal> StagePlanner::appraise(const Stay& stay) {
    auto usual = intake_.foresee(stay.request, stay.from);
    if (!usual) {
        return usual;
    }
    const auto capacity = [&](DiskId disk) { return disks_.capacity(disk); };
    for (const Placement& tried : {*usual, suitable_nodes(stay)}) {
        Placement nodes = first_with_room(stay, tried, {}, capacity);
        if (nodes.size() == usual->size() && could_run_on(stay, nodes)) {
            return nodes;
        }
    }
    const Disk& disk = disks_.all()[disks_.of(usual->front())];
    return tl::unexpected(Intake::Refusal{
        HoldReason::disk, usual->size() == 1
                              ? fmt::format("it can never run: it needs {} of disk, and {} has {}",
                                            size_text(stay.files.quota_mib), disk.name,
                                            size_text(disk.capacity_mib.value_or(0)))
                              : fmt::format("it can never run: too few nodes have {} of disk each",
                                            size_text(stay.files.quota_mib))});
}

std::optional<StagePlanner::Seating> StagePlanner::choose(Time now, const Stay& stay,
                                                          Time ready_by) {
    const std::size_t count = stay.request.parts.size();
    const Room need = StageCalendar::room_of(stay.request.parts.front());
    std::vector<StageCalendar::Offer> offers;
    std::vector<bool> holds(ledger_.site().nodes.size());
    for (const NodeId node : stay.nodes) {
        offers.push_back({node, now, need});
        holds[index_of(node)] = true;
    }
    for (const NodeId node : suitable_nodes(stay)) {
        if (!holds[index_of(node)] && open_to(now, stay, node)) {
            const bool there = ledger_.rooms().connected(node) && !ledger_.closed(node);
            offers.push_back(
                {node, there ? ready_by : std::max(ready_by, now + absent_node_allowance), need});
        }
    }
    Seating seating;
    const auto pick = [&](const std::vector<bool>& free) {
        Placement kept;
        Placement others;
        for (std::size_t index = 0; index < offers.size(); ++index) {
            if (free[index]) {
                (index < stay.nodes.size() ? kept : others).push_back(offers[index].node);
            }
        }
        seating.nodes = first_with_room(stay, others, std::move(kept),
                                        [&](DiskId disk) { return disks_.free(disk); });
        return seating.nodes.size() == count;
    };
    if (offers.size() < count || !pick(std::vector<bool>(offers.size(), true))) {
        return std::nullopt;
    }
    seating.start = calendar_.earliest(now, stay, offers, count, pick);
    return could_run_on(stay, seating.nodes) ? std::optional(std::move(seating)) : std::nullopt;
}

bool StagePlanner::has_disk(Time now, const Stay& stay, const Placement& nodes) const {
    return std::ranges::all_of(nodes, [&](NodeId node) { return open_to(now, stay, node); }) &&
           first_with_room(stay, nodes, {}, [&](DiskId disk) {
               return disks_.free(disk);
           }).size() == nodes.size();
}

std::vector<NodeId> StagePlanner::suitable_nodes(const Stay& stay) const {
    const Site& site = ledger_.site();
    std::vector<NodeId> nodes = stay.request.nodes;
    if (nodes.empty()) {
        nodes.reserve(site.nodes.size());
        for (const NodeId node : site.nodes.ids()) {
            nodes.push_back(node);
        }
    }
    const Room need = StageCalendar::room_of(stay.request.parts.front());
    std::erase_if(nodes, [&](NodeId node) {
        const NodeType& type = site.type_of(node);
        return !Room{type.gpus, type.threads, type.memory_mib}.holds(need) ||
               !has_model(type, stay.request.gpu_models);
    });
    if (const std::optional<Fit> fit = site.queue.placement;
        fit && *fit != Fit::first && *fit != Fit::best) {
        std::ranges::stable_sort(nodes, {}, [&](NodeId node) {
            const Part& part = stay.request.parts.front();
            const Speed speed = speed_of(part, site.type_of(node));
            return fit == Fit::least_energy
                       ? energy_cost(nameplate_draw(part, site.type_of(node)), speed)
                       : -speed.milli;
        });
    }
    return nodes;
}

bool StagePlanner::open_to(Time now, const Stay& stay, NodeId node) const {
    const DiskId disk = disks_.of(node);
    // Files for a few busy nodes must not fill a shared disk, and leave its other nodes idle.
    if (!stay.from && !disks_.within_share(node, stay.files.quota_mib)) {
        return false;
    }
    // What is planned ahead may be waiting for the very job that this is a member of.
    const bool crowded =
        !stay.request.joint &&
        calendar_.planned_ahead(now, node, stay.request.priority) >= most_planned_ahead;
    return disks_.free(disk) >= stay.files.quota_mib && !crowded && !queue_.kept_from(stay, disk) &&
           !queue_.kept_from(stay, std::nullopt);
}

/// Its parts could all be under one limit that they would never fit together.
bool StagePlanner::could_run_on(const Stay& stay, const Placement& nodes) {
    JobRequest pinned = stay.request;
    pinned.nodes = nodes;
    return intake_.foresee(std::move(pinned), stay.from).has_value();
}

}  // namespace headroom
