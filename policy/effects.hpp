#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/learning/prediction.hpp"
#include "policy/messages.hpp"
#include "policy/reports/status.hpp"
#include "policy/scheduler_messages.hpp"

namespace headroom {

struct Outgoing {
    NodeId node{};
    ToNode message;
};

/// A job has left the controller.
struct Outcome {
    JobId job{};
    /// Set if it could never have run.
    std::optional<HoldReason> refused;
    Waits waits;
    int preemptions = 0;
    int times_shed = 0;
    int times_throttled = 0;
    /// Headroom ended it: for an overload, or because it could not be restored.
    bool killed = false;
};

/// What a decision's text says, for programs to read. Each has only what applies to it.
struct Grounds {
    /// The row whose limit called for it, with that limit and how far it is or would be passed.
    std::optional<RowId> row;
    std::optional<Power> limit;
    std::optional<Power> excess;
    /// What the job is charged, and the limit put on each of its GPUs.
    std::optional<Power> charged;
    std::optional<Power> gpu_limit;
    std::optional<HoldReason> hold;
    std::optional<AlarmKind> alarm;
};

inline Grounds grounds_of(const Hold& hold) {
    return hold.row ? Grounds{hold.row, hold.limit, hold.missing, {}, {}, hold.reason}
                    : Grounds{.hold = hold.reason};
}

inline constexpr auto decision_actions = std::to_array<std::string_view>(
    {"admit", "hold", "refuse", "preempt", "throttle", "raise", "shed", "resume", "kill", "charge",
     "adopt", "end", "stage", "limit", "mark", "sleep", "wake", "alarm", "clear"});

/// One decision, for the log.
struct Decision {
    /// One of `decision_actions`. A shed is a freeze.
    std::string_view action;
    /// The job, domain, meter or node.
    std::string subject;
    std::string text;
    Grounds grounds;
    /// It is not carried out.
    bool shadow = false;
};

/// What the controller asks its driver to do. The driver performs these and clears them.
struct Effects {
    std::vector<Outgoing> messages;
    std::vector<Outcome> outcomes;
    std::vector<Decision> decisions;
    /// For schedulers' adapters.
    std::vector<Errand> errands;
    std::vector<Notice> notices;
    /// One for every job that ran, where tallies are kept. The controller has learnt from them.
    std::vector<FinishedRun> finished_runs;
    /// Long dry runs turn this off, and `decisions` stays empty.
    bool narrate = true;
    std::vector<SleepChange> sleep_changes;
    /// For claims whose owner is not a node.
    std::vector<StageOrder> stage_orders;

    void clear() {
        messages.clear();
        outcomes.clear();
        decisions.clear();
        errands.clear();
        notices.clear();
        finished_runs.clear();
        sleep_changes.clear();
        stage_orders.clear();
    }
};

}  // namespace headroom
