#include "policy/node/fallback_plan.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <tuple>

#include "policy/estimator.hpp"
#include "policy/gpus/limit_range.hpp"

namespace headroom {
namespace {

/// A job, or a GPU's strangers.
struct Consumer {
    std::optional<JobId> job;
    GpuSet gpus = 0;
    int priority = std::numeric_limits<int>::min();
    bool fragile = false;
    bool may_freeze = false;
    Power threads;
    /// As it is now, and if it were frozen.
    Power draw;
    Power frozen;
    /// Absent if it cannot be throttled.
    std::optional<LimitRange> range;

    [[nodiscard]] Power under(Power limit) const {
        return std::min(draw, threads + (limit * std::popcount(gpus)));
    }
    [[nodiscard]] Power least() const { return range ? under(range->least) : draw; }
};

/// Up to the limit that they have now.
std::optional<LimitRange> range_on(const Fallback& fallback, const std::vector<Card>& cards,
                                   GpuSet gpus) {
    if (!fallback.throttle || gpus == 0 || std::cmp_greater(std::bit_width(gpus), cards.size())) {
        return std::nullopt;
    }
    LimitRange range{.least = fallback.least_gpu_limit.value_or(Power{})};
    for (std::size_t gpu = 0; gpu < cards.size(); ++gpu) {
        const Card& card = cards[gpu];
        if (!has_gpu(gpus, gpu)) {
            continue;
        }
        // A limit that was asked for and is not enforced will not be this time either.
        if (!card.known || !card.limits.adjustable ||
            card.limits.enforced > card.asked.value_or(max_power)) {
            return std::nullopt;
        }
        range = {std::max(range.least, card.limits.least),
                 std::max(range.most, card.asked.value_or(card.limits.most))};
    }
    return range.least <= range.most ? std::optional(range) : std::nullopt;
}

Consumer consumer_of(const Fallback& fallback, const Lodger& lodger,
                     const std::vector<Card>& cards) {
    const JobRequest unknown{.parts = {{.gpus = std::popcount(lodger.gpus)}}};
    const JobRequest& request = lodger.request != nullptr ? *lodger.request : unknown;
    const Part& part = request.parts[0];
    const NodeType type{.gpu_power = fallback.gpu_power,
                        .thread_power = fallback.thread_power,
                        .frozen_gpu_power = fallback.frozen_gpu_power};
    Consumer consumer{.job = lodger.job,
                      .gpus = lodger.gpus,
                      .priority = request.priority,
                      .fragile = request.longest_freeze.has_value(),
                      .may_freeze = fallback.freeze && request.stops.freeze && !lodger.frozen,
                      .threads = type.thread_power * part.threads,
                      .frozen = frozen_draw(part, type)};
    Power seen = consumer.threads;
    for (const Card& card : cards) {
        seen += card.job == lodger.job ? card.peak_above_idle() : Power{};
    }
    consumer.draw = lodger.frozen ? consumer.frozen : std::max(estimated_draw(part, type), seen);
    if (request.stops.throttle && !lodger.frozen) {
        consumer.range = range_on(fallback, cards, lodger.gpus);
        consumer.draw = consumer.range ? consumer.under(consumer.range->most) : consumer.draw;
    }
    return consumer;
}

/// Least important first.
std::vector<Consumer> consumers_of(const Fallback& fallback, const std::vector<Lodger>& lodgers,
                                   const std::vector<Card>& cards) {
    std::vector<Consumer> consumers;
    GpuSet granted = 0;
    for (const Lodger& lodger : lodgers) {
        consumers.push_back(consumer_of(fallback, lodger, cards));
        granted |= lodger.frozen ? 0 : lodger.gpus;
    }
    for (std::size_t gpu = 0; gpu < cards.size(); ++gpu) {
        if (cards[gpu].stranger && !has_gpu(granted, gpu)) {
            consumers.push_back({.gpus = gpu_bit(gpu),
                                 .draw = cards[gpu].limits.enforced,
                                 .range = range_on(fallback, cards, gpu_bit(gpu))});
        }
    }
    std::ranges::stable_sort(consumers, {}, [](const Consumer& consumer) {
        return std::tuple{consumer.priority, consumer.fragile, -consumer.draw};
    });
    return consumers;
}

void limit_gpus(FallbackPlan& plan, GpuSet gpus, Power limit) {
    for (std::size_t gpu = 0; gpu < plan.limits.size(); ++gpu) {
        if (has_gpu(gpus, gpu)) {
            plan.limits[gpu] = std::min(limit, plan.limits[gpu].value_or(max_power));
        }
    }
}

void share_out(FallbackPlan& plan, const Fallback& fallback, const std::vector<Card>& cards,
               GpuSet in_use, Power left) {
    std::vector<std::size_t> unused;
    for (std::size_t gpu = 0; gpu < cards.size(); ++gpu) {
        if (!has_gpu(in_use, gpu)) {
            unused.push_back(gpu);
        }
    }
    for (const std::size_t gpu : unused) {
        const Power each = left / std::ssize(unused);
        const std::optional<LimitRange> range = range_on(fallback, cards, gpu_bit(gpu));
        if (range && each < std::min(range->most, fallback.gpu_power)) {
            limit_gpus(plan, gpu_bit(gpu),
                       range->highest([&](Power limit) { return limit <= each; }));
        }
    }
}

}  // namespace

FallbackPlan plan_fallback(const Fallback& fallback, const std::vector<Lodger>& lodgers,
                           const std::vector<Card>& cards) {
    FallbackPlan plan;
    for (const Card& card : cards) {
        plan.limits.push_back(card.asked);
    }
    std::vector<Consumer> consumers = consumers_of(fallback, lodgers, cards);
    Power excess = -fallback.allowance;
    Power beyond_throttling = excess;
    GpuSet in_use = 0;
    for (const Consumer& consumer : consumers) {
        excess += consumer.draw;
        beyond_throttling += consumer.least();
        in_use |= consumer.gpus;
    }
    for (Consumer& consumer : consumers) {
        if (beyond_throttling > Power{} && consumer.may_freeze &&
            consumer.least() > consumer.frozen) {
            plan.to_freeze.push_back(*consumer.job);
            beyond_throttling -= consumer.least() - consumer.frozen;
            excess -= consumer.draw - consumer.frozen;
            consumer.range.reset();
        }
    }
    for (const Consumer& consumer : consumers) {
        if (excess > Power{} && consumer.least() < consumer.draw) {
            const Power limit = consumer.range->highest(
                [&](Power tried) { return consumer.draw - consumer.under(tried) >= excess; });
            limit_gpus(plan, consumer.gpus, limit);
            excess -= consumer.draw - consumer.under(limit);
        }
    }
    share_out(plan, fallback, cards, in_use, -excess);
    return plan;
}

std::ptrdiff_t count_adjustable(const std::vector<Card>& cards) {
    return std::ranges::count_if(
        cards, [](const Card& card) { return card.known && card.limits.adjustable; });
}

}  // namespace headroom
