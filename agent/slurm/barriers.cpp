#include "agent/slurm/barriers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "hal/system/clock.hpp"

namespace headroom::slurm {
namespace {

/// packaging/slurm/prolog knows it by this.
constexpr const char* ballast_name = "headroom-ballast";
constexpr const char* fence_name = "ReservationName=headroom_fence";
constexpr Duration between_ballasts = std::chrono::seconds{2};
constexpr Duration between_fence_renewals = std::chrono::seconds{30};

bool is_unfinished(const QueuedJob& job) {
    return job.state != State::finished && job.state != State::completing;
}

}  // namespace

void Ballast::keep_alive(std::span<const QueuedJob> queue) {
    const auto listed =
        std::ranges::find_if(queue, [&](const QueuedJob& job) { return is(job.id); });
    if (listed != queue.end() && is_unfinished(*listed)) {
        job_ = *listed;
        return;
    }
    const std::vector<QueuedJob> found = client_.named(ballast_name);
    const auto alive = std::ranges::find_if(found, is_unfinished);
    job_ = alive == found.end() ? std::nullopt : std::optional(*alive);
    if (job_ || hal::monotonic_now() < next_submission_) {
        return;
    }
    next_submission_ = hal::monotonic_now() + between_ballasts;
    const Result<std::string> reply =
        client_.ask("sbatch", {std::string("--job-name=") + ballast_name,
                               "--partition=" + client_.settings().ballast_partition,
                               "--priority=TOP", "--no-requeue", "--chdir=/", "--output=/dev/null",
                               "--wrap=exec sleep infinity"});
    refusal_ = reply ? "" : reply.error();
}

Result<void> Ballast::hold(const Licences& licences) {
    if (!job_) {
        return failure(refusal_.empty() ? "its job is being submitted" : refusal_);
    }
    if (job_->state != State::running) {
        return failure(
            fmt::format("job {} is {} ({})", job_->handle, job_->state_text, job_->reason));
    }
    if (job_->licences == licences) {
        return {};
    }
    return client_.update(job_->handle, {"Licenses=" + licences.text()})
        .map([&](const std::string& /*output*/) { job_->licences = licences; });
}

void Ballast::close_queue(const Licences& totals) const {
    for (const QueuedJob& job : client_.named(ballast_name)) {
        if (job.state == State::running && totals.watts > 0 && job.licences != totals) {
            std::ignore = client_.update(job.handle, {"Licenses=" + totals.text()});
        }
    }
}

bool Ballast::cancel() {
    job_.reset();
    bool any = false;
    for (const QueuedJob& job : client_.named(ballast_name)) {
        if (is_unfinished(job)) {
            // A job on a node that is down keeps its licences long after it is cancelled.
            std::ignore = client_.update(job.handle, {"Licenses="});
            client_.run("scancel", {job.handle});
            any = true;
        }
    }
    return any;
}

Result<void> Fence::surround(const std::vector<std::string>& nodes) {
    const Time now = hal::monotonic_now();
    if (nodes_ == nodes && (nodes.empty() || now < renewal_)) {
        return {};
    }
    if (nodes.empty()) {
        remove();
        return {};
    }
    const bool stands = std::exchange(nodes_, std::nullopt) != std::vector<std::string>{};
    const std::string list = fmt::format("Nodes={}", fmt::join(nodes, ","));
    const std::string end = "EndTime=now+5minutes";
    if (!stands || !client_.ask("scontrol", {"update", fence_name, list, end})) {
        if (stands) {
            std::ignore = client_.ask("scontrol", {"delete", fence_name});
        }
        const Result<std::string> made =
            client_.ask("scontrol", {"create", "reservation", fence_name, list, "StartTime=now",
                                     end, "Users=root", "Flags=IGNORE_JOBS,OVERLAP"});
        if (!made) {
            return failure(made.error());
        }
    }
    nodes_ = nodes;
    renewal_ = now + between_fence_renewals;
    return {};
}

bool Fence::remove() {
    nodes_.reset();
    const bool stands = client_.ask("scontrol", {"show", "reservation", "headroom_fence"})
                            .value_or("")
                            .find(fence_name) != std::string::npos;
    if (stands) {
        client_.run("scontrol", {"delete", fence_name});
    }
    nodes_.emplace();
    return stands;
}

}  // namespace headroom::slurm
