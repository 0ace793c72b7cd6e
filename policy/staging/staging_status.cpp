#include <fmt/core.h>

#include <algorithm>

#include "policy/quantity_text.hpp"
#include "policy/staging/staging.hpp"

// What `Staging` tells users and operators.

namespace headroom {
namespace {

StageStatus stage_status_of(const Stay& stay) {
    const bool planned = stay.keeps_to_plan && stay.state < StageState::running;
    return {stay.state, stay.files, planned ? stay.start : std::nullopt, stay.times_late};
}

/// All of its time before the queue counts as a wait for room.
void add_stay(Time now, const Stay& stay, JobStatus& job) {
    job.staging = stage_status_of(stay);
    job.submitted = stay.submitted;
    job.waits.room += stay.queued_at.value_or(now) - stay.submitted;
}

/// A remote source has no known size.
std::string files_text(std::optional<std::int64_t> mib) {
    return mib > 0 ? size_text(*mib) : "its files";
}

}  // namespace

StagingStatus Staging::status() const {
    StagingStatus status{slots_.copying_in(), slots_.copying_out(), slots_.waiting()};
    for (const auto& [id, stay] : stays_) {
        status.waiting_for_disk += stay.nodes.empty() ? 1 : 0;
    }
    for (const DiskId id : disks_.all().ids()) {
        if (const Disk& disk = disks_.all()[id]; disk.capacity_mib || disks_.held(id) > 0) {
            status.disks.push_back({disk.name, disk.capacity_mib, disks_.held(id)});
        }
    }
    return status;
}

std::optional<StagingStatus> Staging::idle_status(const Site& site) {
    StagingStatus status;
    for (const Disk& disk : site.staging.disks) {
        if (disk.capacity_mib) {
            status.disks.push_back({disk.name, disk.capacity_mib});
        }
    }
    return status.disks.empty() && !site.staging.most_transfers ? std::nullopt
                                                                : std::optional(status);
}

void Staging::add_to(Time now, std::vector<JobStatus>& jobs) const {
    std::set<JobId> submitted;
    std::set<PartyKey> joined;
    for (JobStatus& job : jobs) {
        if (job.request.joint) {
            joined.emplace(job.request.user, job.request.joint->key);
        }
        if (const auto found = job.request.claim ? stays_.find(*job.request.claim) : stays_.end();
            found != stays_.end()) {
            add_stay(now, found->second, job);
            submitted.insert(found->first);
        }
    }
    for (const auto& [id, stay] : stays_) {
        const bool merged = stay.state == StageState::running && stay.request.joint &&
                            joined.contains(key_of(stay));
        if (!submitted.contains(id) && !merged) {
            jobs.push_back(survey(now, stay));
        }
    }
    std::ranges::stable_sort(jobs, {}, &JobStatus::submitted);
}

void Staging::add_to(Time now, std::string_view name, std::optional<JobStatus>& job) const {
    for (const auto& [id, stay] : stays_) {
        if (stay.request.name != name) {
            continue;
        }
        if (job) {
            add_stay(now, stay, *job);
        } else {
            job = survey(now, stay);
        }
    }
}

/// Each that has had to stop on its way is told why, once.
void Staging::announce(const Moment& moment) {
    std::set<JobId> told;
    for (const JobId id : std::exchange(to_tell_, {})) {
        const auto found = stays_.find(id);
        if (found == stays_.end() || !hold_of(found->second) || !told.insert(id).second) {
            continue;
        }
        const Stay& stay = found->second;
        moment.log("hold", stay.request.name, [&] { return describe(moment.now, stay); },
                   {.hold = hold_of(stay)});
        if (stay.from) {
            moment.effects.messages.push_back(
                {*stay.from, Notice{id, false, describe(moment.now, stay)}});
        }
    }
}

std::optional<HoldReason> Staging::hold_of(const Stay& stay) const {
    if (stay.state != StageState::queued && stay.state != StageState::waiting &&
        stay.state != StageState::ran) {
        return std::nullopt;
    }
    if (!open_) {
        return HoldReason::starting;
    }
    if (stay.from && lost_.contains(*stay.from)) {
        return HoldReason::node_down;
    }
    if (stay.nodes.empty()) {
        return stay.ticket ? HoldReason::disk : HoldReason::node_down;
    }
    return stay.state == StageState::waiting ? HoldReason::reserved : HoldReason::transfer;
}

std::string Staging::describe(Time now, const Stay& stay) const {
    const std::optional<HoldReason> hold = hold_of(stay);
    const std::optional<Time> start = stage_status_of(stay).planned_start;
    const std::string plan =
        start > now ? fmt::format(", and planned to start in {}", to_text(*start - now)) : "";
    if (hold == HoldReason::starting) {
        return "waiting for the controller to hear from its nodes and meters";
    }
    if (hold == HoldReason::node_down) {
        return stay.nodes.empty()
                   ? fmt::format("waiting for all {} nodes to join \"{}\"",
                                 stay.request.joint.value().nodes, key_of(stay).second)
                   : "waiting for its node to connect";
    }
    if (hold == HoldReason::disk) {
        return describe_disk_wait(now, stay);
    }
    if (hold == HoldReason::transfer) {
        return fmt::format("waiting for a transfer slot to stage {}, with {} in use",
                           stay.state == StageState::ran ? "out" : "in",
                           slots_.copying_in() + slots_.copying_out());
    }
    if (stay.state == StageState::stage_in) {
        const Duration usual = times_.to_copy(stay.files.in_mib.value_or(0), stay.lacking.size());
        return fmt::format(
            "staging in {}{}{}", files_text(stay.files.in_mib),
            usual >= std::chrono::seconds{1} ? ", which should take " + to_text(usual) : "", plan);
    }
    return stay.state == StageState::stage_out ? "staging out " + files_text(stay.files.out_mib)
                                               : "staged in" + plan;
}

std::string Staging::describe_disk_wait(Time now, const Stay& stay) const {
    const std::string need = "waiting for " + size_text(stay.files.quota_mib) + " of disk";
    if (!stay.from) {
        return need + " on each of " + counted(std::ssize(stay.request.parts), "node");
    }
    const DiskId disk = disks_.of(*stay.from);
    if (disks_.free(disk) < stay.files.quota_mib) {
        return fmt::format("{}: {} has {} of {} free", need, disks_.all()[disk].name,
                           size_text(disks_.free(disk)), size_text(disks_.capacity(disk)));
    }
    return need + (planner_.has_disk(now, stay, stay.possible) ? ", on all of its nodes at once"
                                                               : ", behind jobs that go first");
}

JobStatus Staging::survey(Time now, const Stay& stay) const {
    JobStatus status{.request = stay.request,
                     .nodes = stay.nodes,
                     .gpus = std::vector<GpuSet>(stay.nodes.size()),
                     .why = describe(now, stay)};
    add_stay(now, stay, status);
    if (const std::optional<HoldReason> reason = hold_of(stay)) {
        status.hold = Hold{.reason = *reason};
    }
    if (stay.state >= StageState::ran) {
        status.phase = JobPhase::staging_out;
    } else if (stay.state == StageState::stage_in) {
        status.phase = JobPhase::staging_in;
    } else if (stay.nodes.empty() && !stay.ticket) {
        status.phase = JobPhase::joining;
    }
    return status;
}

}  // namespace headroom
