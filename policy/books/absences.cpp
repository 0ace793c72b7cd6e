#include "policy/books/absences.hpp"

#include <algorithm>

#include "policy/quantity_text.hpp"

namespace headroom {
namespace {

/// A training job may pause for this long, as when it writes its weights out.
constexpr Duration longest_trough = std::chrono::seconds{60};

std::string describe_absence(Power charge, Power doubt) {
    std::string text =
        "its agent is not connected, so it gets no jobs, none can be shed there, and it counts ";
    text += charge == Power{} ? "as idle" : "at its last " + to_text(charge) + " above idle";
    return doubt == Power{}
               ? text
               : text + ", with " + to_text(doubt) + " more kept where no meter sees it";
}

}  // namespace

void Absences::leave(NodeId node, Time since) {
    if (ledger_.power_state(node) == PowerState::off) {
        return;
    }
    Absence& absence = absent_.try_emplace(node, Absence{since}).first->second;
    if (std::exchange(absence.overdue, true)) {
        return;
    }
    // With nobody to apply them again, its limits last only until its driver restarts.
    for (Job* job : roster_.on_node(node)) {
        if (const Grant* grant = job->grant_on(node);
            grant != nullptr && job->charge != Charge::frozen) {
            absence.doubt += std::max(grant->draw.appetite - grant->draw.running, Power{});
        }
    }
}

void Absences::recall_roughly(NodeId node, Power charge, Time now) {
    const NodeType& type = ledger_.site().type_of(node);
    absent_[node] = {now, charge, std::max(type.nameplate() - type.idle_power - charge, Power{})};
}

bool Absences::any_in_doubt() const {
    return std::ranges::any_of(absent_, [](const auto& node) {
        return node.second.recalled + node.second.doubt > Power{};
    });
}

Power Absences::recalled(NodeId node) const {
    const auto found = absent_.find(node);
    return found == absent_.end() ? Power{} : found->second.recalled;
}

void Absences::come_back(const Moment& moment, NodeId node) {
    absent_.erase(node);
    ledger_.set_absent(node, {});
    alarms_.clear(moment, AlarmKind::node_unheard, ledger_.site().nodes[node].name);
}

Time Absences::review(const Moment& moment) {
    const std::optional<Duration>& lease = ledger_.site().control.lease;
    Time next = never;
    for (auto& [node, absence] : absent_) {
        const Power charge = ledger_.charged_on(node);
        absence.unseen_since =
            seems_off(node, charge) ? std::min(absence.unseen_since, moment.now) : never;
        const Time lost_at =
            lease && absence.unseen_since != never
                ? std::max(absence.since + *lease, absence.unseen_since + longest_trough)
                : never;
        const bool lost = moment.now >= lost_at;
        next = std::min(next, lost ? never : lost_at);
        // Once it is lost, a meter may disprove the rough figure too.
        const Power recalled = lost ? Power{} : absence.recalled;
        const Power unseen = absence.doubt + absence.recalled - recalled;
        ledger_.set_absent(
            node, {lost ? charge : Power{}, recalled, is_metered(node) ? Power{} : unseen});
        const bool alarming = absence.overdue && !service_.is_off(node) &&
                              ledger_.power_state(node) == PowerState::on;
        if (std::exchange(absence.alarmed, alarming) != alarming) {
            alarms_.set(moment, alarming, AlarmKind::node_unheard, ledger_.site().nodes[node].name,
                        describe_absence(charge + absence.recalled, absence.doubt));
        }
    }
    return next;
}

bool Absences::seems_off(NodeId node, Power charge) const {
    return std::ranges::all_of(ledger_.wiring().node_weights[node], [&](const Weight& weight) {
        const Account& account = ledger_.account(weight.row);
        return !account.observed.trusted ||
               account.held.usual - account.observed.settled >= charge * weight.usual;
    });
}

/// What its own feeds' meters show also counts in the unmetered domains above them.
bool Absences::is_metered(NodeId node) const {
    return std::ranges::all_of(ledger_.site().nodes[node].feeds, [&](DomainId feed) {
        return metering_.latest(ledger_.wiring().total_of(feed)).has_value();
    });
}

}  // namespace headroom
