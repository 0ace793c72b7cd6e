#include "config/warnings/contract_warnings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policy/contracts/calendar.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::config {
namespace {

bool cuts_windows(const Contract& contract) {
    return contract.window && std::ranges::any_of(contract.periods, [&](const Period& period) {
               const auto cuts = [&](Duration edge) {
                   return (edge - contract.window_offset) % *contract.window != Duration{};
               };
               return cuts(period.from) || cuts(period.until);
           });
}

}  // namespace

std::vector<std::string> contract_warnings(const Site& site, const Wiring& wiring) {
    std::vector<std::string> warnings;
    for (const Row& row : wiring.rows) {
        const Contract* contract = contract_of(site, row);
        if (contract == nullptr || !row.domain || !row.assured) {
            continue;
        }
        const auto warn = [&](const std::string& text) {
            warnings.push_back(name_of(site, row) + ": " + text);
        };
        if (row.base_load() > *row.assured && row.base_load() <= row.limit) {
            warn(fmt::format("idle load alone, {}, passes its lowest limit, {}",
                             to_text(row.base_load()), to_text(*row.assured)));
        }
        if (contract->window && site.domains[*row.domain].meters.empty()) {
            warn("with no meter, its windows are counted from estimates, and miss other load");
        }
        if (cuts_windows(*contract)) {
            warn("a period begins or ends within a window, all of which then has the lower limit");
        }
    }
    return warnings;
}

}  // namespace headroom::config
