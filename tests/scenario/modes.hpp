#pragma once

#include <algorithm>

#include "policy/site.hpp"

namespace headroom::test {

/// Changes one domain alone, and the site's mode to match.
inline void set_mode(Site& site, DomainId domain, Mode mode) {
    site.domains[domain].mode = mode;
    const bool alike =
        std::ranges::all_of(site.domains, [&](const Domain& one) { return one.mode == mode; });
    site.mode = alike ? mode : Mode::mixed;
}

}  // namespace headroom::test
