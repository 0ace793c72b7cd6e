#include <algorithm>

#include "policy/jobs/commands.hpp"
#include "policy/queue/admission.hpp"
#include "policy/queue/prospects.hpp"

// The half of `Admission` that deals with a job that cannot start: what is kept for it, and what
// its user is told.

namespace headroom {
namespace {

/// How long nodes stay kept for an overdue job before emptier ones are looked for.
constexpr Duration fence_lifetime = std::chrono::minutes{5};

}  // namespace

/// Stops jobs further down the queue from taking what a blocked job is entitled to: a shed job's
/// watts, the first blocked job's reservation, or the nodes where an overdue job nearly fits.
void Admission::protect(Time now, const Job& job) {
    for (const auto& [node, power] : job.boot_watts) {
        kept_.take(node, {.power = power});
    }
    const bool first = !job.shed_for && !std::exchange(pass_.any_blocked, true);
    if (first) {
        pass_.reservation = strategy_.reserve(now, job);
    }
    Line& line = *job.line;
    if (!job.shed_for && !(job.overdue() && (first ? !pass_.reservation : line.pinned))) {
        return;
    }
    if (!job.shed_for &&
        (!ledger_.any_running() || (!line.hold.row && !strategy_.drains_nodes()))) {
        return;
    }
    if (line.pinned || now >= line.fence_until) {
        line.fence = nearest_placement(job, ledger_);
        line.fence_until = now + fence_lifetime;
    }
    if (!could_fit_alone(job, line.fence)) {
        return;
    }
    for (std::size_t part = 0; part < line.fence.size(); ++part) {
        // While it lacks GPUs too, keeping watts for it would only idle them.
        const Need need = ledger_.need_of(job, part, line.fence[part]);
        if (!job.bound_to.empty()) {
            // Only particular GPUs will do, and the books of room only count them.
            kept_.take(line.fence[part], {.room = {ledger_.site().type_of(line.fence[part]).gpus}});
        }
        kept_.take(line.fence[part], {need.room, line.hold.row ? need.power : Power{}});
    }
}

/// Holding others back gains nothing for a job that would not fit with none running: under foreign
/// load, a lowered limit, or the draw of frozen jobs that can end only by running.
bool Admission::could_fit_alone(const Job& job, const Placement& placement) {
    alone_.clear();
    alone_.keep(job, placement);
    return std::ranges::all_of(placement, [&](NodeId node) {
        return std::ranges::all_of(ledger_.wiring().node_weights[node], [&](const Weight& weight) {
            const Account& account = ledger_.account(weight.row);
            const Power fixed =
                account.base.worst + account.frozen.worst + account.observed.unexplained;
            return fixed - alone_.spare(weight.row) <= account.limit_for_grants();
        });
    });
}

void Admission::tell_later(const Moment& moment, const Job& job) {
    if (moment.effects.narrate || job.request.owner != Owner::trace) {
        to_tell_.push_back(job.id());
    }
}

void Admission::set_hold(const Moment& moment, const Job& job, const Hold& hold) {
    Line& line = *job.line;
    line.set_hold(moment.now, hold);
    pass_.any_short_of_watts = pass_.any_short_of_watts || hold.row;
    pass_.short_on = pass_.short_on ? pass_.short_on : hold.row;
    // A resting job's user has just been told why it was shed.
    if (hold.reason == HoldReason::resting || std::exchange(line.announced, true)) {
        return;
    }
    if (job.request.owner == Owner::trace) {
        return tell_later(moment, job);
    }
    for (const auto& [ticket, waiting] : line.waiting) {
        tell_later(moment, *waiting);
    }
}

void Admission::announce(const Moment& moment) {
    std::vector<const Job*> jobs;
    for (const JobId id : std::exchange(to_tell_, {})) {
        if (const Job* job = roster_.find(id); job != nullptr && job->line != nullptr) {
            jobs.push_back(job);
        }
    }
    std::ranges::sort(jobs, {}, &Job::sequence);
    jobs.erase(std::unique(jobs.begin(), jobs.end()), jobs.end());
    for (const Job* job : jobs) {
        const Hold hold = explainer_.diagnose(*job);
        const std::string why = explainer_.describe(*job, hold);
        const auto text = [&]() -> const std::string& { return why; };
        moment.log("hold", job->request.name, text, grounds_of(hold));
        tell_user(moment, *job, text);
    }
}

}  // namespace headroom
