#pragma once

#include <map>

#include "policy/books/service.hpp"
#include "policy/jobs/roster.hpp"

namespace headroom {

/// Accounts for nodes whose agents are not heard. Such an agent may be dead, so the node counts at
/// the most that it may have been granted, until it, a meter or an operator shows less.
class Absences {
public:
    Absences(Ledger& ledger, const Roster& roster, const Metering& metering, const Service& service,
             Alarms& alarms)
        : ledger_(ledger),
          roster_(roster),
          metering_(metering),
          service_(service),
          alarms_(alarms) {}

    /// Its link is down, or it was not heard in time after a start at `since`.
    void leave(NodeId node, Time since);
    /// After a crash, the last controller's figure for it may be too high, or too low.
    void recall_roughly(NodeId node, Power charge, Time now);
    void come_back(const Moment& moment, NodeId node);

    /// Returns when to run again.
    Time run(const Moment& moment) { return absent_.empty() ? never : review(moment); }

    /// Whether any node may be drawing more than it is charged, and the rough figure of one.
    [[nodiscard]] bool any_in_doubt() const;
    [[nodiscard]] Power recalled(NodeId node) const;

private:
    struct Absence {
        Time since;
        Power recalled;
        /// What it might be drawing beyond that and its charge.
        Power doubt;
        /// False while it may still connect in time after a start.
        bool overdue = false;
        bool alarmed = false;
        /// Since when no meter above it has shown its load.
        Time unseen_since = never;
    };

    Time review(const Moment& moment);
    [[nodiscard]] bool seems_off(NodeId node, Power charge) const;
    [[nodiscard]] bool is_metered(NodeId node) const;

    Ledger& ledger_;
    const Roster& roster_;
    const Metering& metering_;
    const Service& service_;
    Alarms& alarms_;
    std::map<NodeId, Absence> absent_;
};

}  // namespace headroom
