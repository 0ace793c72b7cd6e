#include "policy/books/service.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policy/books/supplies.hpp"
#include "policy/overloaded.hpp"
#include "policy/quantity_text.hpp"

namespace headroom {
namespace {

std::string name_of(const Site& site, const Mark::Subject& subject) {
    return std::visit(Overloaded{[&](NodeId node) { return "node " + site.nodes[node].name; },
                                 [&](DomainId feed) { return "feed " + site.domains[feed].name; },
                                 [&](MeterId meter) { return "meter " + site.meters[meter].name; }},
                      subject);
}

}  // namespace

Service::Service(Wiring& wiring, Ledger& ledger, Metering& metering, const Roster& roster,
                 Intruders& intruders, Charging& charging, Alarms& alarms)
    : wiring_(wiring),
      ledger_(ledger),
      metering_(metering),
      roster_(roster),
      intruders_(intruders),
      charging_(charging),
      alarms_(alarms) {}

Result<void> Service::vet(const Mark& mark) const {
    const auto* feed = std::get_if<DomainId>(&mark.subject);
    if (feed != nullptr && mark.until && wiring_.nodes_on[wiring_.total_of(*feed)].empty()) {
        return failure(fmt::format("{} feeds no node", ledger_.site().domains[*feed].name));
    }
    return {};
}

void Service::take(const Moment& moment, const Mark& mark) {
    if (mark.until) {
        marks_[mark.subject] = *mark.until;
        next_expiry_ = std::min(next_expiry_, *mark.until);
    } else if (marks_.erase(mark.subject) == 0) {
        return;
    }
    moment.log("mark", name_of(ledger_.site(), mark.subject), [&]() -> std::string {
        if (!mark.until) {
            return "back in service";
        }
        return *mark.until == never ? "out of service"
                                    : "out of service for " + to_text(*mark.until - moment.now);
    });
    std::visit(Overloaded{[&](NodeId node) { reweigh(node); },
                          [&](DomainId feed) {
                              seen_[feed].out = mark.until.has_value();
                              set_feed(moment, feed, seen_[feed]);
                          },
                          [&](MeterId meter) {
                              metering_.set_out(moment, meter, mark.until.has_value());
                          }},
               mark.subject);
}

void Service::link_changed(NodeId node) {
    if (marks_.contains(node)) {
        reweigh(node);
    }
}

std::vector<Mark> Service::marks() const {
    std::vector<Mark> marks;
    marks.reserve(marks_.size());
    for (const auto& [subject, until] : marks_) {
        marks.push_back({subject, until});
    }
    return marks;
}

Time Service::catch_up(const Moment& moment) {
    if (moment.now >= next_expiry_) {
        next_expiry_ = never;
        for (const Mark& mark : marks()) {
            if (mark.until <= moment.now) {
                take(moment, {mark.subject});
            } else {
                next_expiry_ = std::min(next_expiry_, *mark.until);
            }
        }
    }
    const Time judge_again = watch_.judge(moment.now, seen_, unsettled_);
    for (const DomainId feed : std::exchange(unsettled_, {})) {
        if (seen_[feed] != feeds_[feed]) {
            set_feed(moment, feed, seen_[feed]);
        }
        // The foreign load that its meter last showed has died with it.
        for (const RowId row : wiring_.rows_of[feed]) {
            if (feeds_[feed].dead && metering_.foreign_load(row) != Power{} &&
                watch_.surely_dead(moment.now, feed)) {
                metering_.recall(row, {});
            }
        }
    }
    return std::min(next_expiry_, judge_again);
}

void Service::set_feed(const Moment& moment, DomainId feed, const FeedState& state) {
    feeds_[feed] = state;
    alarms_.set(moment, state.dead && !state.out, AlarmKind::feed_lost,
                ledger_.site().domains[feed].name,
                "the meters show it dead, so its nodes are budgeted on their other feeds");
    for (const NodeId node : wiring_.nodes_on[wiring_.total_of(feed)]) {
        reweigh(node);
    }
}

bool Service::in_service(NodeId node) const {
    return (marks_.empty() || !is_marked_out(node)) &&
           std::ranges::any_of(ledger_.site().nodes[node].feeds,
                               [&](DomainId feed) { return !feeds_[feed].dead; });
}

bool Service::is_marked_out(NodeId node) const {
    const Site& site = ledger_.site();
    const auto is_out = [&](DomainId feed) {
        return std::ranges::any_of(marks_, [&](const auto& mark) {
            const auto* marked = std::get_if<DomainId>(&mark.first);
            return marked != nullptr && is_at_or_beneath(site, feed, *marked);
        });
    };
    return marks_.contains(node) || std::ranges::all_of(site.nodes[node].feeds, is_out);
}

void Service::reweigh(NodeId node) {
    const Site& site = ledger_.site();
    ledger_.set_closed(node, is_marked_out(node));
    std::vector<Weight> weights = wiring_.weigh(site, node, feeds_);
    for (Weight& weight : weights) {
        weight = is_off(node) ? Weight{weight.row, Share{0}, Share{0}} : weight;
    }
    if (weights != wiring_.node_weights[node]) {
        std::vector<Job*> residents = intruders_.on_node(node);
        std::ranges::copy(roster_.on_node(node), std::back_inserter(residents));
        charging_.reweigh(node, residents, wiring_.node_weights[node], std::move(weights));
    }
}

}  // namespace headroom
