#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "policy/books/wiring.hpp"
#include "policy/effects.hpp"
#include "policy/errors.hpp"
#include "policy/events.hpp"
#include "policy/reports/status.hpp"
#include "policy/site.hpp"

namespace headroom {

struct Census;
struct JobDigest;
struct LoadSample;
struct Outlook;
struct RowLoad;
struct Sighting;

/// The controller as a pure state machine. `headroomd` and the simulator both drive it:
/// `apply` all that has happened, `decide`, perform the effects, and sleep until the next event
/// or the time that `decide` returned. Time never goes back.
class Controller {
public:
    Controller(Site site, Time now);
    Controller(const Controller&) = delete;
    Controller& operator=(const Controller&) = delete;
    ~Controller();

    void apply(Time now, const Event& event, Effects& effects);

    /// Returns when to decide again if nothing happens first, or `never`.
    Time decide(Time now, Effects& effects);

    /// Says why an operator may not set this limit. `apply` never loosens the site file's.
    [[nodiscard]] Result<void> vet(const SetLimit& change) const;
    [[nodiscard]] Result<void> vet(const Mark& mark) const;

    /// What a `SetLimit` or a `Mark` would throttle, shed or kill, and the alarms for what would
    /// still be over. It changes nothing.
    [[nodiscard]] std::vector<Decision> preview(Time now, const Event& change) const;

    /// The node of each part if such a job were submitted now, or why it would have none. Under
    /// `earliest-finish` they may be nodes that it would wait for. It changes nothing.
    [[nodiscard]] Result<std::vector<NodeId>> where(Time now, const JobRequest& request) const;

    /// For the driver to keep, and to give to the next controller. It lists no load or charge of
    /// zero, and has this controller's epoch.
    [[nodiscard]] Handover handover() const;
    /// Likewise, the billing windows under way.
    [[nodiscard]] std::vector<WindowAccount> windows(Time now) const;

    [[nodiscard]] const Site& site() const;
    /// Nodes' weights follow the feeds that are alive.
    [[nodiscard]] const Wiring& wiring() const;
    [[nodiscard]] SiteStatus status(Time now) const;
    /// In order of submission.
    [[nodiscard]] std::vector<JobStatus> jobs(Time now) const;
    [[nodiscard]] std::optional<JobStatus> job(Time now, std::string_view name) const;
    /// Null if there is no such job. It lasts until the next call that is not const.
    [[nodiscard]] const JobRequest* request_of(std::string_view name) const;

    // These are far cheaper than `status` and `jobs`.

    [[nodiscard]] Census census(Time now) const;
    [[nodiscard]] Sighting sighting(Time now) const;
    /// It lists at most so many jobs of each sort.
    [[nodiscard]] JobDigest digest(Time now, std::size_t most_listed) const;
    [[nodiscard]] RowLoad load_on(RowId row) const;

    // These need tallies to be kept. See `KeepTallies`.

    /// For the driver to keep, and to give to the next controller.
    [[nodiscard]] std::vector<OpenRun> open_runs(Time now) const;
    /// What a `Forecaster` works from.
    [[nodiscard]] Outlook outlook(Time now) const;
    /// What an `IdleFit` works from.
    [[nodiscard]] std::vector<LoadSample> load_samples(Time now) const;

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace headroom
