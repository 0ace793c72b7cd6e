#include "policy/node/card_watch.hpp"

#include <algorithm>
#include <utility>

namespace headroom {
namespace {

/// A peak is remembered for one to two of these, which spans the steps of a training job.
constexpr Duration card_peak_window = std::chrono::seconds{30};
/// For this long after a GPU changes hands, its mean still holds the last job's work.
constexpr Duration card_mean_lag = std::chrono::milliseconds{1500};
/// A smaller fall is not reported.
constexpr Power least_peak_fall = watts(30);

/// A card that draws more than this part of its rating is not idle, whatever it lists.
constexpr int most_idle_part = 5;

/// A frozen job leaves an H200 at 17% of its rating, and a throttled one works at its limit.
Power quiet_level(const CardLimits& limits) {
    return std::min(limits.most * 45 / 100, limits.enforced * 90 / 100);
}

}  // namespace

void CardWatch::take(Time now, const GpusRead& read, const Admitted& admitted) {
    throttle_number_ = read.throttle_number;
    gpus_.resize(std::max(gpus_.size(), read.gpus.size()));
    const std::vector<Card> before = use_every_ ? report().cards : std::vector<Card>{};
    for (std::size_t index = 0; index < gpus_.size(); ++index) {
        Watched& gpu = gpus_[index];
        gpu.latest = index < read.gpus.size() ? read.gpus[index] : GpuSample{};
        const GpuSample& sample = gpu.latest;
        Card& card = gpu.card;
        card.known = sample.known;
        if (!sample.known) {
            continue;
        }
        card.limits = sample.limits;
        const bool had_stranger = card.stranger;
        card.stranger = sample.strangers || std::ranges::any_of(sample.jobs, [&](JobId job) {
                            return !admitted(job, index);
                        });
        const bool alone = sample.jobs.size() == 1 && !card.stranger;
        if (const auto job = alone ? std::optional(sample.jobs[0]) : std::nullopt;
            std::exchange(card.job, job) != job || card.stranger != had_stranger) {
            gpu.since = gpu.window = now;
            card.peak = gpu.high = gpu.high_before = {};
        }
        if (alone || card.stranger) {
            follow_peak(now, gpu);
        } else if (sample.jobs.empty() && sample.instant <= sample.limits.most / most_idle_part) {
            const Power idle = watts(sample.instant.milli / 1000);
            card.idle = card.idle == Power{} ? idle : std::min(card.idle, idle);
        }
    }
    if (use_every_) {
        tally_use(now, now >= use_renewed_ + *use_every_ || report().cards != before);
    }
}

void CardWatch::follow_use(Time now, Watched& gpu) {
    const auto span = std::chrono::floor<std::chrono::milliseconds>(now - gpu.read_at);
    gpu.millijoules =
        gpu.since == now ? 0 : gpu.millijoules + (gpu.drawing.milli * span.count() / 1000);
    gpu.read_at += span;
    if (const GpuSample& sample = gpu.latest; sample.known) {
        const bool fresh = now < gpu.since + card_mean_lag;
        gpu.drawing = std::max((fresh ? sample.instant : sample.mean) - gpu.card.idle, Power{});
    }
}

void CardWatch::tally_use(Time now, bool renews) {
    constexpr std::int64_t seconds_an_hour = 3600;
    use_renewed_ = renews ? now : use_renewed_;
    for (Watched& gpu : gpus_) {
        follow_use(now, gpu);
        if (!renews) {
            continue;
        }
        const CardUse use{now - gpu.since, Energy{gpu.millijoules / seconds_an_hour}, gpu.drawing};
        gpu.card.use = gpu.card.known && gpu.card.job ? std::optional(use) : std::nullopt;
    }
}

void CardWatch::follow_peak(Time now, Watched& gpu) {
    const GpuSample& sample = gpu.latest;
    if (now >= gpu.window + card_peak_window) {
        gpu.high_before = std::exchange(gpu.high, {});
        gpu.window = now;
    }
    const bool fresh = now < gpu.since + card_mean_lag;
    gpu.high = std::max(gpu.high, fresh ? std::min(sample.mean, sample.instant) : sample.mean);
    // A mean passes the limit by a watt or two, which the card's share of idle power covers.
    const Power peak = std::min(std::max(gpu.high, gpu.high_before), sample.limits.most);
    if (peak > gpu.card.peak || peak + least_peak_fall <= gpu.card.peak) {
        gpu.card.peak = peak;
    }
}

CardReport CardWatch::report() const {
    CardReport report{.throttle_number = throttle_number_};
    for (const Watched& gpu : gpus_) {
        report.cards.push_back(gpu.card);
    }
    return report;
}

Power CardWatch::drawn_by(JobId job) const {
    Power drawn;
    for (const Watched& gpu : gpus_) {
        drawn += gpu.card.job == job ? gpu.card.peak_above_idle() : Power{};
    }
    return drawn;
}

bool CardWatch::quiet(JobId job, GpuSet gpus) const {
    for (std::size_t index = 0; index < gpus_.size(); ++index) {
        const GpuSample& sample = gpus_[index].latest;
        const Card& card = gpus_[index].card;
        const bool others = card.stranger || (!sample.jobs.empty() && card.job != job);
        if (has_gpu(gpus, index) && sample.known && !others &&
            sample.instant > quiet_level(sample.limits)) {
            return false;
        }
    }
    return true;
}

}  // namespace headroom
