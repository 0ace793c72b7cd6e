#include "agent/shadow/swing_finder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace headroom::agent::shadow {
namespace {

/// In watts. Nodes report no less.
constexpr double least_move = 50;

void integrate(std::vector<double>& joules, SwingFinder::Readings readings, Duration span) {
    joules.resize(readings.size());
    for (std::size_t at = 0; at < readings.size(); ++at) {
        joules[at] += readings[at] ? readings[at]->real() * in_seconds(span)
                                   : std::numeric_limits<double>::quiet_NaN();
    }
}

double size_of(const Swing& swing) {
    double size = 0;
    for (const Move& move : swing.moves) {
        size += std::abs(move.watts);
    }
    return size;
}

bool tells(const Swing& swing) {
    return std::ranges::any_of(swing.moves, &Move::tells) &&
           std::ranges::any_of(swing.channels, [](const auto& watts) { return watts.has_value(); });
}

}  // namespace

std::optional<Swing> SwingFinder::add(Duration span, Readings nodes, Readings channels) {
    integrate(open_.nodes, nodes, span);
    integrate(open_.channels, channels, span);
    open_.span += span;
    return open_.span >= slot_ ? close_slot() : std::nullopt;
}

Swing SwingFinder::between(const Slot& before, const Slot& after) {
    Swing swing;
    for (std::size_t node = 0; node < after.nodes.size(); ++node) {
        if (const double watts = after.nodes[node] - before.nodes[node];
            std::abs(watts) >= least_move) {
            swing.moves.push_back({node, watts});
        }
    }
    for (std::size_t channel = 0; channel < after.channels.size(); ++channel) {
        const double watts = after.channels[channel] - before.channels[channel];
        swing.channels.push_back(std::isnan(watts) ? std::nullopt : std::optional(watts));
    }
    return swing;
}

std::optional<Swing> SwingFinder::close_slot() {
    Slot slot = std::exchange(open_, {});
    for (std::vector<double>* sums : {&slot.nodes, &slot.channels}) {
        for (double& sum : *sums) {
            sum /= in_seconds(slot.span);
        }
    }
    std::optional<Swing> found;
    if (closed_.size() == 2) {
        Swing swing = between(closed_.front(), slot);
        closed_.erase(closed_.begin());
        if (best_ && size_of(swing) <= size_of(*best_)) {
            found = std::exchange(best_, std::nullopt);
            closed_.clear();  // Swings that shared a slot would share its noise.
        } else if (tells(swing)) {
            best_ = std::move(swing);
        }
    }
    closed_.push_back(std::move(slot));
    return found;
}

}  // namespace headroom::agent::shadow
