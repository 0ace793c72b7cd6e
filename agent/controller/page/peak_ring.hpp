#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "policy/units.hpp"

namespace headroom::agent {

/// As `std::fmax`, which is a call into the C library, and most of what a sample would cost.
inline float higher(float a, float b) { return std::isnan(a) || b > a ? b : a; }

/// The worst of a stretch of time: the highest loads and the lowest limit. NaN stands for none.
struct Peak {
    static constexpr float none = std::numeric_limits<float>::quiet_NaN();

    float measured = none;
    float budget = none;
    float limit = none;

    void take(const Peak& other) {
        measured = higher(measured, other.measured);
        budget = higher(budget, other.budget);
        limit = -higher(-limit, -other.limit);
    }
};

/// The peaks of the last so many steps of time, in memory that never grows.
class PeakRing {
public:
    PeakRing(Duration step, std::size_t steps) : step_(step), peaks_(steps) {}

    void add(Time now, const Peak& sample) {
        const std::int64_t number = number_at(now);
        const std::int64_t passed = std::min<std::int64_t>(number - newest_, std::ssize(peaks_));
        for (std::int64_t back = 0; back < passed; ++back) {
            peaks_[slot_of(number - back)] = {};
        }
        newest_ = number;
        peaks_[slot_of(number)].take(sample);
    }

    /// Oldest first, up to the step of the last sample. A step that had no sample is empty.
    [[nodiscard]] std::vector<Peak> peaks() const {
        std::vector<Peak> ordered(peaks_.size());
        const auto oldest = peaks_.begin() + static_cast<std::ptrdiff_t>(slot_of(newest_ + 1));
        std::ranges::rotate_copy(peaks_, oldest, ordered.begin());
        return ordered;
    }

private:
    [[nodiscard]] std::int64_t number_at(Time now) const { return now.time_since_epoch() / step_; }
    [[nodiscard]] std::size_t slot_of(std::int64_t number) const {
        return static_cast<std::size_t>(number % std::ssize(peaks_));
    }

    Duration step_;
    std::vector<Peak> peaks_;
    std::int64_t newest_ = 0;
};

}  // namespace headroom::agent
