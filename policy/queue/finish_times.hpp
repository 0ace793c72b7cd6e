#pragma once

#include <optional>
#include <set>
#include <vector>

#include "policy/books/draft.hpp"
#include "policy/jobs/roster.hpp"

namespace headroom {

/// Works out whether a job would end sooner by waiting for faster nodes, from what their jobs have
/// still to do. Under `least-energy` it must also use less energy there. No promise outlives a
/// pass, so a job that ends early or late, or a node that goes away, only changes the next answer.
class FinishTimes {
public:
    struct Wait {
        Placement nodes;
        Time end = never;
        /// When a job that it waits for will have overrun, and is no longer waited for.
        Time review = never;
    };

    /// Bounds a pass. Further jobs take the fastest nodes that are free.
    static constexpr std::size_t most_waiting = 64;

    FinishTimes(const Ledger& ledger, const Roster& roster);

    void begin_pass();
    /// `at_once` is where the job could start now, or empty if nowhere.
    [[nodiscard]] std::optional<Wait> better_than(Time now, const Job& job,
                                                  const Placement& at_once) const;
    /// Counts the job as work on those nodes, and keeps their room from jobs behind it.
    void pencil_in(const Job& job, const Wait& wait, Draft& kept);
    /// Keeps count of the job's work as it moves between nodes of different speeds.
    void note_start(Job& job, const Placement& placement) const;
    [[nodiscard]] bool any_waiting() const { return waiting_ > 0; }

private:
    /// When a node will have room.
    struct Opening {
        Time at;
        NodeId node{};
        Time review = never;
        /// What the job would draw there, and what the jobs that it waits for give back.
        Power draw;
        Power freed;

        auto operator<=>(const Opening&) const = default;
    };
    struct Pencilled {
        NodeId node{};
        Room room;
        Time end;
    };

    [[nodiscard]] Speed slowest_of(const Job& job, const Placement& nodes) const;
    [[nodiscard]] std::int64_t energy_allowed(const Job& job, const Placement& at_once) const;
    [[nodiscard]] std::optional<Wait> wait_for(const std::set<Opening>& openings, Speed speed,
                                               std::int64_t most_energy) const;
    [[nodiscard]] std::vector<std::pair<Speed, NodeId>> faster_than(const Job& job,
                                                                    Speed speed) const;
    [[nodiscard]] std::optional<Opening> opening_on(Time now, const Job& job, NodeId node) const;

    const Ledger& ledger_;
    const Roster& roster_;
    bool thrifty_;
    Speed fastest_ = unit_speed;
    std::vector<Pencilled> pencilled_;
    std::size_t waiting_ = 0;
};

}  // namespace headroom
