#include "policy/gpus/intruders.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>

namespace headroom {
namespace {

/// Far from the ids and the sequence numbers of real jobs.
constexpr std::uint64_t first_intruder = std::uint64_t{1} << 63U;

Job intruder_at(NodeId node, std::size_t gpu, std::string name) {
    const std::uint64_t number = first_intruder + (index_of(node) * max_gpus_per_node) + gpu;
    return {.request = {.id = JobId{number},
                        .name = std::move(name),
                        .owner = Owner::trace,
                        .parts = {{.gpus = 1, .power = Power{}}},
                        .nodes = {node},
                        .stops = {.freeze = false, .kill = false, .preemptible = false},
                        .priority = std::numeric_limits<int>::min()},
            .intrudes = true,
            .sequence = number,
            .phase = JobPhase::running};
}

}  // namespace

void Intruders::follow(const Moment& moment, NodeId node) {
    const std::vector<Job*> known = on_node(node);
    std::size_t count = std::max(cards_.cards(node).size(),
                                 static_cast<std::size_t>(ledger_.site().type_of(node).gpus));
    for (const Job* job : known) {
        count = std::max<std::size_t>(count, std::bit_width(job->grants[0].gpus));
    }
    for (std::size_t gpu = 0; gpu < count; ++gpu) {
        follow(moment, node, gpu);
    }
}

void Intruders::follow(const Moment& moment, NodeId node, std::size_t gpu) {
    const NodeType& type = ledger_.site().type_of(node);
    const std::vector<Card>& cards = cards_.cards(node);
    const Card card = gpu < cards.size() ? cards[gpu] : Card{};
    const bool unknown = !cards.empty() && !card.known && std::cmp_less(gpu, type.gpus);
    const std::string name = fmt::format("{} GPU {}", ledger_.site().nodes[node].name, gpu);
    alarms_.set(moment, unknown, AlarmKind::gpu_unknown, name,
                "it is missing or does not answer, so it counts as busy at its rating");
    alarms_.set(moment, card.stranger, AlarmKind::gpu_stranger, name,
                "it has a process that Headroom did not admit, so it counts as busy at its limit");

    const Power rating = card.limits.most == Power{} ? type.gpu_power : card.limits.most;
    const Power unpaid =
        std::max(rating - paid_for(node, gpu, card.stranger ? Power{} : rating), Power{});
    auto found = jobs_.find({node, gpu});
    if (!card.stranger && (!unknown || unpaid == Power{})) {
        if (found != jobs_.end()) {
            alarms_.clear(moment, AlarmKind::throttle_unconfirmed, name);
            charging_.transfer(found->second);
            jobs_.erase(found);
        }
        return;
    }
    if (found == jobs_.end()) {
        found = jobs_.emplace(std::pair{node, gpu}, intruder_at(node, gpu, name)).first;
        const Seat seat{node, gpu_bit(gpu)};
        ledger_.adopt(found->second, {&seat, 1}, Charge::full);
    }
    Job& job = found->second;
    job.request.stops.throttle = card.known && ledger_.site().steps.throttle;
    Draw draw = job.grants[0].draw;
    draw.appetite = unpaid;
    draw.seen = card.known ? card.peak : max_power;
    charging_.revise(job, 0, draw);
}

Power Intruders::paid_for(NodeId node, std::size_t gpu, Power if_frozen) const {
    Power paid;
    for (Job* job : roster_.on_node(node)) {
        if (const Grant* grant = job->grant_on(node);
            grant != nullptr && has_gpu(grant->cards, gpu)) {
            const Power charge = grant->draw.charged(job->charge) / std::popcount(grant->cards);
            paid += job->charge == Charge::frozen ? std::max(charge, if_frozen) : charge;
        }
    }
    return paid;
}

std::vector<Job*> Intruders::on_node(NodeId node) {
    std::vector<Job*> jobs;
    for (auto at = jobs_.lower_bound({node, 0}); at != jobs_.end() && at->first.first == node;
         ++at) {
        jobs.push_back(&at->second);
    }
    return jobs;
}

std::vector<Job*> Intruders::on_row(RowId row) {
    std::vector<Job*> jobs;
    for (auto& [place, job] : jobs_) {
        if (std::ranges::binary_search(ledger_.wiring().nodes_on[row], place.first)) {
            jobs.push_back(&job);
        }
    }
    return jobs;
}

}  // namespace headroom
