#pragma once

#include <memory>

#include "policy/books/absences.hpp"
#include "policy/books/fallbacks.hpp"
#include "policy/contracts/contracts.hpp"
#include "policy/controller.hpp"
#include "policy/jobs/intake.hpp"
#include "policy/jobs/listings.hpp"
#include "policy/learning/experience.hpp"
#include "policy/queue/admission.hpp"
#include "policy/shedding/rotation.hpp"
#include "policy/shedding/shadow_watch.hpp"
#include "policy/sleep/sleep.hpp"
#include "policy/staging/staging.hpp"

namespace headroom {

/// Marks the decisions from the `first` on, if no domain is enforced.
void mark_if_all_in_shadow(const Site& site, std::vector<Decision>& decisions, std::size_t first);

/// The controller only routes events among these.
struct Controller::Parts {
    Parts(Site given, Time now)
        : site(std::move(given)), started(now), metering(ledger, alarms, now) {}

    void on(const Moment& moment, const FromNode& event);
    void on(const Moment& moment, const NodeLost& event);
    void on(const Moment& moment, const Submit& submit) { take(moment, submit, std::nullopt); }
    void on(const Moment& moment, const MeterRead& read);
    void on(const Moment& moment, const MeterFailed& failed);
    void on(const Moment& moment, const SetLimit& change) { limits.set(moment, change); }
    void on(const Moment& moment, const Handover& handover);
    void on(const Moment& moment, const Mark& mark) { service.take(moment, mark); }
    void on(const Moment& moment, const Trouble& trouble);
    void on(const Moment& moment, Stopping event);
    void on(const Moment& moment, ClockSet clock) { contracts.set_clock(moment, clock); }
    void on(const Moment& moment, const WindowAccount& past) { contracts.recall(moment, past); }
    void on(const Moment& moment, const Listed& listed);
    void on(const Moment& moment, AllListed all);
    void on(const Moment& moment, const SleepEvent& event);
    void on(const Moment& moment, const Claim& claim) {
        staging_in_use().take(moment, claim, std::nullopt);
    }
    void on(const Moment& /*moment*/, const PastRuns& past) { experience.take(past); }
    void on(const Moment& /*moment*/, const RunMeasured& measured) { experience.take(measured); }
    void on(const Moment& /*moment*/, const KeepTallies& keep) { experience.take(keep); }

    Time decide(const Moment& moment);

    void take(const Moment& moment, const Submit& submit, std::optional<NodeId> from);
    void greet(const Moment& moment, NodeId node, const Hello& hello);
    void account_for(const Moment& moment, NodeId node);
    void open_if_ready(Time now);
    Staging& staging_in_use();
    [[nodiscard]] JobStatus survey(Time now, const Job& job, Explainer& explainer) const;

    Site site;
    Time started;
    /// `never` once open.
    Time opens_at = started + site.control.startup_wait;
    std::uint64_t epoch = 0;
    Wiring wiring{site};
    Alarms alarms;
    Ledger ledger{site, wiring};
    Limits limits{ledger};
    Metering metering;
    std::unique_ptr<Strategy> strategy = make_strategy(ledger);
    Queue queue{strategy->rules(), site.steps.start_throttled};
    Roster roster{site.nodes.size()};
    CardBook cards{site.nodes.size()};
    Charging charging{ledger, metering, cards};
    Lifecycle lifecycle{ledger, roster, charging, queue, *strategy, alarms};
    Intake intake{ledger, roster, lifecycle, site.queue.placement.value_or(strategy->fit())};
    Listings listings{site, roster, intake, lifecycle};
    Intruders intruders{ledger, cards, roster, charging, alarms};
    Throttling throttling{ledger, cards, roster, listings, intruders, charging, lifecycle, alarms};
    Shedding shedding{ledger, roster, intruders, lifecycle, throttling, charging, alarms};
    Rotation rotation{ledger, queue, shedding, alarms};
    Admission admission{ledger, roster, queue, *strategy, lifecycle, throttling, shedding};
    Service service{wiring, ledger, metering, roster, intruders, charging, alarms};
    Absences absences{ledger, roster, metering, service, alarms};
    Fallbacks fallbacks{ledger, service};
    /// Null unless the site lets nodes sleep.
    std::unique_ptr<Sleep> sleep =
        site.sleep ? std::make_unique<Sleep>(ledger, roster, queue, metering, service, absences,
                                             fallbacks, alarms)
                   : nullptr;
    Contracts contracts{ledger, metering, roster, queue, throttling, alarms};
    /// Null unless the site is mixed.
    std::unique_ptr<ShadowWatch> shadow_watch =
        site.mode == Mode::mixed ? std::make_unique<ShadowWatch>(ledger, roster, throttling, alarms)
                                 : nullptr;
    /// Null until the first claim.
    std::unique_ptr<Staging> staging;
    Experience experience{ledger, roster, cards, metering, charging, queue, intake, started};
};

}  // namespace headroom
