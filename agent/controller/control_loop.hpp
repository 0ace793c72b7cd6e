#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <functional>

#include "agent/companion/companion.hpp"
#include "agent/controller/metrics/counters.hpp"
#include "agent/daemon/log.hpp"
#include "agent/state/by_name.hpp"
#include "policy/controller.hpp"

namespace headroom::agent {

class Recorder;

/// Drives the `Controller` on the monotonic clock: records its inputs, has its effects performed,
/// logs and counts its decisions, and feeds the watchdog once all that is done.
class ControlLoop final : public Core {
public:
    using Act = std::function<void(const Effects&)>;

    ControlLoop(boost::asio::io_context& io, Site site, const NamedHandover& handover,
                Recorder& recorder, Log& log, Act act);

    void tell(const Event& event) override;
    void settle() override;

    /// Hands over to a fresh core, which gets the standing troubles too. Every id, and every
    /// reference to the last core or its site, is then void.
    void replace_core(Site site);
    /// Bids the nodes farewell. It decides nothing more, so its handover stays exact.
    void stop();

    /// Whether cycles complete. They run a few times a second, even with nothing to decide.
    [[nodiscard]] bool cycling() const;
    [[nodiscard]] const Controller& controller() const override { return *controller_; }
    [[nodiscard]] NamedHandover handover() const;
    [[nodiscard]] const Counters& counters() const { return counters_; }

private:
    void start_core(Site site, const NamedHandover& handover);
    void decide();
    void feed_watchdog(Time now);

    boost::asio::steady_timer wake_;
    std::optional<Controller> controller_;
    Recorder& recorder_;
    Log& log_;
    Act act_;
    Effects effects_;
    Counters counters_;
    std::map<std::pair<AlarmKind, std::string>, Trouble> troubles_;
    std::optional<Duration> watchdog_timeout_;
    Time next_feed_;
    Time last_cycle_;
    bool undecided_ = false;
    bool stopped_ = false;
};

}  // namespace headroom::agent
