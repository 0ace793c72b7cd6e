#pragma once

#include <list>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "policy/queue/line.hpp"
#include "policy/queue/paged_list.hpp"
#include "policy/queue/stall.hpp"

namespace headroom {

/// The held and frozen jobs, in the order in which they are offered a start.
class Queue {
public:
    struct Rules {
        bool plans_with_time_limits = false;
        /// A job that has waited this long is overdue, and goes before all that are not.
        std::optional<Duration> max_wait;
    };

    /// Bounds a pass where every job has a shape of its own: no job starts ahead of this many
    /// blocked lines. Pinned lines are exempt, since they wait for different nodes.
    static constexpr std::size_t most_lines_passed = 400;

    Queue(Rules rules, bool starts_throttled)
        : rules_(rules), starts_throttled_(starts_throttled) {}

    /// Gives a new job its home line.
    void enrol(Job& job);
    void discharge(Job& job);

    void add(Time now, Job& job, std::int64_t rank);
    void remove(Time now, Job& job);

    /// Takes a waiting job out of its line while its parts change, and puts it back. It keeps its
    /// place and its waits.
    Hold lift(Time now, Job& job);
    void set_down(Time now, Job& job, const Hold& hold);

    /// A job that was just added becomes overdue as if it had waited since then. `turn` is its
    /// own `sequence`, or that of a ticket which is no longer in use.
    void backdate(Job& job, Time since, std::uint64_t turn);

    /// Returns when the next job becomes overdue.
    Time promote_overdue(Time now);

    [[nodiscard]] bool empty() const { return heads_.empty(); }
    /// The sum of the waiting jobs' estimates.
    [[nodiscard]] Power backlog() const { return backlog_; }
    /// Whether a line has a new first job since the last call.
    bool take_changed() { return std::exchange(changed_, false); }

    /// Visits the first job of each line, in order, as `visit(line, job, stall)`. When that returns
    /// true, the next job of the line gets a turn too. The queue must not change meanwhile.
    /// A pinned line keeps its stall while it has the same first job, and is not visited if
    /// `skips(stall)`. Returns the last line visited, if it stopped at `most_lines_passed`.
    template <typename Skips, typename Visit>
    const Line* walk(const Skips& skips, const Visit& visit) {
        followers_.clear();
        std::size_t passed = 0;
        const Line* last = nullptr;
        const auto take_turn = [&](Job& job, Stall& stall) {
            Line& line = *job.line;
            if (visit(line, job, stall)) {
                follow(job);
            } else if (!line.pinned) {
                ++passed;
                last = &line;
            }
        };
        const auto let_followers_go = [&](const Job* before) {
            while (!followers_.empty() &&
                   (before == nullptr || followers_.back()->ticket < before->ticket)) {
                Job& job = *followers_.back();
                followers_.pop_back();
                Stall unkept;
                take_turn(job, unkept);
            }
        };
        std::size_t pinned_ahead = pinned_heads_;
        const auto reach = [&](Head& head) {
            if (passed >= most_lines_passed && pinned_ahead == 0) {
                return false;
            }
            if (!followers_.empty()) {
                let_followers_go(head.job);
            }
            pinned_ahead -= head.pinned ? 1U : 0U;
            if (head.pinned ? !skips(head.stall) : passed < most_lines_passed) {
                take_turn(*head.job, head.stall);
            }
            return true;
        };
        heads_.visit_while(reach);
        let_followers_go(nullptr);
        return passed >= most_lines_passed ? last : nullptr;
    }
    /// The same for every line, as `visit(line, job)`.
    template <typename Visit>
    const Line* walk(const Visit& visit) {
        return walk([](const Stall& /*stall*/) { return false; },
                    [&](Line& line, Job& job, const Stall& /*stall*/) { return visit(line, job); });
    }

private:
    struct Head {
        Job* job;
        [[no_unique_address]] Stall stall;
        bool pinned;
    };

    static auto ahead_of(const Ticket& ticket) {
        return [&ticket](const Head& head) { return head.job->ticket < ticket; };
    }
    Line& line_for(Shape shape);
    void leave(Line& line);
    void stand_in_line(Job& job);
    void step_out_of_line(Job& job);
    void add_head(Line& line);
    void remove_head(Line& line);
    void follow(const Job& job);

    Rules rules_;
    bool starts_throttled_;
    std::map<Shape, Line> lines_;
    /// The first job of each line that has one, in order.
    PagedList<Head> heads_;
    std::size_t pinned_heads_ = 0;
    /// In reverse order.
    std::vector<Job*> followers_;
    /// Jobs that are not yet overdue, longest waiting first.
    std::list<Job*> aging_;
    Power backlog_;
    bool changed_ = false;
};

/// A job's waits, with the stretch that it is in now.
Waits waits_by(Time now, const Job& job);

}  // namespace headroom
