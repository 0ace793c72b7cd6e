#include "policy/queue/raising.hpp"

#include <algorithm>

#include "policy/jobs/commands.hpp"
#include "policy/quantity_text.hpp"

namespace headroom {
namespace {

/// A raise of less than this part of a step is not worth the risk of being undone.
constexpr int smallest_part_of_step = 4;

}  // namespace

void Raising::begin_pass() {
    next_ = never;
    starved_on_.reset();
    if (!throttling_.any_limited()) {
        return;
    }
    claims_ = throttling_.limited_jobs();
    std::erase_if(claims_,
                  [&](const Job* job) { return !job->runs() || !ledger_.all_connected(*job); });
    std::ranges::reverse(claims_);
}

Time Raising::end_pass(const Moment& moment, Draft& kept, bool watts_to_spare) {
    while (!claims_.empty() && ((watts_to_spare && !starved_on_) || !claims_.back()->intrudes)) {
        serve_next(moment, kept);
    }
    claims_.clear();
    return next_;
}

bool Raising::goes_before(const Job& throttled, const Job& waiting) {
    if (waiting.overdue() || waiting.must_thaw || throttled.intrudes) {
        return false;
    }
    return std::pair{throttled.request.priority, false} >=
           std::pair{waiting.request.priority, waiting.shed_for.has_value()};
}

void Raising::serve_next(const Moment& moment, Draft& kept) {
    Job& job = *claims_.back();
    claims_.pop_back();
    if (job.charge != Charge::full) {
        return;  // It was preempted earlier in this pass.
    }
    const Site& site = ledger_.site();
    const Power ceiling = throttling_.ceiling_of(job);
    const auto worth_it = [&](Power limit) {
        return limit >=
               std::min(*job.gpu_limit + (site.steps.raise_step / smallest_part_of_step), ceiling);
    };
    if (moment.now >= job.rests_until) {
        const Power fits = highest_limit(job, View::to_start(ledger_, kept, nullptr));
        if (worth_it(fits)) {
            raise(moment, job, std::min(fits, *job.gpu_limit + site.steps.raise_step));
        }
    }
    if (!job.gpu_limit) {
        return;
    }
    next_ = std::min(next_, job.rests_until > moment.now ? job.rests_until : never);
    if (!job.intrudes && !starved_on_) {
        starved_on_ = obstacle(job, View::once_settled(ledger_, kept), ceiling);
    }
    const Power due = highest_limit(job, View::once_settled(ledger_, kept));
    for (std::size_t part = 0; worth_it(due) && part < job.grants.size(); ++part) {
        kept.take(job.grants[part].node, {.power = rise(job, part, due)});
    }
}

Power Raising::highest_limit(const Job& job, const View& view) const {
    const LimitRange range{*job.gpu_limit, std::max(throttling_.ceiling_of(job), *job.gpu_limit)};
    // Most throttled jobs are where they are for want of the very next step.
    if (obstacle(job, view, std::min(range.least + limit_grain, range.most))) {
        return range.least;
    }
    return range.highest([&](Power limit) { return !obstacle(job, view, limit); });
}

std::optional<RowId> Raising::obstacle(const Job& job, const View& view, Power limit) const {
    RowLoads added;
    for (std::size_t part = 0; part < job.grants.size(); ++part) {
        added.add(ledger_.wiring(), job.grants[part].node, rise(job, part, limit));
        for (const auto& [row, load] : added) {
            if (load > view.spare(row)) {
                return row;
            }
        }
    }
    return std::nullopt;
}

/// The job's estimate may be less than the limit lets it draw, in which case it costs nothing.
Power Raising::rise(const Job& job, std::size_t part, Power limit) const {
    return std::max(throttling_.draw_under(job, part, limit) - job.grants[part].draw.eased,
                    Power{});
}

void Raising::raise(const Moment& moment, Job& job, Power limit) {
    const bool in_full = limit >= throttling_.ceiling_of(job);
    throttling_.set_limit(moment, job, in_full ? std::nullopt : std::optional(limit));
    job.rests_until = moment.now + ledger_.site().control.resume_step;
    job.given_back_at = moment.now;
    moment.log("raise", job.request.name,
               [&] { return in_full ? "back to full power" : "to " + to_text(limit) + " a GPU"; },
               {.gpu_limit = job.gpu_limit});
    if (in_full) {
        tell_user(moment, job, [] { return "back to full power"; });
    }
}

}  // namespace headroom
