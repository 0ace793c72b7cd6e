#include "policy/reports/digest.hpp"

#include <algorithm>

#include "policy/controller_parts.hpp"
#include "policy/reports/survey.hpp"

namespace headroom {

namespace {

/// How power restrains a job, if it does.
std::optional<Harshest> restraint_of(const Job& job) {
    if (job.phase == JobPhase::freezing || job.phase == JobPhase::frozen) {
        return Harshest::freeze;
    }
    if (job.line != nullptr) {
        return job.line->hold.row ? std::optional(Harshest::hold) : std::nullopt;
    }
    return job.runs() && job.gpu_limit ? std::optional(Harshest::throttle) : std::nullopt;
}

JobSort& sort_for(JobDigest& digest, Harshest step) {
    if (step == Harshest::hold) {
        return digest.held;
    }
    return step == Harshest::throttle ? digest.throttled : digest.frozen;
}

}  // namespace

JobDigest Controller::digest(Time now, std::size_t most_listed) const {
    JobDigest digest;
    Explainer explainer(parts_->ledger);
    const auto add = [&](JobSort& sort, const Job& job, bool in_shadow) {
        sort.in_shadow += in_shadow ? 1U : 0U;
        if (++sort.count <= most_listed) {
            sort.listed.push_back({parts_->survey(now, job, explainer), in_shadow});
        }
    };
    const bool pretends = site().mode == Mode::shadow;
    const ShadowWatch* watch = parts_->shadow_watch.get();
    std::vector<const Job*> held_for_room;
    for (const Job* job : parts_->roster.all()) {
        ++digest.count;
        digest.running += job->runs() ? 1U : 0U;
        if (!job->grants.empty()) {
            digest.placed.push_back(&job->request);
        }
        if (const std::optional<Harshest> step = restraint_of(*job)) {
            add(sort_for(digest, *step), *job, pretends);
        } else if (job->line != nullptr) {
            held_for_room.push_back(job);
        } else if (const auto would = watch != nullptr ? watch->would(*job) : std::nullopt) {
            add(sort_for(digest, would->step), *job, true);
        }
    }
    digest.held_for_power = digest.held.count;
    for (const Job* job : held_for_room) {
        add(digest.held, *job, pretends);
    }
    return digest;
}

RowLoad Controller::load_on(RowId row) const {
    const Account& account = parts_->ledger.account(row);
    return {account.stated_limit(), account.budget() + account.recalled.worst,
            parts_->metering.latest(row)};
}

}  // namespace headroom
