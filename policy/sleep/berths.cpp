#include "policy/sleep/berths.hpp"

#include <algorithm>
#include <map>

#include "policy/queue/prospects.hpp"
#include "policy/sleep/power_switches.hpp"

namespace headroom {
namespace {

Need need_at(const Job& job, std::size_t part, const Berth& berth, const Ledger& ledger) {
    const Need need = ledger.need_of(job, part, berth.node);
    return {need.room, std::max(berth.boot_rise, berth.idle_rise + need.power)};
}

class BerthSearch {
public:
    BerthSearch(const Berths& berths, const Job& job, const Ledger& ledger, bool minds_watts)
        : berths_(berths),
          job_(job),
          ledger_(ledger),
          minds_watts_(minds_watts),
          open_(ledger.site().nodes.size(), job.request.nodes.empty() || job.fixed_node(0)) {
        for (const NodeId node : job.request.nodes) {
            open_[index_of(node)] = true;
        }
    }

    std::optional<Berthing> run() {
        const std::vector<Part>& parts = job_.request.parts;
        std::size_t at = 0;
        for (std::size_t part = 0; part < parts.size(); ++part) {
            // What did not suit one part will not suit the next that is like it.
            at = part > 0 && parts[part] == parts[part - 1] && !job_.fixed_node(part) ? at : 0;
            while (at < berths_.nodes.size() && !offer(part, at)) {
                ++at;
            }
            if (at == berths_.nodes.size()) {
                return std::nullopt;
            }
        }
        found_.loads.assign(added_.begin(), added_.end());
        return std::move(found_);
    }

private:
    bool offer(std::size_t part, std::size_t at) {
        const Berth& berth = berths_.nodes[at];
        if (!open_[index_of(berth.node)] ||
            job_.fixed_node(part).value_or(berth.node) != berth.node) {
            return false;
        }
        const Need need = need_at(job_, part, berth, ledger_);
        if (!berth.room.holds(need.room) || !suits(job_, berth.node, ledger_.site())) {
            return false;
        }
        const std::vector<Weight>& weights = ledger_.wiring().node_weights[berth.node];
        const auto is_short = [&](const Weight& weight) {
            const auto earlier = added_.find(weight.row);
            return (earlier == added_.end() ? Power{} : earlier->second) +
                       (need.power * weight.worst) >
                   berths_.spare[weight.row];
        };
        if (minds_watts_ && std::ranges::any_of(weights, is_short)) {
            return false;
        }
        for (const Weight& weight : weights) {
            added_[weight.row] += need.power * weight.worst;
        }
        open_[index_of(berth.node)] = false;
        found_.places.push_back({at, berth.node, need});
        return true;
    }

    const Berths& berths_;
    const Job& job_;
    const Ledger& ledger_;
    bool minds_watts_;
    /// By node: the job may use it, and has no part there yet.
    std::vector<bool> open_;
    std::map<RowId, Power> added_;
    Berthing found_;
};

/// The empty site with every node off that may be, except these, which are in ascending order.
Berths with_only(const Ledger& empty_site, const std::vector<NodeId>& staying) {
    const Site& site = empty_site.site();
    std::vector<NodeId> sleepable;
    std::vector<Berth> nodes;
    for (const NodeId node : site.nodes.ids()) {
        if (is_always_on(site, node) || std::ranges::binary_search(staying, node)) {
            nodes.push_back(empty_berth(empty_site, node, empty_site.resting(node)));
        } else {
            sleepable.push_back(node);
            nodes.push_back(empty_berth(empty_site, node, site.sleep->off_power));
            nodes.back().boot_rise = boot_power_of(site, node) - site.sleep->off_power;
        }
    }
    Berths berths = bare_site(empty_site, sleepable);
    berths.nodes = std::move(nodes);
    return berths;
}

}  // namespace

std::optional<Berthing> Berths::find(const Job& job, const Ledger& ledger) const {
    return BerthSearch(*this, job, ledger, true).run();
}

std::optional<Berthing> Berths::find_room(const Job& job, const Ledger& ledger) const {
    return BerthSearch(*this, job, ledger, false).run();
}

std::optional<Berthing> Berths::find_cheapest(const Job& job, const Ledger& ledger) {
    std::ranges::sort(nodes, {}, [&](const Berth& berth) {
        return std::pair{need_at(job, 0, berth, ledger).power, berth.node};
    });
    return find(job, ledger);
}

void Berths::take(const Berthing& berthing) {
    for (const Berthing::Place& place : berthing.places) {
        Berth& berth = nodes[place.berth];
        berth = {berth.node, berth.room + -place.need.room};
    }
    for (const auto& [row, load] : berthing.loads) {
        spare[row] -= load;
    }
}

void Berths::give_back(const Ledger& ledger, NodeId node, Power power) {
    for (const Weight& weight : ledger.wiring().node_weights[node]) {
        spare[weight.row] += signed_share(power, weight.worst);
    }
}

Berths bare_site(const Ledger& ledger, const std::vector<NodeId>& sleepable) {
    Berths berths;
    for (const RowId row : ledger.wiring().rows.ids()) {
        const Account& account = ledger.account(row);
        berths.spare.add(account.limit_for_grants() - account.base.worst - account.frozen.worst -
                         account.observed.unexplained);
    }
    for (const NodeId node : sleepable) {
        berths.give_back(ledger, node, ledger.resting(node) - ledger.site().sleep->off_power);
    }
    return berths;
}

Berth empty_berth(const Ledger& ledger, NodeId node, Power counted) {
    const NodeType& type = ledger.site().type_of(node);
    const bool must_boot = ledger.power_state(node) != PowerState::on;
    return {node,
            {type.gpus, type.threads, type.memory_mib},
            type.idle_power - counted,
            must_boot ? boot_power_of(ledger.site(), node) - counted : Power{}};
}

Placement place_with_others_off(const Job& job, const Ledger& empty_site) {
    const Site& site = empty_site.site();
    if (!site.sleep || site.mode == Mode::shadow) {
        return {};
    }
    Placement nodes;
    if (const auto berthing = with_only(empty_site, {}).find_cheapest(job, empty_site)) {
        std::ranges::transform(berthing->places, std::back_inserter(nodes), &Berthing::Place::node);
    }
    return nodes;
}

/// Lets go of each node whose jobs could all run, until the job fits or no more can go.
const Job* find_deadlock(const Job& job, const Ledger& empty_site, const Roster& roster) {
    std::vector<NodeId> staying;
    for (const NodeId node : empty_site.site().nodes.ids()) {
        if (!roster.on_node(node).empty()) {
            staying.push_back(node);
        }
    }
    for (;;) {
        const Berths berths = with_only(empty_site, staying);
        if (berths.find(job, empty_site)) {
            return nullptr;
        }
        const Job* rival = nullptr;
        const auto is_stuck = [&](const Job* other) {
            const bool stuck = other->charge == Charge::none && !berths.find(*other, empty_site);
            rival = stuck && other->request.nodes != job.request.nodes ? other : rival;
            return stuck;
        };
        const auto could_empty = [&](NodeId node) {
            return std::ranges::none_of(roster.on_node(node), is_stuck);
        };
        if (std::erase_if(staying, could_empty) == 0) {
            return rival;
        }
    }
}

}  // namespace headroom
