#pragma once

#include <string>

#include "policy/books/absences.hpp"
#include "policy/books/fallbacks.hpp"

namespace headroom {

/// What a node is budgeted at while it boots.
Power boot_power_of(const Site& site, NodeId node);
bool is_always_on(const Site& site, NodeId node);

/// Takes nodes through their `PowerState`s, and keeps the books true to those. `Sleep` says when.
///
/// A boot is charged before the node is told to turn on. Idle watts come back only once the node's
/// agent has gone and its switch reports it off.
class PowerSwitches {
public:
    PowerSwitches(Ledger& ledger, Metering& metering, Service& service, Absences& absences,
                  Fallbacks& fallbacks, Alarms& alarms);

    void take(const Moment& moment, const SleepEvent& event);
    /// A node's agent has connected.
    void greet(const Moment& moment, NodeId node);

    /// The node must be empty, and `may_stop`.
    void stop(const Moment& moment, NodeId node, const std::string& why);
    /// For a node that is `closing`, and is wanted after all.
    void reopen(const Moment& moment, NodeId node);
    /// The record of a node that is on says since when it has been empty, or `never`. A busy site
    /// gets a fresh core more often than its nodes may idle.
    void note_empty_since(const Moment& moment, NodeId node, Time since);
    /// The node must be off, and it must be `next_wake`. Returns false if the boot does not fit.
    bool wake(const Moment& moment, NodeId node, const std::string& why);

    /// Takes the steps that are due. Returns when to call it again.
    Time advance(const Moment& moment);

    [[nodiscard]] const SleepRecord& record(NodeId node) const { return nodes_[node].record; }
    /// Whether the site file or an operator wants it on.
    [[nodiscard]] bool is_kept(Time now, NodeId node) const;
    /// From when a node may be turned off, by its cycles, its failures and who wants it on.
    [[nodiscard]] Time may_stop_at(NodeId node) const;
    /// From when a node that is off may be tried.
    [[nodiscard]] Time rests_until(NodeId node) const { return nodes_[node].rests_until; }
    /// When another boot may begin, or `never` while too many are under way.
    [[nodiscard]] Time next_wake() const;
    /// When the meters will have forgotten the last node that went off.
    [[nodiscard]] Time meters_settle_at() const { return meters_settle_at_; }
    /// Whether any node is on its way off or on, or has only just got there.
    [[nodiscard]] bool any_under_way(Time now) const;
    [[nodiscard]] std::size_t count(PowerState state) const { return counts_.at(index_of(state)); }
    /// Why it is in its state, in a few words.
    [[nodiscard]] const std::string& note(NodeId node) const { return nodes_[node].note; }

private:
    struct Machine {
        SleepRecord record;
        /// Of its present step.
        Time deadline = never;
        /// After a step that failed, it is left as it is until then.
        Time rests_until = Time::min();
        bool seen_off = false;
        bool alarmed = false;
        /// It is set aside, and an operator has asked for it since.
        bool try_again = false;
        /// What the meters have been told to expect of its boot.
        Power expected;
        std::string note;
    };

    void hear(const Moment& moment, NodeId node, PowerSeen seen);
    void hear(const Moment& moment, NodeId node, const SwitchFailed& failed);
    void hear(const Moment& moment, NodeId node, KeepOn keep);
    void hear(const Moment& moment, NodeId node, const SleepRecord& record);

    void advance(const Moment& moment, NodeId node);
    void finish_closing(const Moment& moment, NodeId node);
    void finish_stopping(const Moment& moment, NodeId node);
    void finish_waking(const Moment& moment, NodeId node);
    [[nodiscard]] bool has_watts(NodeId node, Power rise) const;
    void turn_on(const Moment& moment, NodeId node, std::string why);
    void found_on(const Moment& moment, NodeId node, PowerState state);
    void fail(const Moment& moment, NodeId node, PowerState state, const std::string& why);
    void sound_alarms(const Moment& moment, NodeId node);

    void enter(const Moment& moment, NodeId node, PowerState state, std::string note,
               SleepChange::Switch to = SleepChange::Switch::leave);
    void book(const Moment& moment, NodeId node, PowerState state);
    void tell_meters(Time now, NodeId node, PowerState state, Power rise);
    [[nodiscard]] Power counted_at(NodeId node, PowerState state) const;
    [[nodiscard]] Duration time_allowed(PowerState state) const;

    Ledger& ledger_;
    const Site& site_;
    const SleepSettings& settings_;
    Metering& metering_;
    Service& service_;
    Absences& absences_;
    Fallbacks& fallbacks_;
    Alarms& alarms_;
    Table<NodeId, Machine> nodes_;
    std::array<std::size_t, power_state_names.size()> counts_{};
    Time last_boot_ = Time::min();
    Time meters_settle_at_ = Time::min();
};

}  // namespace headroom
