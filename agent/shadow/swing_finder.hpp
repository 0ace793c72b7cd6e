#pragma once

#include <span>

#include "agent/shadow/swing.hpp"
#include "policy/units.hpp"

namespace headroom::agent::shadow {

/// Averages GPUs and meters over slots of time, and compares each slot with the last but one. The
/// slot between lets the meters all but catch up. Of comparisons that overlap it gives the one in
/// which GPUs changed most. Meters have no say in that choice, so their noise stays unbiased.
class SwingFinder {
public:
    using Readings = std::span<const std::optional<Power>>;

    explicit SwingFinder(Duration slot = {}) : slot_(slot) {}

    /// What was read for so long.
    std::optional<Swing> add(Duration span, Readings nodes, Readings channels);
    /// What comes next is not to be compared with what came before.
    void interrupt() { *this = SwingFinder(slot_); }

private:
    /// Joules, or once it is closed, watts. Not a number where a reading was missing.
    struct Slot {
        Duration span{};
        std::vector<double> nodes;
        std::vector<double> channels;
    };

    static Swing between(const Slot& before, const Slot& after);
    std::optional<Swing> close_slot();

    Duration slot_;
    Slot open_;
    /// The last two at most.
    std::vector<Slot> closed_;
    std::optional<Swing> best_;
};

}  // namespace headroom::agent::shadow
