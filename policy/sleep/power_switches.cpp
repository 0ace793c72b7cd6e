#include "policy/sleep/power_switches.hpp"

#include <algorithm>

#include "policy/quantity_text.hpp"

// What moves a node from one state to the next. What each state means for the books is in
// power_switches_books.cpp.

namespace headroom {
namespace {

constexpr Duration cycle_window = std::chrono::days{1};
constexpr Duration rest_after_failed_stop = std::chrono::days{1};
constexpr Duration rest_after_stuck_fallbacks = std::chrono::minutes{1};
/// In shadow mode a step is only logged, and not again for this long.
constexpr Duration rest_after_pretending = std::chrono::hours{1};
/// However late a step is, a fresh core first hears from the node's agent and its switch.
constexpr Duration least_time_after_recall = std::chrono::seconds{30};

}  // namespace

void PowerSwitches::take(const Moment& moment, const SleepEvent& event) {
    std::visit([&](const auto& what) { this->hear(moment, event.node, what); }, event.what);
}

void PowerSwitches::greet(const Moment& moment, NodeId node) {
    Machine& machine = nodes_[node];
    machine.seen_off = false;
    switch (machine.record.state) {
        case PowerState::off:
        case PowerState::waking:
            return found_on(moment, node, PowerState::on);
        case PowerState::booting:
        case PowerState::set_aside:
            machine.alarmed = false;
            moment.log("wake", site_.nodes[node].name, [&] { return "it is up"; });
            return enter(moment, node, PowerState::on, "");
        case PowerState::stuck:
            machine.rests_until = moment.now + rest_after_failed_stop;
            return fail(moment, node, PowerState::on, "it was told to turn off, and is back");
        default:
            // One that is stopping may have reconnected on its way down, and stays closed.
            return;
    }
}

void PowerSwitches::stop(const Moment& moment, NodeId node, const std::string& why) {
    const auto text = [&] { return "turning it off: " + why; };
    if (site_.mode_of(node) == Mode::shadow) {
        nodes_[node].rests_until = moment.now + rest_after_pretending;
        return moment.log_shadow("sleep", site_.nodes[node].name, text);
    }
    moment.log("sleep", site_.nodes[node].name, text);
    enter(moment, node, PowerState::closing, why);
    finish_closing(moment, node);
}

void PowerSwitches::reopen(const Moment& moment, NodeId node) {
    moment.log("sleep", site_.nodes[node].name, [&] { return "it stays on after all"; });
    enter(moment, node, PowerState::on, "");
}

void PowerSwitches::note_empty_since(const Moment& moment, NodeId node, Time since) {
    SleepRecord& its = nodes_[node].record;
    if (its.state == PowerState::on && std::exchange(its.since, since) != since) {
        moment.effects.sleep_changes.push_back({node, its});
    }
}

bool PowerSwitches::has_watts(NodeId node, Power rise) const {
    return std::ranges::all_of(ledger_.wiring().node_weights[node], [&](const Weight& weight) {
        const Account& account = ledger_.account(weight.row);
        return rise * weight.worst <= std::min(account.spare_now, account.spare_settled);
    });
}

bool PowerSwitches::wake(const Moment& moment, NodeId node, const std::string& why) {
    if (!has_watts(node, boot_power_of(site_, node) - ledger_.resting(node))) {
        nodes_[node].note = "waiting for the watts to boot, " + why;
        return false;
    }
    moment.log("wake", site_.nodes[node].name, [&] {
        return "turning it on " + why + ", budgeted at " + to_text(boot_power_of(site_, node));
    });
    // A mixed site wakes even a node in shadow, which it may have put to sleep before the switch.
    if (site_.mode == Mode::shadow) {
        nodes_[node].rests_until = moment.now + rest_after_pretending;
    } else {
        enter(moment, node, PowerState::waking, why);
        finish_waking(moment, node);
    }
    return true;
}

void PowerSwitches::hear(const Moment& moment, NodeId node, PowerSeen seen) {
    const PowerState state = record(node).state;
    nodes_[node].seen_off = !seen.on;
    if (seen.on && (state == PowerState::off || state == PowerState::waking)) {
        found_on(moment, node, PowerState::booting);
    }
}

void PowerSwitches::hear(const Moment& moment, NodeId node, const SwitchFailed& failed) {
    const PowerState state = record(node).state;
    if (failed.on && state == PowerState::booting) {
        fail(moment, node, PowerState::set_aside, "the command to turn it on " + failed.why);
    } else if (!failed.on && state == PowerState::stopping) {
        // It may act on the command all the same, so it gets no job until its time is up.
        fail(moment, node, state, "the command to turn it off " + failed.why);
    }
}

void PowerSwitches::hear(const Moment& moment, NodeId node, KeepOn keep) {
    Machine& machine = nodes_[node];
    machine.record.kept_until = keep.until;
    moment.effects.sleep_changes.push_back({node, machine.record});
    moment.log("wake", site_.nodes[node].name, [&]() -> std::string {
        if (!keep.until) {
            return "no longer kept on";
        }
        return *keep.until == never ? "kept on"
                                    : "kept on for " + to_text(*keep.until - moment.now);
    });
    const PowerState state = machine.record.state;
    if (state == PowerState::on) {
        machine.alarmed = false;
        machine.rests_until = Time::min();
    }
    machine.try_again = keep.until && state == PowerState::set_aside && site_.mode != Mode::shadow;
}

void PowerSwitches::hear(const Moment& moment, NodeId node, const SleepRecord& record) {
    Machine& machine = nodes_[node];
    // In these two states, nothing has been done to the node yet.
    PowerState state = record.state == PowerState::closing ? PowerState::on : record.state;
    state = state == PowerState::waking ? PowerState::off : state;
    book(moment, node, state);
    machine.record = record;
    if (machine.deadline != never) {
        machine.deadline = std::min(
            machine.deadline,
            std::max(record.since + time_allowed(state), moment.now + least_time_after_recall));
    }
    if (std::exchange(machine.record.state, state) != state) {
        moment.effects.sleep_changes.push_back({node, machine.record});
    }
    machine.alarmed = state == PowerState::stuck || state == PowerState::set_aside;
    if (machine.alarmed) {
        machine.note = state == PowerState::stuck ? "it was not seen off" : "it did not wake";
    }
    if (state == PowerState::booting) {
        last_boot_ = std::max(last_boot_, record.since);
    }
}

/// Somebody wants it, so it is not turned off again under their hands.
void PowerSwitches::found_on(const Moment& moment, NodeId node, PowerState state) {
    std::optional<Time>& kept_until = nodes_[node].record.kept_until;
    kept_until = std::max(kept_until.value_or(moment.now), moment.now + settings_.idle_after);
    moment.log("wake", site_.nodes[node].name, [&] { return "somebody else has turned it on"; });
    enter(moment, node, state, "somebody else turned it on");
}

Time PowerSwitches::advance(const Moment& moment) {
    Time next = never;
    for (const NodeId node : nodes_.ids()) {
        advance(moment, node);
        sound_alarms(moment, node);
        const Machine& machine = nodes_[node];
        for (const Time due :
             {machine.deadline, machine.rests_until, machine.record.kept_until.value_or(never)}) {
            next = std::min(next, due > moment.now ? due : never);
        }
    }
    return next;
}

void PowerSwitches::advance(const Moment& moment, NodeId node) {
    Machine& machine = nodes_[node];
    switch (machine.record.state) {
        case PowerState::on:
            machine.alarmed = machine.alarmed && moment.now < machine.rests_until;
            return;
        case PowerState::closing:
            return finish_closing(moment, node);
        case PowerState::stopping:
        case PowerState::stuck:
            return finish_stopping(moment, node);
        case PowerState::waking:
            return finish_waking(moment, node);
        case PowerState::booting:
            if (moment.now >= machine.deadline) {
                fail(moment, node, PowerState::set_aside,
                     "its agent did not connect within " + to_text(settings_.boot_timeout));
            }
            return;
        case PowerState::set_aside:
            // Its boot is in the books already, unless a mark has given those watts away.
            if (machine.try_again && moment.now >= next_wake() && service_.in_service(node) &&
                has_watts(node, Power{})) {
                machine.alarmed = false;
                turn_on(moment, node, "for an operator");
            }
            return;
        case PowerState::off:
            return;
    }
}

void PowerSwitches::turn_on(const Moment& moment, NodeId node, std::string why) {
    last_boot_ = moment.now;
    enter(moment, node, PowerState::booting, std::move(why), SleepChange::Switch::on);
}

/// It must hold no fallback, or it could draw that if it were turned on with no controller there.
void PowerSwitches::finish_closing(const Moment& moment, NodeId node) {
    Machine& machine = nodes_[node];
    if (!ledger_.rooms().connected(node) || moment.now >= machine.deadline) {
        machine.rests_until = moment.now + rest_after_stuck_fallbacks;
        reopen(moment, node);
    } else if (fallbacks_.holds_nothing(node)) {
        std::vector<Time>& stops = machine.record.stops;
        std::erase_if(stops, [&](Time at) { return at + cycle_window <= moment.now; });
        stops.push_back(moment.now);
        machine.seen_off = false;
        enter(moment, node, PowerState::stopping, machine.note, SleepChange::Switch::off);
    }
}

void PowerSwitches::finish_stopping(const Moment& moment, NodeId node) {
    Machine& machine = nodes_[node];
    const bool connected = ledger_.rooms().connected(node);
    if (!connected && machine.seen_off) {
        machine.alarmed = false;
        moment.log("sleep", site_.nodes[node].name, [&] {
            return "it is off, which frees " + to_text(ledger_.resting(node) - settings_.off_power);
        });
        meters_settle_at_ =
            site_.meters.empty() ? Time::min() : moment.now + (site_.control.peak_window * 2);
        enter(moment, node, PowerState::off, "");
    } else if (moment.now >= machine.deadline) {
        machine.rests_until = connected ? moment.now + rest_after_failed_stop : Time::min();
        fail(moment, node, connected ? PowerState::on : PowerState::stuck,
             machine.alarmed ? machine.note
                             : "it was not seen off within " + to_text(settings_.shutdown_timeout));
    }
}

void PowerSwitches::finish_waking(const Moment& moment, NodeId node) {
    Machine& machine = nodes_[node];
    if (!service_.in_service(node)) {
        enter(moment, node, PowerState::off, "");
    } else if (fallbacks_.make_way_for(node)) {
        turn_on(moment, node, machine.note);
    } else if (moment.now >= machine.deadline) {
        const std::string why = "the fallbacks of other nodes leave no room for it";
        moment.log("wake", site_.nodes[node].name, [&] { return "it stays off: " + why; });
        machine.rests_until = moment.now + rest_after_stuck_fallbacks;
        enter(moment, node, PowerState::off, why);
    }
}

void PowerSwitches::fail(const Moment& moment, NodeId node, PowerState state,
                         const std::string& why) {
    Machine& machine = nodes_[node];
    machine.alarmed = true;
    machine.note = why;
    if (state != machine.record.state) {
        enter(moment, node, state, why);
    }
}

void PowerSwitches::sound_alarms(const Moment& moment, NodeId node) {
    const Machine& machine = nodes_[node];
    const std::string& name = site_.nodes[node].name;
    const bool aside = machine.record.state == PowerState::set_aside;
    const bool sounds = machine.alarmed && !service_.is_off(node);
    const std::string text =
        sounds ? machine.note +
                     (aside ? "; it is set aside, and counted at " : "; it is still counted at ") +
                     to_text(ledger_.resting(node))
               : "";
    alarms_.set(moment, sounds && aside, AlarmKind::wake_failed, name, text);
    alarms_.set(moment, sounds && !aside, AlarmKind::sleep_failed, name, text);
}

bool PowerSwitches::is_kept(Time now, NodeId node) const {
    return is_always_on(site_, node) || now < record(node).kept_until.value_or(now);
}

Time PowerSwitches::may_stop_at(NodeId node) const {
    if (is_always_on(site_, node)) {
        return never;
    }
    const std::vector<Time>& stops = record(node).stops;
    const Time cycle_free = std::ssize(stops) < settings_.cycles_per_day
                                ? Time::min()
                                : *(stops.end() - settings_.cycles_per_day) + cycle_window;
    return std::max(
        {cycle_free, nodes_[node].rests_until, record(node).kept_until.value_or(Time::min())});
}

bool PowerSwitches::any_under_way(Time now) const {
    return count(PowerState::closing) + count(PowerState::stopping) + count(PowerState::booting) >
               0 ||
           now < std::max(next_wake(), meters_settle_at_);
}

Time PowerSwitches::next_wake() const {
    const bool full = count(PowerState::waking) > 0 ||
                      std::cmp_greater_equal(count(PowerState::booting), settings_.boots_at_once);
    return full ? never : last_boot_ + settings_.stagger;
}

}  // namespace headroom
