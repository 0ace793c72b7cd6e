#include "policy/shedding/shadow_watch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policy/quantity_text.hpp"

namespace headroom {
namespace {

/// A review looks at every row in shadow and every spared job, and no breaker waits for it.
constexpr Duration shadow_review_pause = std::chrono::milliseconds{250};

// What the log calls each step, and its end.
constexpr auto sparing_actions = std::to_array<std::string_view>({"hold", "throttle", "shed"});
constexpr auto lifting_actions = std::to_array<std::string_view>({"admit", "raise", "resume"});

}  // namespace

ShadowWatch::ShadowWatch(const Ledger& ledger, Roster& roster, const Throttling& throttling,
                         Alarms& alarms)
    : ledger_(ledger), roster_(roster), throttling_(throttling), alarms_(alarms) {
    const Wiring& wiring = ledger.wiring();
    for (const RowId row : wiring.rows.ids()) {
        if (wiring.rows[row].only_watched) {
            rows_.push_back(row);
        }
    }
    std::ranges::stable_sort(rows_, {}, [&](RowId row) { return wiring.nodes_on[row].size(); });
}

Time ShadowWatch::run(const Moment& moment, std::span<const JobId> started, bool open) {
    // Those that are found as the controller starts were not let in by it.
    started = open ? started : std::span<const JobId>{};
    if (started.empty() && moment.now < due_) {
        if (ledger_.entries() == seen_entries_) {
            return due_;
        }
        if (moment.now < next_review_) {
            return std::min(due_, next_review_);
        }
    }
    seen_entries_ = ledger_.entries();
    next_review_ = moment.now + shadow_review_pause;
    due_ = open ? never : next_review_;

    for (const JobId id : started) {
        spared_[id] = {{.step = Harshest::hold, .since = moment.now}, true};
    }
    for (const Job* job : recount()) {
        try_to_lift(moment, *job);
    }
    for (const RowId row : rows_) {
        sound_alarms(moment, row, open);
        if (open) {
            relieve(moment, row);
        }
    }
    return due_ = std::min(due_, deadlines_.next(moment.now));
}

std::optional<Would> ShadowWatch::would(const Job& job) const {
    const auto found = spared_.find(job.id());
    if (found == spared_.end() || !job.runs()) {
        return std::nullopt;
    }
    Would would = found->second.would;
    if (would.step == Harshest::hold) {
        would.why = explainer_.describe(job, would.hold);
    }
    return would;
}

std::vector<const Job*> ShadowWatch::recount() {
    std::ranges::fill(withheld_, Load{});
    std::vector<const Job*> jobs;
    std::erase_if(spared_, [&](const auto& entry) {
        const Job* job = roster_.find(entry.first);
        if (job == nullptr || job->grants.empty()) {
            return true;
        }
        withhold(*job, entry.second.would, +1);
        jobs.push_back(job);
        return false;
    });
    std::ranges::sort(jobs, {}, [&](const Job* job) {
        return std::tuple{-std::int64_t{job->request.priority},
                          spared_.at(job->id()).would.step == Harshest::hold, job->sequence};
    });
    return jobs;
}

void ShadowWatch::try_to_lift(const Moment& moment, const Job& job) {
    Spared& spared = spared_.at(job.id());
    Would& would = spared.would;
    if (const Time rested = would.since + ledger_.site().control.resume_backoff;
        would.step != Harshest::hold && moment.now < rested) {
        due_ = std::min(due_, rested);
        return;
    }
    if (const Hold hold = shortfall(job, would); hold.row) {
        would.hold = hold;
        if (std::exchange(spared.is_new, false)) {
            moment.log_shadow(
                "hold", job.request.name, [&] { return explainer_.describe(job, hold); },
                grounds_of(hold));
        }
        return;
    }
    if (!spared.is_new) {
        moment.log_shadow(lifting_actions.at(index_of(would.step)), job.request.name, [&] {
            return "it would now have the watts, after " + to_text(moment.now - would.since);
        });
    }
    withhold(job, would, -1);
    spared_.erase(job.id());
}

/// Admission's two gates. It names no row if the job would pass them.
Hold ShadowWatch::shortfall(const Job& job, const Would& would) const {
    Hold hold;
    for (const RowId row : rows_under(job)) {
        const Account& account = ledger_.account(row);
        const Power need = relief(row, job, would).worst;
        const Power budget =
            account.budget() + account.doubt() + account.margin - withheld_[row].worst;
        const Power metered = account.observed.trusted
                                  ? account.observed.for_admission - withheld_[row].usual
                                  : Power{};
        const Power limit = account.stated_limit_for_grants();
        if (const Power missing = std::max(budget, metered) + need - limit;
            need > Power{} && missing > hold.missing) {
            hold = {metered > budget ? HoldReason::meter : HoldReason::budget, row, limit, missing};
        }
    }
    return hold;
}

/// These go by the load that is really there, since nothing will take it off.
void ShadowWatch::sound_alarms(const Moment& moment, RowId row, bool open) {
    const Account& account = ledger_.account(row);
    const bool trusted = account.observed.trusted;
    if (account.stated_limit() == unlimited && !deadlines_.time_left(moment.now, row)) {
        return;
    }
    if (!open && !trusted) {
        return;
    }
    const Site& site = ledger_.site();
    const Row& wired = ledger_.wiring().rows[row];
    if (!deadlines_.follow(moment, row)) {
        return alarms_.clear(moment, AlarmKind::over_limit, name_of(site, wired));
    }
    const Power limit = account.stated_limit();
    const Load excess = trusted ? Load{.usual = account.observed.reading - limit}
                                : Load{.worst = excess_on(account).worst};
    alarms_.raise(moment, AlarmKind::over_limit, name_of(site, wired),
                  describe_overload(site, wired, limit, excess) + ", and is in shadow mode");
}

/// As `Shedding` does, it freezes only as much as throttling every job would leave over.
void ShadowWatch::relieve(const Moment& moment, RowId row) {
    const Site& site = ledger_.site();
    const Row& wired = ledger_.wiring().rows[row];
    const Account& account = ledger_.account(row);
    Load excess = excess_on(account);
    excess -= withheld_[row];
    excess -= account.falling;
    if (!any_left(excess) || wired.harshest == Harshest::hold) {
        return;
    }
    const Power limit = account.stated_limit();
    const Would throttle{
        .step = Harshest::throttle,
        .since = moment.now,
        .hold = {excess.usual > excess.worst ? HoldReason::meter : HoldReason::budget, row, limit,
                 std::max(excess.usual, excess.worst)},
        .why = describe_overload(site, wired, limit, excess)};
    if (wired.harshest >= Harshest::freeze) {
        Would freeze = throttle;
        freeze.step = Harshest::freeze;
        std::vector<Victim> freezable = victims_of(moment.now, row, Harshest::freeze);
        Load beyond =
            beyond_throttling(excess, victims_of(moment.now, row, Harshest::throttle), freezable);
        for (const Victim& victim : choose_victims(freezable, beyond, site.steps.victims)) {
            excess -= further_relief(row, *victim.job, freeze);
            spare(moment, *victim.job, freeze);
        }
    }
    std::vector<Victim> victims = victims_of(moment.now, row, Harshest::throttle);
    sort_victims(victims, site.steps.victims);
    for (const Victim& victim : victims) {
        if (!helps(victim.relief, excess)) {
            continue;
        }
        const Job& job = *victim.job;
        const Load wanted{std::min(excess.usual, victim.relief.usual),
                          std::min(excess.worst, victim.relief.worst)};
        Would slowed = throttle;
        slowed.gpu_limit = throttling_.range_of(moment.now, job)->highest([&](Power tried) {
            slowed.gpu_limit = tried;
            return covers(further_relief(row, job, slowed), wanted);
        });
        excess -= further_relief(row, job, slowed);
        spare(moment, job, slowed);
    }
}

std::vector<Victim> ShadowWatch::victims_of(Time now, RowId row, Harshest step) const {
    std::vector<Victim> victims;
    for (Job* job : jobs_on(ledger_, roster_, row)) {
        const auto spared = spared_.find(job->id());
        if (!job->runs() ||
            (spared != spared_.end() && spared->second.would.step != Harshest::throttle)) {
            continue;
        }
        const std::optional<LimitRange> range = throttling_.range_of(now, *job);
        if (step == Harshest::freeze && job->request.stops.freeze) {
            victims.push_back({job, further_relief(row, *job, {.step = step})});
        } else if (step == Harshest::throttle && range) {
            victims.push_back(
                {job, further_relief(row, *job, {.step = step, .gpu_limit = range->least})});
        }
    }
    return victims;
}

void ShadowWatch::spare(const Moment& moment, const Job& job, const Would& would) {
    if (const auto before = spared_.find(job.id()); before != spared_.end()) {
        withhold(job, before->second.would, -1);
    }
    spared_[job.id()] = {would};
    withhold(job, would, +1);
    due_ = std::min(due_, moment.now + ledger_.site().control.resume_backoff);
    const auto text = [&] {
        return would.gpu_limit
                   ? fmt::format("to {} a GPU: {}", to_text(*would.gpu_limit), would.why)
                   : would.why;
    };
    moment.log_shadow(sparing_actions.at(index_of(would.step)), job.request.name, text,
                      {would.hold.row, would.hold.limit, would.hold.missing, {}, would.gpu_limit});
}

std::vector<RowId> ShadowWatch::rows_under(const Job& job) const {
    const Wiring& wiring = ledger_.wiring();
    std::vector<RowId> rows;
    for (const Grant& grant : job.grants) {
        for (const Weight& weight : wiring.node_weights[grant.node]) {
            if (wiring.rows[weight.row].only_watched) {
                rows.push_back(weight.row);
            }
        }
    }
    std::ranges::sort(rows);
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    return rows;
}

Load ShadowWatch::relief(RowId row, const Job& job, const Would& would) const {
    return relief_on(ledger_, row, job, [&](std::size_t part) {
        if (would.gpu_limit) {
            return throttling_.draw_under(job, part, *would.gpu_limit);
        }
        return would.step == Harshest::hold ? Power{} : job.grants[part].draw.frozen;
    });
}

Load ShadowWatch::further_relief(RowId row, const Job& job, const Would& would) const {
    Load further = relief(row, job, would);
    if (const auto spared = spared_.find(job.id()); spared != spared_.end()) {
        further -= relief(row, job, spared->second.would);
    }
    return further;
}

void ShadowWatch::withhold(const Job& job, const Would& would, int sign) {
    for (const RowId row : rows_under(job)) {
        withheld_[row] += relief(row, job, would) * sign;
    }
}

}  // namespace headroom
