#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

#include "policy/alarms.hpp"
#include "policy/books/ledger.hpp"

namespace headroom {

/// Times each overload against its row's response deadline. The clock runs on the reading as it
/// is, so it stops when power has fallen, not when a command is sent. A row that was over a moment
/// ago is still warm, and has less time.
class Deadlines {
public:
    struct Pressure {
        /// Without a break.
        Duration lasted{};
        /// At the present load.
        Duration time_left{};
    };

    Deadlines(const Ledger& ledger, Alarms& alarms) : ledger_(ledger), alarms_(alarms) {}

    /// Call it whenever an overloaded row's load may have changed. Absent while it is not over.
    std::optional<Pressure> follow(const Moment& moment, RowId row);

    [[nodiscard]] std::optional<Duration> time_left(Time now, RowId row) const;
    /// The next deadline that has yet to pass.
    [[nodiscard]] Time next(Time now) const;

private:
    struct Heat {
        /// Millionths of the deadline, as of `at`.
        std::int64_t spent = 0;
        Time at;
        /// Both set while it is over.
        std::optional<Duration> deadline;
        Time over_since;
    };

    [[nodiscard]] Duration unseen_for(RowId row) const;

    const Ledger& ledger_;
    Alarms& alarms_;
    /// All that have ever been over, and those that are now.
    std::map<RowId, Heat> rows_;
    std::set<RowId> over_;
};

}  // namespace headroom
