#include "policy/gpus/throttling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "policy/jobs/listings.hpp"
#include "policy/quantity_text.hpp"

namespace headroom {
namespace {

/// After a limit fails to take, a job is shed by other means for this long.
constexpr Duration limit_doubt = std::chrono::minutes{10};
/// A charge that creeps up by less than one part in this many is not worth a line in the log.
constexpr int least_part_logged = 50;

/// A limit on some of a job's GPUs would not bound what it draws.
bool found_whole(const Job& job, std::size_t part) {
    return !is_scheduler(job.request.owner) ||
           std::popcount(job.grants[part].cards) >= job.request.parts[part].gpus;
}

}  // namespace

Throttling::Throttling(Ledger& ledger, CardBook& cards, const Roster& roster,
                       const Listings& listings, Intruders& intruders, Charging& charging,
                       Lifecycle& lifecycle, Alarms& alarms)
    : ledger_(ledger),
      cards_(cards),
      roster_(roster),
      listings_(listings),
      intruders_(intruders),
      charging_(charging),
      lifecycle_(lifecycle),
      alarms_(alarms) {}

void Throttling::note_range(NodeId node) {
    const std::optional<Power> least = cards_.least_limit(node);
    ledger_.set_least_limit(
        node, least ? std::max(least, ledger_.site().steps.least_gpu_limit) : std::nullopt);
}

void Throttling::adopt_limits(const Moment& moment, NodeId node) {
    if (cards_.cards(node).empty()) {
        return;
    }
    locate_tenants(node);
    intruders_.follow(moment, node);
    for (Job* job : tenants_of(node)) {
        const std::optional<Power> asked = cards_.asked(node, job->grant_on(node)->cards);
        if (asked && !job->gpu_limit && job->request.stops.throttle) {
            job->gpu_limit = asked;
            for (std::size_t part = 0; part < job->grants.size(); ++part) {
                refigure(moment, *job, part, false);
                cards_.touch(job->grants[part].node);
            }
        }
    }
}

std::optional<LimitRange> Throttling::range_of(Time now, const Job& job) const {
    if (!job.request.stops.throttle || now < job.limit_doubted_until) {
        return std::nullopt;
    }
    LimitRange range{.most = ceiling_of(job)};
    for (std::size_t part = 0; part < job.grants.size(); ++part) {
        const Grant& grant = job.grants[part];
        const std::optional<Power> least = ledger_.least_limit(grant.node);
        if (!least || ledger_.rooms().share_of(job.request.parts[part]) != 0 ||
            !found_whole(job, part) || cards_.enforced(grant.node, grant.cards) == max_power) {
            return std::nullopt;
        }
        range.least = std::max(range.least, *least);
    }
    return range.least < range.most ? std::optional(range) : std::nullopt;
}

Power Throttling::ceiling_of(const Job& job) const {
    Power most;
    for (const Grant& grant : job.grants) {
        const Power rated = cards_.rated(grant.node, grant.cards);
        most = std::max(most,
                        rated == max_power ? ledger_.site().type_of(grant.node).gpu_power : rated);
    }
    return most;
}

Power Throttling::draw_under(const Job& job, std::size_t part, Power limit) const {
    const Grant& grant = job.grants[part];
    const Power appetite = grant.draw.appetite;
    if (limit >= ceiling_of(job) || !found_whole(job, part)) {
        return appetite;
    }
    if (job.intrudes) {
        // A job on the same GPU has already paid for the first watts.
        return std::max(appetite - (ceiling_of(job) - limit), Power{});
    }
    return std::min(
        appetite, limited_draw(job.request.parts[part], ledger_.site().type_of(grant.node), limit));
}

void Throttling::set_limit(const Moment& moment, Job& job, std::optional<Power> limit) {
    job.gpu_limit = limit;
    job.limit_deadline = never;
    for (std::size_t part = 0; part < job.grants.size(); ++part) {
        ask(moment, job.grants[part].node);
        refigure(moment, job, part, true);
        cards_.touch(job.grants[part].node);
    }
    watch_limit(moment, job);
}

std::vector<Job*> Throttling::limited_jobs() const {
    std::vector<Job*> jobs;
    for (const NodeId node : limited_nodes_) {
        std::ranges::copy_if(roster_.on_node(node), std::back_inserter(jobs), [](const Job* job) {
            return job->charge != Charge::none && job->gpu_limit;
        });
        std::ranges::copy_if(intruders_.on_node(node), std::back_inserter(jobs),
                             [](const Job* job) { return job->gpu_limit.has_value(); });
    }
    std::ranges::sort(jobs, {}, [](const Job* job) {
        return std::pair{-std::int64_t{job->request.priority}, job->sequence};
    });
    jobs.erase(std::unique(jobs.begin(), jobs.end()), jobs.end());
    return jobs;
}

Time Throttling::catch_up(const Moment& moment) {
    do {
        for (const NodeId node : cards_.take_touched()) {
            refresh(moment, node);
        }
        if (moment.now >= next_deadline_) {
            next_deadline_ = never;
            for (Job* job : limited_jobs()) {
                if (job->limit_deadline <= moment.now) {
                    give_up(moment, *job);
                }
                next_deadline_ = std::min(next_deadline_, job->limit_deadline);
            }
        }
    } while (cards_.any_touched());
    return next_deadline_;
}

void Throttling::refresh(const Moment& moment, NodeId node) {
    note_range(node);
    locate_tenants(node);
    ask(moment, node);
    for (Job* job : tenants_of(node)) {
        if (!job->intrudes) {
            const auto part = static_cast<std::size_t>(job->grant_on(node) - job->grants.data());
            observe(moment, *job, part);
            refigure(moment, *job, part, job->gpu_limit.has_value());
            watch_limit(moment, *job);
        }
    }
    intruders_.follow(moment, node);
    for (Job* intruder : intruders_.on_node(node)) {
        refigure(moment, *intruder, 0, intruder->limit_deadline != never);
        watch_limit(moment, *intruder);
    }
}

GpuSet Throttling::in_use_by(const Job& job, std::size_t part) const {
    const NodeId node = job.grants[part].node;
    GpuSet gpus = cards_.used_by(node, job.id_of(part));
    for (const JobId alias : job.request.aliases) {
        gpus |= cards_.used_by(node, alias);
    }
    return gpus;
}

/// A scheduler's job keeps a GPU that it has been seen on until another job is seen there.
void Throttling::locate_tenants(NodeId node) {
    for (Job* job : roster_.on_node(node)) {
        if (Grant* grant = job->grant_on(node);
            grant != nullptr && is_scheduler(job->request.owner)) {
            grant->cards = (grant->cards & ~cards_.used(node)) |
                           in_use_by(*job, static_cast<std::size_t>(grant - job->grants.data()));
        }
    }
}

/// Each GPU gets the lowest limit that any of its tenants has.
void Throttling::ask(const Moment& moment, NodeId node) {
    std::vector<std::optional<Power>> limits(cards_.cards(node).size());
    // While jobs may be missing from the books, no limit that a node holds is lifted.
    for (std::size_t gpu = 0; !listings_.complete() && gpu < limits.size(); ++gpu) {
        limits[gpu] = cards_.cards(node)[gpu].asked;
    }
    bool any = false;
    for (Job* job : tenants_of(node)) {
        any = any || job->gpu_limit;
        for (std::size_t gpu = 0; job->gpu_limit && gpu < limits.size(); ++gpu) {
            if (has_gpu(job->grant_on(node)->cards, gpu)) {
                limits[gpu] = std::min(*job->gpu_limit, limits[gpu].value_or(max_power));
            }
        }
    }
    if (any) {
        limited_nodes_.insert(node);
    } else {
        limited_nodes_.erase(node);
    }
    cards_.ask(moment, node, std::move(limits));
}

/// A job is charged the most that it has ever drawn, so that its troughs lend nothing out.
void Throttling::observe(const Moment& moment, Job& job, std::size_t part) {
    const Grant& grant = job.grants[part];
    const Part& asked = job.request.parts[part];
    if (job.charge == Charge::frozen || job.phase == JobPhase::killing) {
        return;
    }
    const std::optional<CardBook::Peak> peak = cards_.peak_on(grant.node, in_use_by(job, part));
    const NodeType& type = ledger_.site().type_of(grant.node);
    const Power threads = type.thread_power * asked.threads;
    Draw draw = grant.draw;
    // Among several jobs on a GPU, NVML cannot say who draws what.
    draw.seen = peak && ledger_.rooms().share_of(asked) == 0 ? peak->whole + threads : max_power;
    if (const Power drawn = peak ? peak->above_idle + threads : Power{}; drawn > draw.appetite) {
        if (drawn - draw.appetite > draw.appetite / least_part_logged) {
            moment.log("charge", job.request.name, [&] {
                return fmt::format("it draws {} on {}, more than the {} that it was charged",
                                   to_text(drawn), ledger_.site().nodes[grant.node].name,
                                   to_text(draw.appetite));
            });
        }
        draw.appetite = drawn;
        draw.frozen = std::min(type.frozen_gpu_power * asked.gpus, draw.eased);
    }
    charging_.revise(job, part, draw);
}

void Throttling::refigure(const Moment& moment, Job& job, std::size_t part, bool happens_now) {
    if (job.phase == JobPhase::limiting || job.phase == JobPhase::killing) {
        return;
    }
    const Grant& grant = job.grants[part];
    const Power enforced = cards_.enforced(grant.node, grant.cards);
    const Power asked = job.gpu_limit.value_or(job.intrudes ? enforced : max_power);
    Draw draw = grant.draw;
    draw.running = draw_under(job, part, std::max(asked, enforced));
    const bool on_its_way =
        moment.now >= job.limit_doubted_until && ledger_.rooms().connected(grant.node);
    draw.eased = on_its_way ? draw_under(job, part, asked) : draw.running;
    draw.frozen = std::min(draw.frozen, draw.eased);
    if (happens_now) {
        charging_.change(moment, job, part, draw);
    } else {
        charging_.revise(job, part, draw);
    }
}

void Throttling::watch_limit(const Moment& moment, Job& job) {
    const bool enforced = std::ranges::all_of(job.grants, [&](const Grant& grant) {
        const bool excused =
            job.phase != JobPhase::limiting && !ledger_.rooms().connected(grant.node);
        return excused ||
               cards_.enforced(grant.node, grant.cards) <= job.gpu_limit.value_or(max_power);
    });
    if (!enforced) {
        if (job.limit_deadline == never && moment.now >= job.limit_doubted_until) {
            job.limit_deadline = moment.now + ledger_.site().steps.throttle_timeout;
            next_deadline_ = std::min(next_deadline_, job.limit_deadline);
        }
        return;
    }
    job.limit_deadline = never;
    if (job.gpu_limit) {
        job.limit_doubted_until = Time::min();
    }
    alarms_.clear(moment, AlarmKind::throttle_unconfirmed, job.request.name);
    if (job.phase == JobPhase::limiting) {
        lifecycle_.launch(moment, job);
        ledger_.advance_epoch();  // It may now be raised.
    }
}

void Throttling::give_up(const Moment& moment, Job& job) {
    job.limit_deadline = never;
    job.limit_doubted_until = moment.now + limit_doubt;
    alarms_.raise(moment, AlarmKind::throttle_unconfirmed, job.request.name,
                  fmt::format("its GPUs do not show a limit of {}, so that counts for nothing",
                              to_text(*job.gpu_limit)));
    if (job.phase == JobPhase::limiting) {
        return lifecycle_.recall(moment, job);
    }
    for (std::size_t part = 0; part < job.grants.size(); ++part) {
        refigure(moment, job, part, false);
    }
}

std::vector<Job*> Throttling::tenants_of(NodeId node) const {
    std::vector<Job*> jobs;
    std::ranges::copy_if(roster_.on_node(node), std::back_inserter(jobs),
                         [](const Job* job) { return job->charge != Charge::none; });
    std::ranges::copy(intruders_.on_node(node), std::back_inserter(jobs));
    return jobs;
}

}  // namespace headroom
