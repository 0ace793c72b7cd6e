#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headroom::agent::shadow {

/// A node's GPUs must change by this many watts to count as evidence about it.
inline constexpr double least_telling_move = 200;

struct Move {
    std::size_t node = 0;
    double watts = 0;

    [[nodiscard]] bool tells() const {
        return watts >= least_telling_move || watts <= -least_telling_move;
    }
};

/// How GPUs and meters changed over a few seconds. Idle power and steady foreign load cancel.
struct Swing {
    /// Of the nodes that changed.
    std::vector<Move> moves;
    /// In watts. Absent where the meter was unknown.
    std::vector<std::optional<double>> channels;
};

/// In tens of watts, as in "3:56 7:-12 | 55 -1 x 0 ".
std::string text_of(const Swing& swing);
std::optional<Swing> parse_swing(std::string_view text);

}  // namespace headroom::agent::shadow
