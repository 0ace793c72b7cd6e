#pragma once

#include <cstddef>
#include <optional>

#include "policy/units.hpp"

namespace headroom {

/// A site with more nodes is vast. Work that grows with the whole site is then rationed in windows
/// of time, so that it holds up no overload.
constexpr std::size_t most_nodes_unpaced = 2000;
constexpr Duration pace_window = std::chrono::milliseconds{100};

/// On a vast site, only a few searches through all its victims may begin in each window, and a long
/// one tries to place its job ever more seldom.
class SearchPace {
public:
    static constexpr int searches_in_window = 2;

    explicit SearchPace(std::size_t nodes) : paced_(nodes > most_nodes_unpaced) {}

    void begin() {
        admitted_ = !paced_;
        put_off_until_.reset();
        victims_ = 0;
        next_try_ = 0;
    }

    /// Asked before each victim. If not, the search ends, and may be repeated at `put_off_until`.
    bool may_go_on(Time now) {
        if (admitted_) {
            return true;
        }
        if (now >= window_ends_) {
            window_ends_ = now + pace_window;
            searches_ = 0;
        }
        admitted_ = searches_ < searches_in_window;
        if (admitted_) {
            ++searches_;
        } else {
            put_off_until_ = window_ends_;
        }
        return admitted_;
    }

    /// Asked after each victim. Those that a late try did not need are spared again.
    bool is_time_to_try() {
        if (paced_ && ++victims_ < next_try_) {
            return false;
        }
        next_try_ = victims_ + (victims_ / 2);
        return true;
    }

    [[nodiscard]] std::optional<Time> put_off_until() const { return put_off_until_; }

private:
    bool paced_;
    Time window_ends_ = Time::min();
    int searches_ = 0;

    bool admitted_ = false;
    std::optional<Time> put_off_until_;
    std::size_t victims_ = 0;
    std::size_t next_try_ = 0;
};

}  // namespace headroom
