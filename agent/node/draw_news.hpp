#pragma once

#include <algorithm>

#include "agent/protocol/messages.hpp"

namespace headroom::agent {

/// Picks the readings of a host's GPUs that are worth a `GpuDraw`. A steady host sends none.
class DrawNews {
public:
    /// A new link knows nothing.
    void start_over() { told_ = {}; }

    std::optional<GpuDraw> take(Time now, const GpusRead& read) {
        const std::optional<Power> power = sum_of(read);
        if (now < quiet_until_ || !is_news(power)) {
            return std::nullopt;
        }
        quiet_until_ = now + least_pause;
        told_ = power;
        return GpuDraw{power};
    }

private:
    /// A little under the usual time between readings.
    static constexpr Duration least_pause = std::chrono::milliseconds{800};
    static constexpr Power least_change = watts(50);
    static constexpr int least_change_part = 50;

    static std::optional<Power> sum_of(const GpusRead& read) {
        if (read.gpus.empty() || !std::ranges::all_of(read.gpus, &GpuSample::known)) {
            return std::nullopt;
        }
        Power sum;
        for (const GpuSample& gpu : read.gpus) {
            sum += gpu.mean;
        }
        return sum;
    }

    [[nodiscard]] bool is_news(std::optional<Power> power) const {
        if (!power || !told_) {
            return power != told_;
        }
        return std::max(*power - *told_, *told_ - *power) >=
               std::max(least_change, *told_ / least_change_part);
    }

    std::optional<Power> told_;
    Time quiet_until_ = Time::min();
};

}  // namespace headroom::agent
