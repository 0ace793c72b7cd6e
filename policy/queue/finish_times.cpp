#include "policy/queue/finish_times.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "policy/queue/prospects.hpp"

namespace headroom {
namespace {

/// A job is waited for until it has overrun by this part of its length, or by the least below.
constexpr int overrun_parts = 10;
constexpr Duration least_overrun = std::chrono::seconds{5};

std::optional<Duration> expected_length(const Job& job) {
    return job.request.expected_run ? job.request.expected_run : job.request.time_limit;
}

/// Of a job that is not running, as time at speed 1.
Duration work_done(const Job& job) {
    return job.pace.work + (std::min(job.ran - job.pace.ran, max_duration) / unit_speed.milli *
                            job.pace.speed.milli);
}

/// Of a job that is not running. Absent if it has no length, or has outrun it.
std::optional<Duration> work_left(const Job& job) {
    const std::optional<Duration> length = expected_length(job);
    return length && *length >= work_done(job) ? std::optional(*length - work_done(job))
                                               : std::nullopt;
}

/// The room of one node from now on, as its jobs end and those that wait for it take their turns.
class RoomAhead {
public:
    RoomAhead(Time now, const Room& free) : at_(now), free_(free) {}

    void release(Time at, const Need& need, Time overrun_at = never) {
        releases_.emplace(at, Release{need, overrun_at});
    }

    /// Moves on to when there is that much room. False if nothing says that there will be.
    bool wait_for(const Room& room) {
        for (; !free_.holds(room); releases_.erase(releases_.begin())) {
            if (releases_.empty()) {
                return false;
            }
            const auto& [end, release] = *releases_.begin();
            at_ = std::max(at_, end);
            free_ += release.need.room;
            freed_ += release.need.power;
            review_ = std::min(review_, release.overrun_at);
        }
        return true;
    }

    bool take(const Room& room) {
        const bool fits = wait_for(room);
        free_ += -room;
        return fits;
    }

    [[nodiscard]] Time at() const { return at_; }
    [[nodiscard]] Power freed() const { return freed_; }
    [[nodiscard]] Time review() const { return review_; }

private:
    struct Release {
        Need need;
        Time overrun_at;
    };

    Time at_;
    Room free_;
    Power freed_;
    Time review_ = never;
    std::multimap<Time, Release> releases_;
};

void expect_end(RoomAhead& ahead, Time now, const Job& running, NodeId node, const Ledger& ledger) {
    const std::optional<Duration> length = expected_length(running);
    if (!length) {
        return;
    }
    Speed slowest = max_speed;
    Need yield;
    for (std::size_t part = 0; part < running.grants.size(); ++part) {
        const NodeId its_node = running.grants[part].node;
        slowest = std::min(slowest,
                           speed_of(running.request.parts[part], ledger.site().type_of(its_node)));
        yield = its_node == node ? ledger.yield_of(running, part, Step::save) : yield;
    }
    const Duration span = at_speed(std::max(*length - running.pace.work, Duration{}), slowest);
    const Time end = now + span - (running.ran_by(now) - running.pace.ran);
    if (const Time overrun_at = end + std::max(span / overrun_parts, least_overrun);
        overrun_at > now) {
        ahead.release(end, yield, overrun_at);
    }
}

/// A job that a node submitted can run nowhere else, so it is work for that node.
bool expect_turn(RoomAhead& ahead, const Job& held, NodeId node, const Ledger& ledger) {
    const Part& part = held.request.parts.front();
    const Room room = ledger.rooms().taken_by(node, part);
    if (!ahead.take(room)) {
        return false;
    }
    if (const std::optional<Duration> left = work_left(held)) {
        const Duration span = at_speed(*left, speed_of(part, ledger.site().type_of(node)));
        ahead.release(ahead.at() + span, {room});
    }
    return true;
}

/// Others were stopped for it, it has waited enough, or its nodes are not ours to choose freely.
bool must_not_wait(const Job& job) {
    return job.displaced_others || job.overdue() || job.gpu_limit ||
           is_scheduler(job.request.owner) || job.fixed_node(0) ||
           job.request.parts.front() != job.request.parts.back();
}

}  // namespace

FinishTimes::FinishTimes(const Ledger& ledger, const Roster& roster)
    : ledger_(ledger),
      roster_(roster),
      thrifty_(ledger.site().queue.placement == Fit::least_energy) {
    for (const NodeType& type : ledger.site().node_types) {
        fastest_ = std::max(fastest_, type.speed);
    }
}

void FinishTimes::begin_pass() {
    pencilled_.clear();
    waiting_ = 0;
}

std::optional<FinishTimes::Wait> FinishTimes::better_than(Time now, const Job& job,
                                                          const Placement& at_once) const {
    const std::optional<Duration> left = work_left(job);
    if (!left || waiting_ == most_waiting || must_not_wait(job) || (thrifty_ && at_once.empty())) {
        return std::nullopt;
    }
    const std::size_t count = job.request.parts.size();
    const Speed slowest = at_once.empty() ? Speed{} : slowest_of(job, at_once);
    const std::int64_t most_energy = energy_allowed(job, at_once);
    Time best_end = at_once.empty() ? never : now + at_speed(*left, slowest);
    std::optional<Wait> best;
    // With each node in turn as its slowest, it takes those so far that open first.
    std::set<Opening> earliest;
    for (const auto& [speed, node] : faster_than(job, slowest)) {
        const Duration span = at_speed(*left, speed);
        if (now + span >= best_end) {
            break;
        }
        const std::optional<Opening> opening = opening_on(now, job, node);
        if (!opening ||
            energy_cost(opening->draw, speed) > most_energy / std::ssize(job.request.parts)) {
            continue;
        }
        if (earliest.insert(*opening); earliest.size() > count) {
            earliest.erase(std::prev(earliest.end()));
        }
        const Time end = earliest.rbegin()->at + span;
        if (earliest.size() < count || end >= best_end) {
            continue;
        }
        if (std::optional<Wait> wait = wait_for(earliest, speed, most_energy)) {
            wait->end = best_end = end;
            best = std::move(wait);
        }
    }
    return best;
}

void FinishTimes::note_start(Job& job, const Placement& placement) const {
    job.pace = {job.ran, work_done(job), slowest_of(job, placement)};
    job.displaced_others = false;
}

Speed FinishTimes::slowest_of(const Job& job, const Placement& nodes) const {
    Speed slowest = max_speed;
    for (std::size_t part = 0; part < nodes.size(); ++part) {
        slowest = std::min(slowest,
                           speed_of(job.request.parts[part], ledger_.site().type_of(nodes[part])));
    }
    return slowest;
}

std::int64_t FinishTimes::energy_allowed(const Job& job, const Placement& at_once) const {
    if (!thrifty_) {
        return std::numeric_limits<std::int64_t>::max();
    }
    Power draw;
    for (const NodeId node : at_once) {
        draw += ledger_.need_of(job, 0, node).power;
    }
    // On a tie it could wait, and then be placed where it would have gone at once.
    return energy_cost(draw, slowest_of(job, at_once)) - 1;
}

/// Absent if together they would lack the watts or use too much energy, or if no running job is in
/// the way: then something else is, and nothing says for how long.
std::optional<FinishTimes::Wait> FinishTimes::wait_for(const std::set<Opening>& openings,
                                                       Speed speed,
                                                       std::int64_t most_energy) const {
    Wait wait;
    wait.nodes.reserve(openings.size());
    Power draw;
    std::map<RowId, Power> added;
    for (const Opening& opening : openings) {
        wait.nodes.push_back(opening.node);
        wait.review = std::min(wait.review, opening.review);
        draw += opening.draw;
        for (const Weight& weight : ledger_.wiring().node_weights[opening.node]) {
            added[weight.row] += signed_share(opening.draw - opening.freed, weight.worst);
        }
    }
    const bool has_watts = std::ranges::all_of(added, [&](const auto& row) {
        return row.second <= ledger_.account(row.first).spare_settled;
    });
    return has_watts && wait.review != never && energy_cost(draw, speed) <= most_energy
               ? std::optional(std::move(wait))
               : std::nullopt;
}

void FinishTimes::pencil_in(const Job& job, const Wait& wait, Draft& kept) {
    ++waiting_;
    for (const NodeId node : wait.nodes) {
        const Room room = ledger_.rooms().taken_by(node, job.request.parts[0]);
        pencilled_.emplace_back() = {node, room, wait.end};
        kept.take(node, {room});
    }
}

/// The fastest first.
std::vector<std::pair<Speed, NodeId>> FinishTimes::faster_than(const Job& job, Speed speed) const {
    std::vector<std::pair<Speed, NodeId>> faster;
    if (speed >= fastest_) {
        return faster;
    }
    const auto consider = [&](NodeId node) {
        const NodeType& type = ledger_.site().type_of(node);
        if (const Speed its = speed_of(job.request.parts[0], type);
            its > speed && ledger_.rooms().connected(node) && !ledger_.closed(node) &&
            has_model(type, job.request.gpu_models)) {
            faster.emplace_back(its, node);
        }
    };
    if (job.request.nodes.empty()) {
        for (const NodeId node : ledger_.site().nodes.ids()) {
            consider(node);
        }
    }
    std::ranges::for_each(job.request.nodes, consider);
    std::ranges::stable_sort(faster, std::greater{}, &std::pair<Speed, NodeId>::first);
    return faster;
}

std::optional<FinishTimes::Opening> FinishTimes::opening_on(Time now, const Job& job,
                                                            NodeId node) const {
    RoomAhead ahead(now, ledger_.rooms().settled(node));
    for (const Job* resident : roster_.on_node(node)) {
        if (resident->runs()) {
            expect_end(ahead, now, *resident, node, ledger_);
        }
    }
    for (const Job* resident : roster_.on_node(node)) {
        if (resident->phase == JobPhase::held && !expect_turn(ahead, *resident, node, ledger_)) {
            return std::nullopt;
        }
    }
    for (const Pencilled& earlier : pencilled_) {
        if (earlier.node == node && ahead.take(earlier.room)) {
            ahead.release(earlier.end, {earlier.room});
        }
    }
    const Need need = ledger_.need_of(job, 0, node);
    // A node that is free already is of use only beside others.
    if (!ahead.wait_for(need.room) || (ahead.review() == never && job.request.parts.size() == 1)) {
        return std::nullopt;
    }
    const bool has_watts =
        std::ranges::all_of(ledger_.wiring().node_weights[node], [&](const Weight& weight) {
            return signed_share(need.power - ahead.freed(), weight.worst) <=
                   ledger_.account(weight.row).spare_settled;
        });
    return has_watts
               ? std::optional(Opening{ahead.at(), node, ahead.review(), need.power, ahead.freed()})
               : std::nullopt;
}

}  // namespace headroom
