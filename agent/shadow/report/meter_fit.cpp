#include "agent/shadow/report/meter_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace headroom::agent::shadow {
namespace {

using Numbers = std::vector<double>;

constexpr std::size_t most_declared = 256;
constexpr std::size_t most_strangers_fitted = 64;
constexpr double least_freedom = 4;
/// Nodes of one job differ a little by when each was read, which no meter shows. Taken for real,
/// that would spread their load evenly among them. So this part of a node's variance must be its
/// own.
constexpr double least_own_part = 0.15;
/// However steady the readings, power supplies and fans are no more linear than this.
constexpr double least_error = 0.02;
constexpr double stranger_errors = 3.5;
constexpr double least_stranger_share = 0.1;

double squared(double value) { return value * value; }

double dot(const Numbers& a, const Numbers& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Widens an error that rests on few swings, about as Student's t does at one in 100,000.
Slope slope_of(double share, double variance, double freedom) {
    const double widening = 1 + (4 / freedom) + (50 / squared(freedom));
    return {share, std::max(std::sqrt(variance) * widening, least_error)};
}

std::optional<Slope> fit_whole(std::span<const Swing> swings, std::size_t channel,
                               std::span<const double> declared) {
    std::vector<std::pair<double, double>> points;
    double across = 0;
    double along = 0;
    for (const Swing& swing : swings) {
        double expected = 0;
        for (const Move& move : swing.moves) {
            expected += move.watts * declared[move.node];
        }
        if (const std::optional<double> shown = swing.channels[channel];
            shown && std::abs(expected) >= least_telling_move / 2) {
            points.emplace_back(expected, *shown);
            across += expected * *shown;
            along += squared(expected);
        }
    }
    if (std::ssize(points) < least_changes) {
        return std::nullopt;
    }
    double variance = 0;
    for (const auto& [expected, shown] : points) {
        variance +=
            squared(expected * (shown - (expected * across / along)) / (along - squared(expected)));
    }
    return slope_of(across / along, variance, static_cast<double>(points.size() - 1));
}

}  // namespace

/// Least squares by a Cholesky factor that grows a node at a time.
class SwingTable::Regression {
public:
    Regression(const SwingTable& table, std::size_t channel)
        : table_(table), channel_(channel), changes_(table.changes_), across_(changes_.size()) {
        for (std::size_t node = 0; node < changes_.size(); ++node) {
            whole_.push_back(table.products_[node][node]);
        }
        for (const Swing& swing : table.swings_) {
            take(swing);
        }
        // The ridge lets nodes that always move together be in the model.
        for (const double whole : whole_) {
            own_.push_back((whole * (1 + 1e-6)) + 1);
        }
    }

    [[nodiscard]] bool moved(std::size_t node) const { return whole_[node] > 1; }
    [[nodiscard]] double freedom() const {
        return static_cast<double>(table_.swings_.size() - missed_.size()) -
               static_cast<double>(members_.size());
    }
    [[nodiscard]] bool has_room_for(std::size_t more) const {
        return freedom() - static_cast<double>(more) >=
               std::max(least_freedom, static_cast<double>(members_.size() + more));
    }

    void add(std::size_t member) {
        Numbers column = products_with(member);
        for (const Numbers& earlier : factor_) {
            for (std::size_t node = 0; node < column.size(); ++node) {
                column[node] -= earlier[member] * earlier[node];
            }
        }
        const double pivot = std::sqrt(std::max(column[member] = own_[member], 1.0));
        const double explained = across_[member] / pivot;
        for (std::size_t node = 0; node < column.size(); ++node) {
            column[node] /= pivot;
            own_[node] -= squared(column[node]);
            across_[node] -= column[node] * explained;
        }
        residue_ = std::max(residue_ - squared(explained), 0.0);
        members_.push_back(member);
        explained_.push_back(explained);
        factor_.push_back(std::move(column));
    }

    /// The node outside the model that would explain most, if the meter clearly follows it.
    [[nodiscard]] std::optional<std::size_t> stranger() const {
        std::optional<std::size_t> best;
        double most = residue_ / (1 + ((freedom() - 1) / squared(stranger_errors)));
        for (std::size_t node = 0; node < own_.size(); ++node) {
            if (changes_[node] >= 2 && own_[node] > whole_[node] * least_own_part / 3 &&
                across_[node] > own_[node] * least_stranger_share &&
                squared(across_[node]) > most * own_[node]) {
                most = squared(across_[node]) / own_[node];
                best = node;
            }
        }
        return best;
    }

    [[nodiscard]] std::vector<std::optional<Slope>> slopes() const {
        const double noise = residue_ / freedom();
        std::vector<std::optional<Slope>> slopes(own_.size());
        const auto say = [&](std::size_t node, double own, double share, double variance) {
            const bool tells =
                changes_[node] >= least_changes && own >= whole_[node] * least_own_part;
            slopes[node] =
                tells ? std::optional(slope_of(share, variance, freedom())) : std::nullopt;
        };
        for (std::size_t node = 0; node < own_.size(); ++node) {
            const double own = std::max(own_[node], 1.0);
            say(node, own, across_[node] / own, noise / own);
        }
        const std::vector<Numbers> inverse = inverse_factor();
        const Numbers shares = transposed_times(inverse, explained_);
        const Numbers jackknife = jackknife_variances(inverse, shares);
        for (std::size_t at = 0; at < members_.size(); ++at) {
            double spread = 0;
            for (const Numbers& row : inverse) {
                spread += squared(row[at]);
            }
            say(members_[at], 1 / spread, shares[at], std::max(noise * spread, jackknife[at]));
        }
        return slopes;
    }

private:
    void take(const Swing& swing) {
        const std::optional<double> shown = swing.channels[channel_];
        if (!shown) {
            missed_.push_back(&swing);
        }
        residue_ += squared(shown.value_or(0));
        for (const Move& move : swing.moves) {
            if (shown) {
                across_[move.node] += move.watts * *shown;
            } else {
                whole_[move.node] -= squared(move.watts);
                changes_[move.node] -= move.tells() ? 1 : 0;
            }
        }
    }

    [[nodiscard]] Numbers products_with(std::size_t node) const {
        Numbers products = table_.products_[node];
        for (const Swing* swing : missed_) {
            const auto own = std::ranges::find(swing->moves, node, &Move::node);
            for (std::size_t at = 0; own != swing->moves.end() && at < swing->moves.size(); ++at) {
                products[swing->moves[at].node] -= own->watts * swing->moves[at].watts;
            }
        }
        return products;
    }

    /// Of the members' own lower triangle.
    [[nodiscard]] std::vector<Numbers> inverse_factor() const {
        std::vector<Numbers> inverse;
        for (const std::size_t member : members_) {
            Numbers row(members_.size());
            const std::size_t last = inverse.size();
            row[last] = 1;
            for (std::size_t earlier = 0; earlier < last; ++earlier) {
                for (std::size_t at = 0; at <= earlier; ++at) {
                    row[at] -= factor_[earlier][member] * inverse[earlier][at];
                }
            }
            for (double& value : row) {
                value /= factor_[last][member];
            }
            inverse.push_back(std::move(row));
        }
        return inverse;
    }

    static Numbers transposed_times(const std::vector<Numbers>& triangle, const Numbers& vector) {
        Numbers product(vector.size());
        for (std::size_t row = 0; row < vector.size(); ++row) {
            for (std::size_t at = 0; at <= row; ++at) {
                product[at] += triangle[row][at] * vector[row];
            }
        }
        return product;
    }

    /// How much the shares would change with each swing left out (the HC3 estimator). A load that
    /// happened to change along with a node then proves nothing.
    [[nodiscard]] Numbers jackknife_variances(const std::vector<Numbers>& inverse,
                                              const Numbers& shares) const {
        const std::size_t size = members_.size();
        std::vector<std::size_t> place(own_.size(), size);
        for (std::size_t at = 0; at < size; ++at) {
            place[members_[at]] = at;
        }
        Numbers variances(size);
        for (const Swing& swing : table_.swings_) {
            Numbers moves(size + 1);
            for (const Move& move : swing.moves) {
                moves[place[move.node]] = move.watts;
            }
            moves.pop_back();
            const std::optional<double> shown = swing.channels[channel_];
            if (!shown || dot(moves, moves) == 0) {
                continue;
            }
            Numbers scaled(size);
            std::ranges::transform(inverse, scaled.begin(),
                                   [&](const Numbers& row) { return dot(row, moves); });
            const double missed_by =
                (*shown - dot(shares, moves)) / std::max(1 - dot(scaled, scaled), 0.01);
            const Numbers pull = transposed_times(inverse, scaled);
            for (std::size_t at = 0; at < size; ++at) {
                variances[at] += squared(pull[at] * missed_by);
            }
        }
        return variances;
    }

    const SwingTable& table_;
    std::size_t channel_;
    /// Swings during which the meter was unknown. They count nowhere.
    std::vector<const Swing*> missed_;
    // By node: its sum of squares; the part of that which the members do not explain; and its
    // product with what they leave of the meter.
    std::vector<int> changes_;
    Numbers whole_;
    Numbers own_;
    Numbers across_;
    double residue_ = 0;
    // By member. Each column of the factor runs over all nodes.
    std::vector<std::size_t> members_;
    std::vector<Numbers> factor_;
    Numbers explained_;
};

SwingTable::SwingTable(std::vector<Swing> swings, std::size_t nodes)
    : swings_(std::move(swings)), changes_(nodes), products_(nodes, Numbers(nodes)) {
    for (const Swing& swing : swings_) {
        for (const Move& move : swing.moves) {
            changes_[move.node] += move.tells() ? 1 : 0;
            for (const Move& other : swing.moves) {
                products_[move.node][other.node] += move.watts * other.watts;
            }
        }
    }
}

double SwingTable::correlation(std::size_t a, std::size_t b) const {
    return products_[a][b] / std::max(std::sqrt(products_[a][a] * products_[b][b]), 1.0);
}

MeterFit SwingTable::fit(std::size_t channel, std::span<const double> declared) const {
    MeterFit fit{std::vector<std::optional<Slope>>(changes_.size()),
                 fit_whole(swings_, channel, declared)};
    Regression regression(*this, channel);
    std::vector<std::size_t> members;
    for (std::size_t node = 0; node < declared.size(); ++node) {
        if (declared[node] > 0 && regression.moved(node)) {
            members.push_back(node);
        }
    }
    if (members.size() > most_declared || !regression.has_room_for(members.size())) {
        return fit;
    }
    for (const std::size_t node : members) {
        regression.add(node);
    }
    for (std::size_t found = 0; found < most_strangers_fitted && regression.has_room_for(1);
         ++found) {
        const std::optional<std::size_t> stranger = regression.stranger();
        if (!stranger) {
            break;
        }
        regression.add(*stranger);
    }
    fit.nodes = regression.slopes();
    return fit;
}

}  // namespace headroom::agent::shadow
