#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "policy/reports/status.hpp"

// What a display needs, at a cost that a long queue hardly raises.

namespace headroom {

/// How many jobs are of one sort, and the first few.
struct JobSort {
    struct Entry {
        JobStatus status;
        bool in_shadow = false;
    };

    std::size_t count = 0;
    /// Of those, the ones that run on untouched.
    std::size_t in_shadow = 0;
    std::vector<Entry> listed;
};

struct JobDigest {
    std::size_t count = 0;
    /// Throttled jobs are among them.
    std::size_t running = 0;
    std::size_t held_for_power = 0;
    /// In order of submission, but those held for power before the rest.
    JobSort held;
    JobSort throttled;
    JobSort frozen;
    /// All that hold nodes. They last until the controller's next call that is not const.
    std::vector<const JobRequest*> placed;
};

/// As in `RowStatus`.
struct RowLoad {
    Power limit;
    Power budget;
    std::optional<Power> measured;
};

}  // namespace headroom
