#include "policy/reports/sighting.hpp"

#include <algorithm>

#include "policy/controller_parts.hpp"

namespace headroom {

Sighting Controller::sighting(Time now) const {
    const Parts& parts = *parts_;
    Sighting sighting{.open = parts.opens_at == never,
                      .feed_dead = std::ranges::any_of(parts.service.feeds(), &FeedState::dead),
                      .rows = Table<RowId, RowSighting>(parts.wiring.rows.size())};
    for (const RowId row : parts.wiring.rows.ids()) {
        const Account& account = parts.ledger.account(row);
        const std::optional<Power> measured = parts.metering.latest(row);
        const bool any_discounted = measured && *measured != account.observed.reading;
        sighting.rows[row] = {.limit = account.stated_limit(),
                              .measured = measured,
                              .unexpected = account.observed.present - account.held.usual,
                              .busy = account.held.usual > account.base.usual || any_discounted};
    }
    for (const MeterId meter : parts.site.meters.ids()) {
        sighting.meters_trusted.push_back(parts.metering.trust().status(now, meter).trusted);
    }
    return sighting;
}

const JobRequest* Controller::request_of(std::string_view name) const {
    const Job* job = parts_->roster.look_up(name);
    return job != nullptr ? &job->request : nullptr;
}

}  // namespace headroom
