#include "policy/reports/census.hpp"

#include <algorithm>
#include <unordered_map>

#include "policy/controller_parts.hpp"

namespace headroom {
namespace {

/// A diagnosis may look at every node. Later lines give the reason that admission last found.
constexpr std::size_t most_lines_diagnosed = 32;

void count_job(Census& census, JobPhase phase, std::optional<HoldReason> reason) {
    ++census.by_phase.at(index_of(phase));
    if (reason) {
        ++census.by_reason.at(index_of(*reason));
    }
}

}  // namespace

Census Controller::census(Time now) const {
    Census census;
    Explainer explainer(parts_->ledger);
    std::unordered_map<const Line*, HoldReason> reasons;
    const auto reason_of = [&](const Job& job) {
        const auto [known, is_new] = reasons.try_emplace(job.line, job.line->hold.reason);
        if (is_new && reasons.size() <= most_lines_diagnosed) {
            known->second = explainer.diagnose(job).reason;
        }
        return known->second;
    };
    const ShadowWatch* watch = parts_->shadow_watch.get();
    std::vector<JobStatus> staged;
    for (const Job* job : parts_->roster.all()) {
        std::optional<HoldReason> reason;
        if (job->line != nullptr) {
            reason = reason_of(*job);
            census.longest_wait = std::max(census.longest_wait, now - job->waiting_since);
        }
        census.throttled += job->gpu_limit && job->runs() ? 1 : 0;
        if (const auto would = watch != nullptr ? watch->would(*job) : std::nullopt) {
            ++census.by_would.at(index_of(would->step));
        }
        if (parts_->staging && (job->request.claim || job->request.joint)) {
            staged.push_back({.request = job->request, .phase = job->phase});
            staged.back().hold = reason ? std::optional(Hold{*reason}) : std::nullopt;
        } else {
            count_job(census, job->phase, reason);
        }
    }
    if (parts_->staging) {
        parts_->staging->add_to(now, staged);
    }
    for (const JobStatus& job : staged) {
        count_job(census, job.phase, job.hold ? std::optional(job.hold->reason) : std::nullopt);
    }
    return census;
}

}  // namespace headroom
