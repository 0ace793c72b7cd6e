#include "agent/shadow/swing_store.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace headroom::agent::shadow {
namespace {

constexpr std::size_t swings_for_each_node = 32;
constexpr std::size_t least_room_for_swings = 256;
constexpr std::size_t most_swing_bytes = 6 << 20;
/// So many parts go at once, since choosing them takes a look at all.
constexpr std::size_t thinned_part = 8;

/// Where each name is among the others, if it is.
std::vector<std::optional<std::size_t>> places_of(const std::vector<std::string>& names,
                                                  const std::vector<std::string>& others) {
    std::map<std::string_view, std::size_t> index;
    for (const std::string& other : others) {
        index.emplace(other, index.size());
    }
    std::vector<std::optional<std::size_t>> places;
    for (const std::string& name : names) {
        const auto found = index.find(name);
        places.push_back(found == index.end() ? std::nullopt : std::optional(found->second));
    }
    return places;
}

/// A swing is worth more the fewer later ones its nodes have, and the fewer nodes share it.
std::vector<double> worths_of(const std::vector<std::string>& swings, std::size_t nodes) {
    std::vector<double> worths(swings.size());
    std::vector<double> later(nodes, 1);
    for (std::size_t at = swings.size(); at-- > 0;) {
        std::vector<Move> moves = parse_swing(swings[at]).value().moves;
        std::erase_if(moves, [](const Move& move) { return !move.tells(); });
        for (const Move& move : moves) {
            const double share = 1 / std::sqrt(static_cast<double>(moves.size()));
            worths[at] += share / (later[move.node] * later[move.node]);
            later[move.node] += share;
        }
    }
    return worths;
}

}  // namespace

Columns columns_of(const Evidence& evidence) {
    Columns columns;
    columns.channels = evidence.channels;
    for (const NodeRecord& node : evidence.nodes) {
        columns.nodes.push_back(node.name);
    }
    return columns;
}

SwingStore::SwingStore(Columns columns, std::vector<std::string> swings)
    : columns_(std::move(columns)), swings_(std::move(swings)) {
    for (const std::string& swing : swings_) {
        bytes_ += swing.size();
    }
}

void SwingStore::rearrange(Columns columns) {
    if (columns == columns_) {
        return;
    }
    const auto node_goes_to = places_of(columns_.nodes, columns.nodes);
    const auto channel_comes_from = places_of(columns.channels, columns_.channels);
    const auto is_lost = [&](const Move& move) { return move.tells() && !node_goes_to[move.node]; };
    std::vector<std::string> kept;
    for (std::string& text : swings_) {
        const Swing before = parse_swing(std::exchange(text, {})).value();
        // What the meters showed of a lost node would be put down to those that moved with it.
        if (std::ranges::any_of(before.moves, is_lost)) {
            continue;
        }
        Swing after;
        for (const Move& move : before.moves) {
            if (const std::optional<std::size_t> node = node_goes_to[move.node]) {
                after.moves.push_back({*node, move.watts});
            }
        }
        for (const std::optional<std::size_t>& from : channel_comes_from) {
            after.channels.push_back(from ? before.channels[*from] : std::nullopt);
        }
        if (std::ranges::any_of(after.channels,
                                [](const auto& watts) { return watts.has_value(); })) {
            kept.push_back(text_of(after));
        }
    }
    *this = SwingStore(std::move(columns), std::move(kept));
}

void SwingStore::add(const Swing& swing) {
    bytes_ += swings_.emplace_back(text_of(swing)).size();
    if (bytes_ > most_swing_bytes ||
        swings_.size() >
            std::max(least_room_for_swings, swings_for_each_node * columns_.nodes.size())) {
        thin_out();
    }
}

void SwingStore::thin_out() {
    const std::vector<double> worths = worths_of(swings_, columns_.nodes.size());
    std::vector<double> sorted = worths;
    std::ranges::sort(sorted);
    std::size_t to_drop = (swings_.size() / thinned_part) + 1;
    const double most_dropped = sorted[to_drop - 1];
    std::vector<std::string> kept;
    for (std::size_t at = 0; at < swings_.size(); ++at) {
        if (to_drop > 0 && worths[at] <= most_dropped) {
            --to_drop;
        } else {
            kept.push_back(std::move(swings_[at]));
        }
    }
    *this = SwingStore(std::move(columns_), std::move(kept));
}

}  // namespace headroom::agent::shadow
