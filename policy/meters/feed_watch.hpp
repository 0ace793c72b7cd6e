#pragma once

#include <deque>
#include <map>
#include <set>
#include <vector>

#include "policy/meters/metering.hpp"

namespace headroom {

/// Notices a feed that has died. Its own meter may say so, or may have died with it, in which case
/// the feeds that took over its load show a jump.
class FeedWatch {
public:
    FeedWatch(const Ledger& ledger, const Metering& metering);

    [[nodiscard]] bool has_feeds() const { return !feeds_.empty(); }
    /// A node has been turned off or on.
    void recount_soon() { counted_ = false; }
    /// Takes what a meter said, believed or not.
    void hear(Time now, const MeterRead& read);
    void hear(const MeterFailed& failed);
    /// Sets all but `out`, for the feeds that may have changed, and adds those to `judged`. Returns
    /// when time alone may next change the answer.
    Time judge(Time now, FeedStates& states, std::set<DomainId>& judged);
    /// Whether a feed's heirs jumped, and its meters have since answered with next to nothing for
    /// longer than they restart.
    [[nodiscard]] bool surely_dead(Time now, DomainId domain) const {
        const auto found = feeds_.find(domain);
        return found != feeds_.end() && found->second.inherited &&
               now >= declared_empty_at(domain, found->second);
    }

private:
    struct Sample {
        Time at;
        Power load;
        /// Of jobs that had just been given watts.
        Power ramping;
    };
    /// A metered domain that carries part of some node's load, but not all.
    struct Feed {
        /// What its nodes that are on put on it at idle.
        Power idle;
        /// The others that its load would go to, and how much they would gain at idle.
        std::map<DomainId, Power> heirs;
        /// Recent readings that were believed, and the one in force before them.
        std::deque<Sample> history;
        Duration memory{};
        /// For each of its meters that answers with next to nothing: from when, and until when.
        std::map<MeterId, std::pair<Time, Time>> empty;
        bool has_been_lit = false;
        /// When it last stopped showing load.
        Time dark_since = never;
        /// Its heirs jumped at about that time.
        bool inherited = false;
    };

    void count_idle_load();
    void remember(Time now, DomainId domain, Feed& feed) const;
    Time judge(Time now, DomainId domain, Feed& feed, FeedState& state);
    [[nodiscard]] Time declared_empty_at(DomainId domain, const Feed& feed) const;
    [[nodiscard]] bool heirs_jumped(Time now, const Feed& feed) const;

    const Ledger& ledger_;
    const Metering& metering_;
    std::map<DomainId, Feed> feeds_;
    /// Those that are dark or seem empty. The others change only with their own meters.
    std::set<DomainId> suspects_;
    std::uint64_t refreshes_read_ = 0;
    bool counted_ = false;
};

}  // namespace headroom
