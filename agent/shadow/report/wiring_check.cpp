#include "agent/shadow/report/wiring_check.hpp"

#include <algorithm>
#include <cmath>

namespace headroom::agent::shadow {
namespace {

constexpr double least_part_on_phase = 0.4;
/// The least share that counts as being on a meter.
constexpr double least_presence = 0.15;
constexpr double confirming_errors = 3;
/// Nodes that correlate so well could be swapped without any meter's showing it.
constexpr double twin_correlation = 0.92;
constexpr double kin_correlation = 0.5;

class WiringJudge {
public:
    WiringJudge(const Evidence& evidence, const Circuits& circuits)
        : evidence_(evidence),
          circuits_(circuits),
          channels_(circuits.channels()),
          table_(swings_of(evidence), evidence.nodes.size()),
          slopes_(evidence.nodes.size()) {
        check_.gains.resize(evidence.domains.size());
        for (const NodeRecord& record : evidence.nodes) {
            check_.nodes.push_back({.declared = circuits.plugs_of(record)});
            expected_.push_back(circuits.shares(check_.nodes.back().declared));
        }
        for (std::size_t channel = 0; channel < channels_.size(); ++channel) {
            fit(channel);
        }
    }

    WiringCheck judge_all() && {
        for (std::size_t node = 0; node < check_.nodes.size(); ++node) {
            NodeCheck& check = check_.nodes[node];
            check.changes = table_.changes(node);
            check.showings = showings_of(node);
            check.finding = judge(node, check);
        }
        return std::move(check_);
    }

private:
    struct Standing {
        /// It shows some node in full, so it is neither stuck nor slower than the site file says.
        bool follows = false;
        /// It has a node whose GPUs are unread, and which may be in one job with any other.
        bool has_unread = false;
        int nodes = 0;
    };

    static std::vector<Swing> swings_of(const Evidence& evidence) {
        std::vector<Swing> swings;
        swings.reserve(evidence.swings.size());
        for (const std::string& text : evidence.swings) {
            swings.push_back(parse_swing(text).value());
        }
        return swings;
    }

    void fit(std::size_t channel) {
        std::vector<double> declared(expected_.size());
        std::ranges::transform(expected_, declared.begin(),
                               [&](const auto& shares) { return shares[channel]; });
        const MeterFit fit = table_.fit(channel, declared);
        Standing& standing = standings_.emplace_back();
        for (std::size_t node = 0; node < declared.size(); ++node) {
            const std::optional<Slope>& slope = slopes_[node].emplace_back(fit.nodes[node]);
            const NodeRecord& record = evidence_.nodes[node];
            const bool is_on = declared[node] > 0;
            const double in_full = is_on ? declared[node] * least_part_shown : 0.3;
            standing.follows =
                standing.follows || (slope && slope->at_least(sure_errors) > in_full);
            standing.has_unread =
                standing.has_unread || (is_on && record.unheard > record.heard / 10);
            standing.nodes += is_on ? 1 : 0;
        }
        if (!channels_[channel].is_phase) {
            check_.gains[index_of(channels_[channel].domain)] = fit.whole;
        }
    }

    [[nodiscard]] std::vector<Showing> showings_of(std::size_t node) const {
        std::vector<Showing> showings;
        for (std::size_t channel = 0; channel < channels_.size(); ++channel) {
            const double expected = expected_[node][channel];
            if (const std::optional<Slope>& seen = slopes_[node][channel];
                seen && (expected > 0 || seen->at_least(confirming_errors) > least_presence)) {
                showings.push_back({channel, expected, *seen});
            }
        }
        return showings;
    }

    /// Those that correlate with it this well, one way or the other.
    [[nodiscard]] std::vector<std::size_t> alike(std::size_t node, double correlation) const {
        std::vector<std::size_t> others;
        for (std::size_t other = 0; other < expected_.size(); ++other) {
            if (other != node && std::abs(table_.correlation(node, other)) >= correlation) {
                others.push_back(other);
            }
        }
        return others;
    }

    Finding judge(std::size_t node, NodeCheck& check) const {
        if (check.changes < least_changes) {
            const bool unread = check.changes == 0 && evidence_.nodes[node].heard == Duration{};
            if (!is_metered(node)) {
                return Finding::no_meter;
            }
            return unread ? Finding::no_gpu_readings : Finding::too_few_changes;
        }
        check.moves_with = alike(node, twin_correlation);
        if (is_elsewhere(node, check)) {
            return Finding::elsewhere;
        }
        check.seems.reset();
        if (!is_metered(node)) {
            return Finding::no_meter;
        }
        if (check.moves_with.empty() && is_confirmed(node, check.declared)) {
            return Finding::agrees;
        }
        if (check.moves_with.empty() && check.showings.empty()) {
            check.moves_with = alike(node, kin_correlation);
        }
        return check.moves_with.empty() ? Finding::unclear : Finding::moves_with_others;
    }

    [[nodiscard]] bool is_metered(std::size_t node) const {
        return std::ranges::any_of(expected_[node], [](double share) { return share > 0; });
    }

    [[nodiscard]] bool lacks(const Showing& showing) const {
        const double least =
            channels_[showing.channel].is_phase ? least_part_on_phase : least_part_shown;
        return showing.expected > 0 && showing.seen.at_most(sure_errors) < showing.expected * least;
    }

    /// A meter that shows none of its nodes is likelier at fault than they, unless it has only one.
    [[nodiscard]] bool proves_absence(const Showing& showing) const {
        const bool unseen =
            showing.seen.at_most(confirming_errors) < showing.expected * least_presence;
        return lacks(showing) &&
               (standings_[showing.channel].follows || (unseen && has_sole_node(showing.channel)));
    }

    /// A phase with one node is no exception if its meter has more, and shows none on any phase.
    [[nodiscard]] bool has_sole_node(std::size_t channel) const {
        bool meter_follows = false;
        int on_meter = 0;
        for (std::size_t other = 0; other < channels_.size(); ++other) {
            if (channels_[other].domain == channels_[channel].domain) {
                meter_follows = meter_follows || standings_[other].follows;
                on_meter = std::max(on_meter, standings_[other].nodes);
            }
        }
        return standings_[channel].nodes == 1 && (meter_follows || on_meter == 1);
    }

    [[nodiscard]] bool is_in_excess(const Showing& showing) const {
        const double most = std::max(showing.expected * 1.6, least_presence);
        return showing.seen.at_least(sure_errors) > most && !standings_[showing.channel].has_unread;
    }

    /// Being absent from its own meter accuses a node. Showing on another does so only if a place
    /// accounts for all that is seen, since a cooler or a storage server may follow a node's load.
    bool is_elsewhere(std::size_t node, NodeCheck& check) const {
        const auto any = [&](const auto& test) {
            return std::ranges::any_of(check.showings, test);
        };
        const bool absent = any([&](const Showing& one) { return proves_absence(one); });
        if (!check.moves_with.empty()) {
            // One that starts whenever another ends cancels it, on a meter that has both.
            return absent && std::ranges::all_of(check.moves_with, [&](std::size_t other) {
                       return table_.correlation(node, other) > 0;
                   });
        }
        const bool lacking = any([&](const Showing& one) { return lacks(one); });
        const bool stray = any([&](const Showing& one) {
            return is_in_excess(one) && (one.expected == 0 || lacking);
        });
        if (absent || stray) {
            check.seems = circuits_.explain(check.declared, slopes_[node]);
        }
        return absent || (stray && check.seems);
    }

    /// By the nearest meters of each of its supplies, on each of their phases.
    [[nodiscard]] bool is_confirmed(std::size_t node, const Plugs& declared) const {
        for (const PowerSupply& plug : declared) {
            const std::optional<DomainId> nearest = circuits_.nearest_metered(plug.feed);
            for (std::size_t channel = 0; channel < channels_.size(); ++channel) {
                if (channels_[channel].domain == nearest && !confirms(node, channel)) {
                    return false;
                }
            }
        }
        return true;
    }

    [[nodiscard]] bool confirms(std::size_t node, std::size_t channel) const {
        const std::optional<Slope>& seen = slopes_[node][channel];
        const double expected = expected_[node][channel];
        if (!seen || expected == 0) {
            return seen && seen->at_most(confirming_errors) < 0.35;
        }
        const double least = channels_[channel].is_phase ? least_part_on_phase : least_part_shown;
        return seen->at_least(confirming_errors) > expected * least;
    }

    const Evidence& evidence_;
    const Circuits& circuits_;
    const std::vector<Circuits::Channel>& channels_;
    SwingTable table_;
    /// By node, then by channel.
    std::vector<std::vector<double>> expected_;
    std::vector<std::vector<std::optional<Slope>>> slopes_;
    std::vector<Standing> standings_;
    WiringCheck check_;
};

}  // namespace

WiringCheck check_wiring(const Evidence& evidence, const Circuits& circuits) {
    return WiringJudge(evidence, circuits).judge_all();
}

}  // namespace headroom::agent::shadow
