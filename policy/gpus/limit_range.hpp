#pragma once

#include <cstdint>

#include "policy/units.hpp"

namespace headroom {

/// Limits are multiples of this above the least, so that a watt of noise changes none.
inline constexpr Power limit_grain = watts(5);

/// The limits that a job's GPUs all accept.
struct LimitRange {
    Power least;
    Power most;

    /// The highest for which `fits` holds, given that it holds for the least.
    template <typename Fits>
    [[nodiscard]] Power highest(const Fits& fits) const {
        if (fits(most)) {
            return most;
        }
        std::int64_t low = 0;
        for (std::int64_t high = (most - least).milli / limit_grain.milli; low < high;) {
            const std::int64_t middle = (low + high + 1) / 2;
            if (fits(least + (limit_grain * middle))) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return least + (limit_grain * low);
    }
};

}  // namespace headroom
