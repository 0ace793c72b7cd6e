#pragma once

#include "agent/shadow/evidence.hpp"
#include "policy/books/wiring.hpp"

namespace headroom::agent::shadow {

/// A domain as the site file has it now, with the sums of `before` where the names agree.
DomainRecord record_of(const Site& site, const Wiring& wiring, DomainId id, DomainRecord before);

/// Puts the evidence in the order of this site. New domains are watched from `unix_s`.
void fit_to_site(Evidence& evidence, const Site& site, const Wiring& wiring, std::int64_t unix_s);

/// How the site's meters are compared with its GPUs.
struct Sampling {
    Duration slot{};
    std::vector<RowId> channels;
};

Sampling sampling_of(const Site& site, const Wiring& wiring);

}  // namespace headroom::agent::shadow
