#pragma once

#include <optional>
#include <vector>

#include "policy/books/ledger.hpp"
#include "policy/meters/relapse.hpp"

namespace headroom {

/// One metered row: its recent readings, and the starts and stops that they cannot show yet.
class Gauge {
public:
    explicit Gauge(const ControlSettings& settings) : settings_(&settings) {}

    /// Starts from what an earlier controller last measured, which serves as the peak until there
    /// has been time to see one.
    void recall(Power unexplained) { unexplained_ = recalled_ = unexplained; }
    [[nodiscard]] Power unexplained() const { return unexplained_; }

    /// A job's charge on this row rose or fell.
    void note(Time now, JobId job, Power change);

    /// Takes the reading in force now, if any, which shows all that happened before `shows_until`.
    Observed update(Time now, std::optional<Power> reading, Time shows_until,
                    const Account& account);

    /// When time alone will next change the answer, for a meter with this lag.
    [[nodiscard]] Time next_change(Time now, Duration lag) const;

    [[nodiscard]] std::optional<Power> latest() const;

private:
    struct Sample {
        Power value;
        /// When it was superseded.
        Time until = never;
    };
    struct Change {
        JobId job;
        Time at;
        Power amount;
    };

    [[nodiscard]] Time complete_at(const Change& change) const;
    void record(Time now, std::optional<Power> reading);
    void retire_changes(Time shows_until);

    const ControlSettings* settings_;
    /// Within the peak window, less those that a later one exceeds.
    std::vector<Sample> samples_;
    std::vector<Change> changes_;
    Relapse relapse_;
    Power unexplained_;
    Power recalled_;
    Time recalled_until_ = never;
};

}  // namespace headroom
