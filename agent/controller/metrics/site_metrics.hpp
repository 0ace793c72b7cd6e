#pragma once

#include "agent/controller/metrics/exposition.hpp"
#include "policy/books/wiring.hpp"
#include "policy/reports/census.hpp"

namespace headroom::agent {

/// Each domain, with its phases, further limits and contracts.
void expose_domains(Exposition& out, const Site& site, const Table<RowId, Row>& rows,
                    const SiteStatus& status);
void expose_meters(Exposition& out, const Site& site, const SiteStatus& status);
void expose_nodes(Exposition& out, const Site& site, const SiteStatus& status);
void expose_alarms(Exposition& out, const SiteStatus& status);
void expose_jobs(Exposition& out, const Census& census);

template <typename Unit>
std::optional<double> in_base_unit(const std::optional<Milli<Unit>>& quantity) {
    return quantity ? std::optional(quantity->real()) : std::nullopt;
}

}  // namespace headroom::agent
