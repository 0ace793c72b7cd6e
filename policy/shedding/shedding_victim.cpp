#include <fmt/core.h>

#include <algorithm>

#include "policy/jobs/commands.hpp"
#include "policy/quantity_text.hpp"
#include "policy/queue/prospects.hpp"
#include "policy/shedding/shedding.hpp"

// The half of `Shedding` that deals with a job once it is chosen, and with how it will come back.

namespace headroom {
namespace {

constexpr int most_backoff_doublings = 6;
/// A job that ran for this many of its back-offs is taken to have been shed for a new cause. The
/// least spans the slow swings of training jobs, in whose troughs it would keep coming back.
constexpr int backoffs_to_forget = 4;
constexpr Duration least_time_to_forget = std::chrono::minutes{2};

/// A site whose nodes sleep may have more of them than it could feed idle.
Power load_without_jobs(const Ledger& ledger, RowId row) {
    return ledger.site().sleep ? ledger.account(row).base.worst
                               : ledger.wiring().rows[row].base_load();
}

}  // namespace

void Shedding::freeze(const Moment& moment, Job& job, RowId row, const std::string& why,
                      std::optional<Power> excess) {
    rest(moment.now, job);
    job.shed_for = row;
    ++job.times_shed;
    moment.log(
        "shed", job.request.name, [&] { return why; }, grounds_on(row, excess));
    tell_user(moment, job, [&] { return "shed: " + why; });
    lifecycle_.stop(moment, job, Step::freeze);
    // It then needs fewer watts to thaw, and comes back in steps.
    if (const std::optional<LimitRange> range = throttling_.range_of(moment.now, job)) {
        throttling_.set_limit(moment, job, range->least);
    }
    warn_if_stranded(moment, job, row);
}

/// Without NVML, a job that said it draws little, and overloads its row each time that it resumes,
/// is taken to draw the difference. Several such jobs then run in turn, not all for a moment.
void Shedding::doubt_word(const Round& round, const Load& excess, Job& job) {
    if (!job.given_back_at || job.backoff_doublings == 0 || job.phase != JobPhase::running) {
        return;
    }
    // Without a meter of its own, a row has what those beneath it show in its budget.
    const Observed& seen = ledger_.account(round.row).observed;
    const Power over = seen.trusted ? excess.usual : std::min(excess.worst, seen.unexplained);
    for (std::size_t part = 0; part < job.grants.size(); ++part) {
        const Grant& grant = job.grants[part];
        const Power rating =
            nameplate_draw(job.request.parts[part], ledger_.site().type_of(grant.node));
        const Power more = std::min(over, rating - grant.draw.appetite);
        if (grant.draw.seen == max_power && !job.gpu_limit && more > Power{} &&
            std::ranges::binary_search(ledger_.wiring().nodes_on[round.row], grant.node) &&
            fits_alone(job, more)) {
            const Power drawn = grant.draw.appetite + more;
            charging_.revise(job, part, {drawn, drawn, drawn, grant.draw.frozen});
        }
    }
}

/// Whether a job could run beside the frozen ones if each of its parts drew `more`.
bool Shedding::fits_alone(const Job& job, Power more) const {
    const RowLoads loads(ledger_.wiring(), job,
                         [&](std::size_t part) { return job.grants[part].draw.eased + more; });
    return std::ranges::all_of(loads, [&](const auto& load) {
        const RowId row = load.first;
        const Row& wired = ledger_.wiring().rows[row];
        return wired.only_watched ||
               load_without_jobs(ledger_, row) + ledger_.account(row).frozen.worst + load.second <=
                   wired.limit;
    });
}

/// A job that has turned out to draw more than it said may not fit even an empty site.
void Shedding::warn_if_stranded(const Moment& moment, const Job& job, RowId row) {
    const Row& wired = ledger_.wiring().rows[row];
    const RowLoads loads(ledger_.wiring(), job,
                         [&](std::size_t part) { return job.grants[part].draw.eased; });
    const Power load = load_without_jobs(ledger_, row) + loads.on(row);
    if (load > wired.limit && job.estimate < appetite_of(job)) {
        const std::string text =
            fmt::format("it draws {}, which {} could not carry even with no other job",
                        to_text(appetite_of(job)), name_of(ledger_.site(), wired));
        alarms_.raise(moment, AlarmKind::job_stranded, job.request.name, text);
        tell_user(moment, job, [&]() -> const std::string& { return text; });
    }
}

void Shedding::rest(Time now, Job& job) const {
    const auto backoff = [&] {
        return ledger_.site().control.resume_backoff * (1 << job.backoff_doublings);
    };
    if (const std::optional<Time> given_back = std::exchange(job.given_back_at, std::nullopt)) {
        const bool relapsed =
            now - *given_back < std::max(backoff() * backoffs_to_forget, least_time_to_forget);
        job.backoff_doublings =
            relapsed ? std::min(job.backoff_doublings + 1, most_backoff_doublings) : 0;
    }
    job.rests_until = now + backoff();
}

}  // namespace headroom
