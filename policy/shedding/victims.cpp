#include "policy/shedding/victims.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace headroom {
namespace {

auto importance(const Job& job) {
    return std::tuple{job.pledged.has_value(), job.request.priority,
                      !job.request.stops.preemptible};
}

std::vector<Victim> take_in_order(const std::vector<Victim>& victims, Load& excess) {
    std::vector<Victim> chosen;
    for (const Victim& victim : victims) {
        if (helps(victim.relief, excess)) {
            chosen.push_back(victim);
            excess -= victim.relief;
        }
    }
    return chosen;
}

}  // namespace

Load excess_on(const Account& account) {
    const Observed& seen = account.observed;
    const Power limit = account.stated_limit();
    return {seen.present - limit, (seen.in_grace ? account.held.worst : account.budget()) - limit};
}

std::string describe_overload(const Site& site, const Row& row, Power limit, const Load& excess) {
    return fmt::format("{} is {} over its limit of {} by its {}", name_of(site, row),
                       to_text(site, row, std::max(excess.usual, excess.worst)),
                       to_text(site, row, limit), excess.usual > excess.worst ? "meter" : "budget");
}

Load beyond_throttling(Load excess, const std::vector<Victim>& slowed,
                       std::vector<Victim>& freezable) {
    for (const Victim& victim : slowed) {
        excess -= victim.relief;
        if (const auto same = std::ranges::find(freezable, victim.job, &Victim::job);
            same != freezable.end()) {
            same->relief -= victim.relief;
        }
    }
    return excess;
}

std::vector<Job*> jobs_on(const Ledger& ledger, const Roster& roster, RowId row) {
    std::vector<Job*> jobs;
    for (const NodeId node : ledger.wiring().nodes_on[row]) {
        std::ranges::copy_if(roster.on_node(node), std::back_inserter(jobs),
                             [](const Job* job) { return job->charge != Charge::none; });
    }
    std::ranges::sort(jobs, {}, &Job::sequence);
    jobs.erase(std::unique(jobs.begin(), jobs.end()), jobs.end());
    return jobs;
}

void sort_victims(std::vector<Victim>& victims, VictimOrder order) {
    if (order == VictimOrder::most_nodes) {
        std::ranges::sort(victims, {}, [](const Victim& victim) {
            const Job& job = *victim.job;
            return std::tuple{job.pledged.has_value(), -std::ssize(job.grants),
                              -victim.relief.worst, ~job.sequence};
        });
        return;
    }
    std::ranges::sort(victims, {}, [](const Victim& victim) {
        return std::tuple{importance(*victim.job), -victim.relief.usual, -victim.relief.worst,
                          ~victim.job->sequence};
    });
}

/// Takes the largest until one job can finish the work, then the smallest that can.
std::vector<Victim> choose_victims(std::vector<Victim> victims, Load& excess, VictimOrder order) {
    sort_victims(victims, order);
    if (order == VictimOrder::most_nodes) {
        return take_in_order(victims, excess);
    }
    std::vector<Victim> chosen;
    for (auto next = victims.begin(); next != victims.end() && any_left(excess); ++next) {
        if (!helps(next->relief, excess)) {
            continue;
        }
        auto pick = next;
        for (auto peer = next;
             peer != victims.end() && importance(*peer->job) == importance(*next->job); ++peer) {
            const bool smaller = peer->relief.worst < pick->relief.worst;
            if (covers(peer->relief, excess) && (smaller || !covers(pick->relief, excess))) {
                pick = peer;
            }
        }
        chosen.push_back(*pick);
        excess -= pick->relief;
    }
    // A large job that had to go anyway may make smaller, less important ones needless.
    for (std::size_t at = chosen.size(); at-- > 0;) {
        Load without = excess;
        without += chosen[at].relief;
        if (!any_left(without)) {
            excess = without;
            chosen.erase(chosen.begin() + static_cast<std::ptrdiff_t>(at));
        }
    }
    return chosen;
}

}  // namespace headroom
