#include <algorithm>
#include <queue>
#include <tuple>

#include "policy/queue/placement.hpp"
#include "policy/queue/prospects.hpp"

// The placements that give each node a cost: by its turn, its speed or the job's energy there.

namespace headroom {
namespace {

/// A wide job runs at the speed of its slowest node. Returns the least speed to accept, such that
/// the `count` nodes of at least that speed which draw the least use the least energy.
Speed thriftiest_floor(std::vector<std::pair<Speed, Power>> nodes, std::size_t count) {
    std::ranges::sort(nodes, std::greater{});
    std::priority_queue<Power> leanest;
    Power draw;
    std::optional<std::int64_t> least;
    Speed floor;
    for (const auto& [speed, power] : nodes) {
        leanest.push(power);
        draw += power;
        if (leanest.size() > count) {
            draw -= leanest.top();
            leanest.pop();
        }
        if (const std::int64_t cost = energy_cost(draw, speed);
            leanest.size() == count && (!least || cost < *least)) {
            least = cost;
            floor = speed;
        }
    }
    return floor;
}

}  // namespace

/// Offers the cheapest node first, and among equals the one that fits best.
bool Placer::place_by_cost(Search& search) {
    const Rooms& rooms = ledger_.rooms();
    costed_.clear();
    const auto gather = [&](const Rooms::Vacancy& vacancy) {
        costed_.emplace_back(cost_of(search.job, vacancy.node), vacancy);
        return false;
    };
    for (const NodeId node : search.job.request.nodes) {
        gather(rooms.vacancy_of(node));
    }
    if (costed_.empty()) {
        std::ignore = find_candidate(search.least, gather);
    }
    if (fit_ == Fit::least_energy && search.end - placement_.size() > 1) {
        cost_as_one(search);
    }
    for (std::ranges::make_heap(costed_, std::greater{}); !costed_.empty(); costed_.pop_back()) {
        std::ranges::pop_heap(costed_, std::greater{});
        if (offer(search, costed_.back().second.node)) {
            return true;
        }
    }
    return false;
}

std::int64_t Placer::cost_of(const Job& job, NodeId node) const {
    const std::size_t part = placement_.size();
    const Speed speed = speed_of(job.request.parts[part], ledger_.site().type_of(node));
    switch (fit_) {
        case Fit::proportional:
            return turns_.next(node);
        case Fit::earliest_finish:
            return -speed.milli;
        case Fit::least_energy:
            return energy_cost(ledger_.need_of(job, part, node).power, speed);
        default:
            return 0;
    }
}

/// Costs each node at the speed that the whole run would have.
void Placer::cost_as_one(const Search& search) {
    const std::size_t part = placement_.size();
    const Site& site = ledger_.site();
    const auto figures_of = [&](NodeId node) {
        return std::pair{speed_of(search.job.request.parts[part], site.type_of(node)),
                         ledger_.need_of(search.job, part, node).power};
    };
    std::vector<std::pair<Speed, Power>> open;
    for (const auto& [cost, vacancy] : costed_) {
        if (search.view.holds(vacancy.node, search.least) && used_[vacancy.node] == 0 &&
            ledger_.rooms().connected(vacancy.node) && !ledger_.closed(vacancy.node) &&
            suits(search.job, vacancy.node, site)) {
            open.push_back(figures_of(vacancy.node));
        }
    }
    const Speed floor = thriftiest_floor(std::move(open), search.end - part);
    for (auto& [cost, vacancy] : costed_) {
        // Slower nodes come after all of these, in case one of them lacks the watts.
        const auto [speed, draw] = figures_of(vacancy.node);
        cost = speed >= floor ? (draw - max_power).milli : cost;
    }
}

void Placer::take_turns() {
    for (const NodeId node : placement_) {
        turns_.take(node, ledger_.site().type_of(node));
    }
}

}  // namespace headroom
