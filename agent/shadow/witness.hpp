#pragma once

#include "agent/companion/gpu_draws.hpp"
#include "agent/shadow/setback_log.hpp"
#include "agent/shadow/swing_finder.hpp"

namespace headroom {
struct RowSighting;
}

namespace headroom::agent::shadow {

/// Gathers evidence from one core after another. It has no clock, and its caller keeps the swings.
class Witness {
public:
    /// It goes on from `evidence`.
    explicit Witness(Evidence evidence = {}) : evidence_(std::move(evidence)) {}
    Witness(const Witness&) = delete;
    Witness& operator=(const Witness&) = delete;

    /// A fresh core, which must last until the next. `epoch` is when 1970 began.
    void brief(Time now, Time epoch, const Controller& controller);
    /// When the calendar is set, as after a boot with no clock, the dates given so far move too.
    void follow_calendar(Time now, Time epoch);
    /// After each cycle. It looks at the meters five times a second at most.
    std::optional<Swing> follow(Time now, std::span<const Decision> decisions,
                                const GpuDraws& draws);

    void forget(Time now, DomainId domain);
    void forget_wiring();

    const Evidence& evidence(Time now);

private:
    [[nodiscard]] std::int64_t unix_seconds(Time time) const;
    void add_domain(Time now, Duration span, DomainId domain, const Sighting& sighting);
    void add_row(Time now, Duration span, RowId row, const RowSighting& seen, LimitRecord& record);
    std::optional<Swing> add_draws(Duration span, const Sighting& sighting, const GpuDraws& draws);

    Evidence evidence_;
    SetbackLog setbacks_{evidence_.domains};
    const Controller* controller_ = nullptr;
    Time epoch_;
    Time first_briefed_ = never;
    Time looked_;
    Time opened_ = never;
    Time sweep_at_;
    /// The last core was holding or shedding jobs on paper.
    bool carrying_over_ = false;
    /// For how long each has been over its limit, and unknown.
    Table<RowId, Duration> over_for_;
    Table<MeterId, Duration> unknown_for_;
    std::vector<RowId> channels_;
    SwingFinder swings_;
};

}  // namespace headroom::agent::shadow
