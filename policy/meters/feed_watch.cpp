#include "policy/meters/feed_watch.hpp"

#include <algorithm>

#include "policy/books/supplies.hpp"

namespace headroom {
namespace {

/// A meter that restarts serves zeros for a few seconds. Past that, zero means zero. It gets longer
/// if the feed was seen alive, since its death would have shown on the others.
constexpr Duration usual_meter_restart = std::chrono::seconds{5};
constexpr Duration longest_meter_restart = std::chrono::seconds{30};
/// Idle figures are worst cases, so a live feed may carry far less, but not under this part.
constexpr int least_part_of_idle = 10;
/// A rise of this many tenths of the expected one is taken for a feed's loss.
constexpr int telling_tenths = 6;

}  // namespace

FeedWatch::FeedWatch(const Ledger& ledger, const Metering& metering)
    : ledger_(ledger), metering_(metering) {
    count_idle_load();
}

void FeedWatch::count_idle_load() {
    counted_ = true;
    const Site& site = ledger_.site();
    const Wiring& wiring = ledger_.wiring();
    for (auto& [domain, feed] : feeds_) {
        feed.idle = {};
        feed.heirs.clear();
    }
    Duration memory{};
    for (const NodeId node : site.nodes.ids()) {
        std::map<DomainId, Share> sides;
        for (const Weight& weight : wiring.node_weights[node]) {
            const std::optional<DomainId> domain = wiring.rows[weight.row].domain;
            if (domain && weight.row == wiring.total_of(*domain) && weight.usual != Share{} &&
                !site.domains[*domain].meters.empty()) {
                sides[*domain] = weight.usual;
            }
        }
        const Power idle =
            ledger_.power_state(node) == PowerState::on ? site.type_of(node).idle_power : Power{};
        for (const auto& [side, share] : sides) {
            feeds_[side].idle += idle * share;
            for (const auto& [other, its_share] : sides) {
                if (!is_at_or_beneath(site, side, other) && !is_at_or_beneath(site, other, side)) {
                    feeds_[side].heirs[other] +=
                        idle * share * Share::of(its_share.parts, Share::whole - share.parts);
                }
            }
            for (const MeterId meter : site.domains[side].meters) {
                memory = std::max(memory,
                                  site.meters[meter].stale_after + (site.meters[meter].lag() * 2));
            }
        }
    }
    for (auto& [domain, feed] : feeds_) {
        feed.memory = memory;
        suspects_.insert(domain);
    }
}

void FeedWatch::hear(Time now, const MeterRead& read) {
    const Domain& domain = ledger_.site().domains[ledger_.site().meters[read.meter].domain];
    const auto found = feeds_.find(ledger_.site().meters[read.meter].domain);
    if (found == feeds_.end() || ledger_.site().meters[read.meter].generates) {
        return;
    }
    Power load = read.reading.power.value_or(Power{});
    for (const std::optional<Current>& current : read.reading.current) {
        load = std::max(
            {load, -load, current.value_or(Current{}) * domain.voltage.value_or(Voltage{})});
    }
    if (load * least_part_of_idle * std::ssize(domain.meters) < found->second.idle) {
        found->second.empty.try_emplace(read.meter, now, now).first->second.second =
            read.standing ? never : now;
    } else {
        found->second.empty.erase(read.meter);
        found->second.has_been_lit = true;
    }
}

void FeedWatch::hear(const MeterFailed& failed) {
    if (const auto found = feeds_.find(ledger_.site().meters[failed.meter].domain);
        found != feeds_.end()) {
        found->second.empty.erase(failed.meter);
    }
}

Time FeedWatch::judge(Time now, FeedStates& states, std::set<DomainId>& judged) {
    if (!counted_) {
        count_idle_load();
    }
    metering_.refreshed().read(refreshes_read_, [&](DomainId domain) {
        if (feeds_.contains(domain)) {
            suspects_.insert(domain);
        }
    });
    for (const DomainId domain : suspects_) {
        remember(now, domain, feeds_.at(domain));
    }
    Time next = never;
    std::erase_if(suspects_, [&](DomainId domain) {
        Feed& feed = feeds_.at(domain);
        FeedState& state = states[domain];
        next = std::min(next, judge(now, domain, feed, state));
        judged.insert(domain);
        return state.lit && !state.dead && feed.empty.empty();
    });
    return next;
}

Time FeedWatch::judge(Time now, DomainId domain, Feed& feed, FeedState& state) {
    const std::optional<Power> load = metering_.latest(ledger_.wiring().total_of(domain));
    state.watched = metering_.watches(domain);
    if (feed.idle == Power{} && ledger_.site().sleep) {
        return never;  // With its nodes asleep, its meter cannot tell whether it is alive.
    }
    // One that has yet to be heard after a start gets the benefit of the doubt.
    state.lit = load ? *load * least_part_of_idle >= feed.idle : state.watched && !state.dead;
    const Time empty_at = declared_empty_at(domain, feed);
    feed.dark_since = state.lit ? never : std::min(feed.dark_since, now);
    // A jump long after its meter went could be foreign load, which is the safer guess.
    const bool just_went =
        !state.lit && now <= feed.dark_since + feed.memory &&
        std::ranges::none_of(ledger_.site().domains[domain].meters,
                             [&](MeterId meter) { return metering_.trust().is_out(meter); });
    feed.inherited = !state.lit && (feed.inherited || (just_went && heirs_jumped(now, feed)));
    // Zeros are only its meter's if the heirs, which would have jumped, did not.
    const bool refuted =
        feed.has_been_lit && std::ranges::any_of(feed.heirs, [&](const auto& heir) {
            return !feeds_.at(heir.first).history.empty();
        });
    state.dead = !state.lit && (state.dead || feed.inherited || (now >= empty_at && !refuted));
    return empty_at > now ? empty_at : never;
}

void FeedWatch::remember(Time now, DomainId domain, Feed& feed) const {
    const RowId row = ledger_.wiring().total_of(domain);
    const std::optional<Power> load = metering_.latest(row);
    if (!load) {
        return feed.history.clear();
    }
    if (feed.history.empty() || feed.history.back().load != *load) {
        feed.history.push_back({now, *load, ledger_.account(row).observed.ramping});
    }
    while (feed.history.size() > 1 && feed.history[1].at + feed.memory <= now) {
        feed.history.pop_front();
    }
}

Time FeedWatch::declared_empty_at(DomainId domain, const Feed& feed) const {
    if (feed.empty.size() < ledger_.site().domains[domain].meters.size()) {
        return never;
    }
    Time latest = Time::min();
    for (const auto& [meter, span] : feed.empty) {
        const Time told =
            span.first + (feed.has_been_lit ? longest_meter_restart : usual_meter_restart);
        latest = std::max(latest, told <= span.second ? told : never);
    }
    return latest;
}

/// Whether every heir that can be read has lately risen by about what it would inherit.
bool FeedWatch::heirs_jumped(Time now, const Feed& feed) const {
    bool any = false;
    for (const auto& [domain, gain_at_idle] : feed.heirs) {
        const Feed& heir = feeds_.at(domain);
        const RowId row = ledger_.wiring().total_of(domain);
        const Account& account = ledger_.account(row);
        const Power own = ledger_.wiring().rows[row].other_load;
        const std::int64_t gain_percent =
            gain_at_idle.milli * 100 / std::max(heir.idle, watts(1)).milli;
        bool jumped = false;
        Power low = max_power;
        for (std::size_t at = 0; at < heir.history.size(); ++at) {
            if (at + 1 < heir.history.size() && heir.history[at + 1].at + heir.memory <= now) {
                continue;  // It is forgotten only with the heir's next reading.
            }
            const Sample& sample = heir.history[at];
            low = std::min(low, sample.load);
            const Power expected = std::min(std::max(low - own, heir.idle / least_part_of_idle),
                                            account.held.usual - own) *
                                   gain_percent / 100;
            jumped =
                jumped || (sample.load - low - sample.ramping) * 10 > expected * telling_tenths;
        }
        if (!heir.history.empty() && !jumped) {
            return false;
        }
        any = any || jumped;
    }
    return any;
}

}  // namespace headroom
