#pragma once

#include <algorithm>
#include <cstdint>

#include "policy/units.hpp"

namespace headroom {

/// How a job stands in the ledger. `freezing`, `saving` and `killing` are charged in full, and
/// expected back.
enum class Charge : std::uint8_t { none, full, freezing, frozen, saving, killing };

/// What one part of a job draws above idle.
struct Draw {
    /// Unthrottled: its estimate, or the most that it has been seen to draw.
    Power appetite;
    /// Under the power limit that is enforced now, and under the one that is on its way.
    Power running;
    Power eased;
    Power frozen;
    /// Its recent peak, where its node can tell.
    Power seen = max_power;

    bool operator==(const Draw&) const = default;

    [[nodiscard]] Power charged(Charge charge) const {
        if (charge == Charge::none) {
            return {};
        }
        return charge == Charge::frozen ? frozen : running;
    }

    /// What it will be charged once its node has confirmed all that was asked.
    [[nodiscard]] Power settled(Charge charge) const {
        if (charge == Charge::full) {
            return eased;
        }
        return charge == Charge::freezing || charge == Charge::frozen ? frozen : Power{};
    }

    /// What a meter would show of it, when it may draw `most`.
    [[nodiscard]] Power likely(Power most) const { return std::min(most, seen); }
};

}  // namespace headroom
