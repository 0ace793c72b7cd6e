#pragma once

#include <map>
#include <set>
#include <vector>

#include "policy/gpus/intruders.hpp"
#include "policy/meters/feed_watch.hpp"

namespace headroom {

/// Keeps the wiring true to what is in service: the feeds that meters show dead, and the nodes,
/// feeds and meters that operators have marked.
class Service {
public:
    Service(Wiring& wiring, Ledger& ledger, Metering& metering, const Roster& roster,
            Intruders& intruders, Charging& charging, Alarms& alarms);

    [[nodiscard]] Result<void> vet(const Mark& mark) const;
    void take(const Moment& moment, const Mark& mark);
    void hear(Time now, const MeterRead& read) { watch_.hear(now, read); }
    void hear(const MeterFailed& failed) { watch_.hear(failed); }
    /// From an earlier controller. It stands until the feed's meter shows load.
    void recall_dead(DomainId feed) {
        seen_[feed].dead = true;
        unsettled_.insert(feed);
    }
    /// A node that is marked off draws nothing, unless its agent is heard.
    void link_changed(NodeId node);
    /// A node has been turned off or on.
    void power_changed() { watch_.recount_soon(); }

    /// Returns when to run again.
    Time run(const Moment& moment) {
        return watch_.has_feeds() || moment.now >= next_expiry_ ? catch_up(moment) : next_expiry_;
    }

    [[nodiscard]] std::vector<Mark> marks() const;
    [[nodiscard]] const FeedStates& feeds() const { return feeds_; }
    [[nodiscard]] bool is_off(NodeId node) const {
        return marks_.contains(node) && !ledger_.rooms().connected(node);
    }
    /// Whether no mark closes a node, and it has a feed that is not dead.
    [[nodiscard]] bool in_service(NodeId node) const;

private:
    [[nodiscard]] bool is_marked_out(NodeId node) const;
    Time catch_up(const Moment& moment);
    void set_feed(const Moment& moment, DomainId feed, const FeedState& state);
    void reweigh(NodeId node);

    Wiring& wiring_;
    Ledger& ledger_;
    Metering& metering_;
    const Roster& roster_;
    Intruders& intruders_;
    Charging& charging_;
    Alarms& alarms_;
    FeedWatch watch_{ledger_, metering_};
    /// As the weights have them, and as last judged.
    FeedStates feeds_ = usual_feed_states(ledger_.site());
    FeedStates seen_ = feeds_;
    /// Those for which the two may differ.
    std::set<DomainId> unsettled_;
    std::map<Mark::Subject, Time> marks_;
    Time next_expiry_ = never;
};

}  // namespace headroom
