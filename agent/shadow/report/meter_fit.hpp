#pragma once

#include <span>

#include "agent/shadow/swing.hpp"

namespace headroom::agent::shadow {

/// Nothing is said of a node that has changed fewer times.
inline constexpr int least_changes = 6;

/// Watts on a meter for each watt of GPUs, and the standard error of that.
struct Slope {
    double share = 0;
    double error = 0;

    [[nodiscard]] double at_least(double errors) const { return share - (errors * error); }
    [[nodiscard]] double at_most(double errors) const { return share + (errors * error); }
};

struct MeterFit {
    /// Absent for a node that changed too seldom, or only along with others on this meter.
    std::vector<std::optional<Slope>> nodes;
    /// Against all that the site file puts on it.
    std::optional<Slope> whole;
};

/// Regresses meters' changes on the changes of nodes' GPUs.
class SwingTable {
public:
    SwingTable(std::vector<Swing> swings, std::size_t nodes);

    [[nodiscard]] int changes(std::size_t node) const { return changes_[node]; }
    [[nodiscard]] double correlation(std::size_t a, std::size_t b) const;

    /// The model has the nodes whose `declared` share is above zero, and any that the meter is
    /// found to follow besides. Other nodes are each tried on top of it.
    [[nodiscard]] MeterFit fit(std::size_t channel, std::span<const double> declared) const;

private:
    class Regression;

    std::vector<Swing> swings_;
    std::vector<int> changes_;
    /// Of each two nodes' moves, summed over the swings.
    std::vector<std::vector<double>> products_;
};

}  // namespace headroom::agent::shadow
