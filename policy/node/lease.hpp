#pragma once

#include <algorithm>
#include <optional>

#include "policy/units.hpp"

namespace headroom {

/// A node's leave to go on as the controller last said. It has no end while a link is up, since the
/// transport drops a link whose controller completes no cycles.
class Lease {
public:
    void renew() { *this = {}; }
    /// Sets the length of the next `run_out`.
    void extend(Duration length) { extended_ = length; }
    void run_out(Time from, std::optional<Duration> length) {
        if (length) {
            ends_ = from + std::max(*length, extended_);
        }
    }

    /// Returns whether it has just ended.
    bool expire(Time now) {
        if (now < ends_) {
            return false;
        }
        ends_ = never;
        return ended_ = true;
    }

    [[nodiscard]] Time ends() const { return ends_; }
    [[nodiscard]] bool ended() const { return ended_; }

private:
    Time ends_ = never;
    Duration extended_{};
    bool ended_ = false;
};

}  // namespace headroom
