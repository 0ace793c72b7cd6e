#include <algorithm>
#include <deque>

#include "policy/queue/strategy.hpp"

namespace headroom {
namespace {

/// The thesis's policy. A job that starts while another is blocked gets one quantum and then goes
/// to the back. Jobs that were already running are left alone.
class RoundRobin final : public Strategy {
public:
    explicit RoundRobin(Duration quantum) : quantum_(quantum) {}

    [[nodiscard]] std::int64_t rank(Time now, const Job& /*job*/) const override {
        return now.time_since_epoch().count();
    }

    void on_running(Time now, const Job& job) override {
        if (job.left_waiting && job.preempted_by()) {
            turns_.push_back({now + quantum_, job.id()});
        }
    }

    void on_stopping(const Job& job) override {
        if (!job.left_waiting) {
            return;
        }
        if (const auto turn = std::ranges::find(turns_, job.id(), &Turn::job);
            turn != turns_.end()) {
            turns_.erase(turn);
        }
    }

    Time end_turns(Time now, std::vector<JobId>& over) override {
        for (; !turns_.empty() && turns_.front().end <= now; turns_.pop_front()) {
            over.push_back(turns_.front().job);
        }
        return turns_.empty() ? never : turns_.front().end;
    }

private:
    struct Turn {
        Time end;
        JobId job;
    };

    Duration quantum_;
    std::deque<Turn> turns_;
};

}  // namespace

std::unique_ptr<Strategy> make_round_robin(const Ledger& ledger) {
    return std::make_unique<RoundRobin>(ledger.site().queue.quantum);
}

}  // namespace headroom
