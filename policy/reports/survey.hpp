#pragma once

#include "policy/books/limits.hpp"
#include "policy/gpus/card_book.hpp"
#include "policy/meters/metering.hpp"
#include "policy/reports/explain.hpp"

// Reads the books into what the controller publishes.

namespace headroom {

SiteStatus survey_site(Time now, const Ledger& ledger, const Limits& limits,
                       const Metering& metering, const CardBook& cards, const Alarms& alarms);

JobStatus survey_job(Time now, const Job& job, const Site& site, Explainer& explainer);
/// For a mixed site: what limits in shadow would do to a job, and what of it they leave running.
void add_shadow(JobStatus& status, std::optional<Would> would, const Site& site);

}  // namespace headroom
