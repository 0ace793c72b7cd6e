#include <algorithm>
#include <limits>
#include <map>
#include <unordered_map>

#include "policy/queue/make_room.hpp"
#include "policy/queue/pace.hpp"
#include "policy/queue/strategy.hpp"

namespace headroom {
namespace {

/// Added to every job's time run, so that the size of a new job counts.
constexpr Duration head_start = std::chrono::minutes{10};
/// A job that was overdue is sheltered from preemption for a turn. Those turns are at most this
/// long, and together take at most a quarter of the site.
constexpr Duration longest_overdue_turn = std::chrono::hours{1};
constexpr int overdue_turns_in_site = 4;
/// Shelter does not hold against a job that has itself been overdue for this long.
constexpr Duration overdue_patience = std::chrono::minutes{30};
/// A running job's rank is refreshed when it has grown by one part in this many, and a blocked job
/// looks for victims again when its wait has.
constexpr int growth_steps = 8;
constexpr Duration shortest_retry = std::chrono::seconds{10};
constexpr Duration overdue_retry = std::chrono::minutes{2};

/// Prefers the jobs that have used the least energy, without knowing any job's length. It stops a
/// job only to start a particular blocked one that has had several times less.
class LeastServed final : public Strategy {
public:
    explicit LeastServed(const Ledger& ledger)
        : ledger_(ledger), settings_(ledger.site().queue), maker_(ledger) {}

    [[nodiscard]] Fit fit() const override { return Fit::best; }
    [[nodiscard]] Queue::Rules rules() const override { return {.max_wait = settings_.max_wait}; }

    /// In joules.
    [[nodiscard]] std::int64_t rank(Time now, const Job& job) const override {
        const std::int64_t whole_watts = std::max(job.estimate, watts(1)).milli / 1000;
        return ((job.ran_by(now) + head_start) / std::chrono::seconds{1}) * whole_watts;
    }

    void on_running(Time now, const Job& job) override {
        running_watts_ += job.estimate;
        lowest_priority_ = std::min(lowest_priority_, job.request.priority);
        any_movable_ = any_movable_ || job.preempted_by() == Step::save;
        if (job.preempted_by()) {
            const Review first{now + settings_.min_run, job.sequence};
            Running& running = running_[job.id()];
            running = {.sheltered_until = job.overdue() ? now + overdue_turn(job) : now,
                       .review = reviews_.emplace(first, &job).first};
            for (const Grant& grant : job.grants) {
                running.nodes.push_back(grant.node);
                running_on_[grant.node].push_back(&running);
            }
        }
    }

    void on_stopping(const Job& job) override {
        running_watts_ -= job.phase == JobPhase::running ? job.estimate : Power{};
        if (const auto found = running_.find(job.id()); found != running_.end()) {
            reviews_.erase(found->second.review);
            strike_off(found->second);
            for (const NodeId node : found->second.nodes) {
                std::erase(running_on_[node], &found->second);
            }
            running_.erase(found);
        }
    }

    const Plan* make_room(Time now, const Job& job, const Draft& kept, bool may_preempt) override {
        pace_.begin();
        // Freezing frees no GPUs.
        const bool worth_a_search = may_preempt && (any_movable_ || job.line->hold.row);
        if (!worth_a_search && !ledger_.unsettled()) {
            return nullptr;
        }
        maker_.begin(job, kept);
        if (maker_.fits()) {
            return draw_up_plan();
        }
        if (!worth_a_search) {
            return nullptr;
        }
        review_ranks(now);
        // Most victims can only be frozen, and most searches are settled without them.
        if (maker_.lacks_nodes()) {
            if (!find_nodes(now, job)) {
                return nullptr;
            }
            if (const Plan* plan = maker_.fits() ? draw_up_plan() : nullptr;
                plan != nullptr && maker_.room_decided()) {
                return plan;
            }
            maker_.begin(job, kept);
        }
        return find_victims(now, job) ? draw_up_plan() : nullptr;
    }

    /// Victims ripen slowly, and the more slowly for a job that has had much service itself.
    [[nodiscard]] Time retry_at(Time now, const Job& job) const override {
        if (const std::optional<Time> later = pace_.put_off_until()) {
            return *later;
        }
        const Duration waited = now - job.waiting_since;
        if (job.overdue()) {
            const Duration stuck =
                std::min(waited - settings_.max_wait, now - job.line->hold_since());
            return now + std::max(stuck / growth_steps, overdue_retry);
        }
        const Duration served = job.request.priority > lowest_priority_ ? Duration{} : job.ran;
        return now + std::max((waited + served) / growth_steps, shortest_retry);
    }

    [[nodiscard]] bool has_potential_victims() const override { return !running_.empty(); }

    /// Where jobs can only be frozen, a node could stay nearly idle for weeks.
    [[nodiscard]] bool drains_nodes() const override { return any_movable_; }

private:
    enum class Shelter : std::uint8_t { none, overdue_turn };

    /// The first is the best victim: unsheltered, the least important, then the most served.
    struct Standing {
        Shelter shelter;
        int priority;
        std::int64_t negated_rank;
        std::uint64_t sequence;

        auto operator<=>(const Standing&) const = default;
    };
    using Review = std::pair<Time, std::uint64_t>;
    using Victims = std::map<Standing, const Job*>;
    using Reviews = std::map<Review, const Job*>;

    struct Running {
        Time sheltered_until;
        Reviews::iterator review;
        /// Absent until it has had its minimum run.
        std::optional<Victims::iterator> standing;
        /// Where it is listed in `running_on_`.
        Placement nodes;
    };

    /// Every waiting job is owed a turn within `max_wait`. With a deep backlog the turns shrink,
    /// or they would crowd out all else and the bound would be lost as well.
    [[nodiscard]] Duration overdue_turn(const Job& job) const {
        const std::int64_t sites_waiting =
            job.left_waiting.value_or(Power{}).milli / std::max(running_watts_, watts(1)).milli;
        return std::min(settings_.max_wait / overdue_turns_in_site / (sites_waiting + 1),
                        longest_overdue_turn);
    }

    void strike_off(const Running& running) {
        if (running.standing) {
            movable_.erase((*running.standing)->first);
            victims_.erase(*running.standing);
        }
    }

    /// Ranks grow all the time. Refreshing them in steps keeps the victims in order at a cost that
    /// is logarithmic in a job's length.
    void review_ranks(Time now) {
        while (!reviews_.empty() && reviews_.begin()->first.first <= now) {
            auto review = reviews_.extract(reviews_.begin());
            const Job& job = *review.mapped();
            Running& running = running_.at(job.id());
            strike_off(running);
            const bool sheltered = now < running.sheltered_until;
            const Standing standing{sheltered ? Shelter::overdue_turn : Shelter::none,
                                    job.request.priority, -rank(now, job), job.sequence};
            running.standing = victims_.emplace(standing, &job).first;
            if (job.preempted_by() == Step::save) {
                movable_.emplace(standing, &job);
            }
            review.key().first = sheltered ? running.sheltered_until
                                           : now + ((job.ran_by(now) + head_start) / growth_steps);
            running.review = reviews_.insert(std::move(review)).position;
        }
    }

    /// True of the first few in the order of victims, and of none after.
    [[nodiscard]] bool may_displace(Time now, const Job& job, const Standing& victim) const {
        if (victim.shelter != Shelter::none) {
            return now - job.waiting_since >= settings_.max_wait + overdue_patience;
        }
        if (job.overdue() || victim.priority != job.request.priority) {
            return job.overdue() || victim.priority < job.request.priority;
        }
        return -victim.negated_rank / settings_.victim_ratio >= job.ticket.rank;
    }

    /// A frozen job idles all its nodes, which a narrower job of its own priority is not worth.
    static bool idles_too_much(const Job& job, const Job& victim) {
        return victim.preempted_by() == Step::freeze && !job.overdue() &&
               victim.request.priority == job.request.priority &&
               victim.request.parts.size() > job.request.parts.size();
    }

    const Plan* draw_up_plan() {
        plan_.placement = maker_.placement();
        plan_.victims.clear();
        for (const Job* victim : maker_.needed_victims()) {
            plan_.victims.push_back(victim->id());
        }
        return &plan_;
    }

    bool find_nodes(Time now, const Job& job) {
        for (const auto& [standing, victim] : movable_) {
            if (!maker_.lacks_nodes() || !may_displace(now, job, standing) ||
                !pace_.may_go_on(now)) {
                break;
            }
            if (ledger_.all_connected(*victim)) {
                maker_.suppose_stopped(*victim, Step::save);
            }
        }
        return !maker_.lacks_nodes();
    }

    bool find_victims(Time now, const Job& job) {
        bool untried = false;
        for (const auto& [standing, victim] : victims_) {
            if (!may_displace(now, job, standing)) {
                break;
            }
            if (const std::vector<NodeId>* nodes = maker_.nodes_that_matter()) {
                return (untried && maker_.fits()) || find_victims_on(*nodes, now, job, standing);
            }
            if (!pace_.may_go_on(now)) {
                break;
            }
            if (suppose_stopped_for(job, *victim)) {
                untried = !pace_.is_time_to_try();
                if (!untried && maker_.fits()) {
                    return true;
                }
            }
        }
        return untried && maker_.fits();
    }

    /// Goes on in the same order, from `first`.
    bool find_victims_on(const std::vector<NodeId>& nodes, Time now, const Job& job,
                         const Standing& first) {
        nearby_.clear();
        for (const NodeId node : nodes) {
            for (const Running* running : running_on_[node]) {
                if (const std::optional<Victims::iterator>& place = running->standing;
                    place && (*place)->first >= first && may_displace(now, job, (*place)->first)) {
                    nearby_.push_back(*place);
                }
            }
        }
        std::ranges::sort(nearby_, {}, [](Victims::iterator place) { return place->first; });
        nearby_.erase(std::unique(nearby_.begin(), nearby_.end()), nearby_.end());
        return std::ranges::any_of(nearby_, [&](Victims::iterator place) {
            return suppose_stopped_for(job, *place->second) && maker_.fits();
        });
    }

    bool suppose_stopped_for(const Job& job, const Job& victim) {
        if (!ledger_.all_connected(victim) || idles_too_much(job, victim)) {
            return false;
        }
        maker_.suppose_stopped(victim, *victim.preempted_by());
        return true;
    }

    const Ledger& ledger_;
    const QueueSettings& settings_;
    RoomMaker maker_;
    SearchPace pace_{ledger_.site().nodes.size()};
    Plan plan_;
    std::unordered_map<JobId, Running> running_;
    Table<NodeId, std::vector<const Running*>> running_on_{ledger_.site().nodes.size()};
    std::vector<Victims::iterator> nearby_;
    Reviews reviews_;
    Victims victims_;
    /// Those of them that would be saved.
    Victims movable_;
    Power running_watts_;
    /// Of all jobs that have run here: the lowest priority, and whether any could be checkpointed.
    int lowest_priority_ = std::numeric_limits<int>::max();
    bool any_movable_ = false;
};

}  // namespace

std::unique_ptr<Strategy> make_least_served(const Ledger& ledger) {
    return std::make_unique<LeastServed>(ledger);
}

}  // namespace headroom
