#include "policy/gpus/card_book.hpp"

#include <algorithm>
#include <bit>

namespace headroom {
namespace {

template <typename Figure>
Power highest_of(const std::vector<Card>& cards, GpuSet gpus, const Figure& figure) {
    Power highest;
    for (GpuSet left = gpus; left != 0; left &= left - 1) {
        const auto gpu = static_cast<std::size_t>(std::countr_zero(left));
        highest = std::max(highest, gpu < cards.size() ? figure(cards[gpu], gpu) : max_power);
    }
    return highest;
}

template <typename Test>
GpuSet cards_where(const std::vector<Card>& cards, const Test& test) {
    GpuSet gpus = 0;
    for (std::size_t gpu = 0; gpu < cards.size(); ++gpu) {
        gpus |= test(cards[gpu]) ? gpu_bit(gpu) : 0;
    }
    return gpus;
}

}  // namespace

void CardBook::take(NodeId node, const CardReport& report, bool opens_link) {
    NodeCards& known = nodes_[node];
    const bool first = opens_link || known.cards.empty();
    touch(node);
    const std::vector<Card> before = std::exchange(known.cards, report.cards);
    // An agent that restarts under running jobs has not seen its cards idle.
    for (std::size_t gpu = 0; gpu < std::min(before.size(), known.cards.size()); ++gpu) {
        Power& idle = known.cards[gpu].idle;
        idle = idle == Power{} ? before[gpu].idle : idle;
    }
    touch(node);
    if (first) {
        // The node may have taken a number that it has yet to read back.
        known.sent = {.number = std::max(known.sent.number, report.throttle_number + 1)};
        known.unconfirmed.clear();
        for (const Card& card : known.cards) {
            known.sent.limits.push_back(card.asked);
        }
    } else if (report.throttle_number == known.sent.number) {
        known.unconfirmed.clear();
    }
}

void CardBook::ask(const Moment& moment, NodeId node, std::vector<std::optional<Power>> limits) {
    NodeCards& known = nodes_[node];
    known.sent.limits.resize(limits.size());
    if (limits == known.sent.limits) {
        return;
    }
    known.sent = {known.sent.number + 1, std::move(limits)};
    known.unconfirmed.resize(known.sent.limits.size());
    for (std::size_t gpu = 0; gpu < known.unconfirmed.size(); ++gpu) {
        known.unconfirmed[gpu] = std::max(
            known.unconfirmed[gpu], known.sent.limits[gpu].value_or(known.cards[gpu].limits.most));
    }
    moment.effects.messages.push_back({node, known.sent});
}

std::optional<Power> CardBook::least_limit(NodeId node) const {
    std::optional<Power> least;
    for (const Card& card : nodes_[node].cards) {
        if (card.known && !card.limits.adjustable) {
            return std::nullopt;
        }
        least = card.known ? std::max(least, std::optional(card.limits.least)) : least;
    }
    return least;
}

Power CardBook::enforced(NodeId node, GpuSet gpus) const {
    const std::vector<Power>& unconfirmed = nodes_[node].unconfirmed;
    return highest_of(cards(node), gpus, [&](const Card& card, std::size_t gpu) {
        const Power sent = gpu < unconfirmed.size() ? unconfirmed[gpu] : Power{};
        const Power asked = card.asked.value_or(Power{});
        return card.known ? std::max({card.limits.enforced, sent, asked}) : max_power;
    });
}

Power CardBook::rated(NodeId node, GpuSet gpus) const {
    return highest_of(cards(node), gpus, [](const Card& card, std::size_t /*gpu*/) {
        return card.limits.most == Power{} ? max_power : card.limits.most;
    });
}

std::optional<Power> CardBook::asked(NodeId node, GpuSet gpus) const {
    const Power highest = highest_of(cards(node), gpus, [](const Card& card, std::size_t /*gpu*/) {
        return card.asked.value_or(max_power);
    });
    return gpus == 0 || highest == max_power ? std::nullopt : std::optional(highest);
}

GpuSet CardBook::used_by(NodeId node, JobId job) const {
    return cards_where(cards(node), [&](const Card& card) { return card.job == job; });
}

GpuSet CardBook::used(NodeId node) const {
    return cards_where(cards(node), [](const Card& card) { return card.job.has_value(); });
}

std::optional<CardBook::Peak> CardBook::peak_on(NodeId node, GpuSet gpus) const {
    std::optional<Peak> peak;
    for (std::size_t gpu = 0; gpu < cards(node).size(); ++gpu) {
        if (const Card& card = cards(node)[gpu]; has_gpu(gpus, gpu)) {
            if (!card.known) {
                return std::nullopt;
            }
            const Peak sum = peak.value_or(Peak{});
            peak = {sum.whole + card.peak, sum.above_idle + card.peak_above_idle()};
        }
    }
    return peak;
}

std::vector<NodeId> CardBook::take_touched() {
    for (const NodeId node : touched_) {
        nodes_[node].touched = false;
    }
    return std::exchange(touched_, {});
}

void CardBook::mark(NodeId node) {
    if (!std::exchange(nodes_[node].touched, true)) {
        touched_.push_back(node);
    }
}

}  // namespace headroom
