#include <map>
#include <unordered_map>

#include "policy/queue/make_room.hpp"
#include "policy/queue/strategy.hpp"

namespace headroom {
namespace {

/// First come, first served. The first blocked job is promised nodes and watts for the time when,
/// by their declared limits, enough running jobs will have ended. Others may pass it only if they
/// end by then, or use nothing that it needs.
class Backfill final : public Strategy {
public:
    explicit Backfill(const Ledger& ledger) : ledger_(ledger), maker_(ledger), nothing_(ledger) {}

    [[nodiscard]] Fit fit() const override { return Fit::best; }
    [[nodiscard]] Queue::Rules rules() const override {
        return {.plans_with_time_limits = true, .max_wait = ledger_.site().queue.max_wait};
    }

    /// A promise made later in the same pass must already count on this job's end.
    void on_starting(Time now, const Job& job) override {
        if (const std::optional<Duration>& limit = job.request.time_limit) {
            const End end{now + *limit - job.ran, job.sequence};
            if (ends_.emplace(job.id(), end).second) {
                running_.emplace(end, &job);
                count_on(job, end, +1);
            }
        }
    }

    /// A job that was adopted is first seen here.
    void on_running(Time now, const Job& job) override { on_starting(now, job); }

    void on_stopping(const Job& job) override {
        if (const auto known = ends_.extract(job.id())) {
            running_.erase(known.mapped());
            count_on(job, known.mapped(), -1);
        }
    }

    /// The promise drifts when a running job's charge changes, and must not outlast them all.
    std::optional<Reservation> reserve(Time now, const Job& job) override {
        if (promised_to_ != job.sequence || now >= planned_at_ + replan_after ||
            !ledger_.any_running()) {
            plan(now, job);
        }
        if (!last_awaited_) {
            return std::nullopt;
        }
        return Reservation{last_awaited_->first, &maker_.supposed()};
    }

private:
    using End = std::pair<Time, std::uint64_t>;

    /// Jobs that end early let the promise move up. Planning walks the running jobs, so it is
    /// not redone for each of them.
    static constexpr Duration replan_after = std::chrono::minutes{5};

    void plan(Time now, const Job& job) {
        promised_to_ = job.sequence;
        planned_at_ = now;
        last_awaited_.reset();
        maker_.begin(job, nothing_);
        End reached{Time::min(), 0};
        for (auto next = running_.begin(); !maker_.fits(); ++next) {
            if (next == running_.end()) {
                return;
            }
            reached = next->first;
            maker_.suppose_stopped(*next->second, Step::save);
        }
        maker_.supposed().keep(job, maker_.placement());
        last_awaited_ = reached;
    }

    /// Keeps the promise's draft equal to the ledger with every job that ends in time gone.
    void count_on(const Job& job, const End& end, int sign) {
        if (!last_awaited_ || end > *last_awaited_) {
            return;
        }
        for (std::size_t part = 0; part < job.grants.size(); ++part) {
            const Need yield = ledger_.yield_of(job, part, Step::save);
            maker_.supposed().give(job.grants[part].node, sign > 0 ? yield : -yield);
        }
    }

    const Ledger& ledger_;
    RoomMaker maker_;
    Draft nothing_;
    /// Those that declared a limit, by when it ends.
    std::map<End, const Job*> running_;
    std::unordered_map<JobId, End> ends_;
    std::optional<std::uint64_t> promised_to_;
    Time planned_at_;
    /// The last job that must end before the promise can be kept.
    std::optional<End> last_awaited_;
};

}  // namespace

std::unique_ptr<Strategy> make_backfill(const Ledger& ledger) {
    return std::make_unique<Backfill>(ledger);
}

}  // namespace headroom
