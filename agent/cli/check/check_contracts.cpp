#include "agent/cli/check/check_contracts.hpp"

#include <fmt/core.h>

#include <boost/json/value.hpp>

#include "agent/program/text_table.hpp"
#include "policy/contracts/calendar.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {

std::string contracts_text(const Site& site, const Wiring& wiring) {
    TextTable table({"CONTRACT", "AT LEAST", "AT MOST", "MEAN OVER", "PERIODS", "GENERATORS"});
    bool any = false;
    for (const Row& row : wiring.rows) {
        if (const Contract* contract = contract_of(site, row)) {
            any = true;
            table.add({name_of(site, row), to_text(row.assured.value_or(row.limit)),
                       to_text(row.limit), contract->window ? to_text(*contract->window) : "-",
                       std::to_string(contract->periods.size()),
                       std::to_string(contract->generators.size())});
        }
    }
    return any ? fmt::format(
                     "\nContracts go by the clocks of {}. The tree has each at its most.\n\n{}",
                     site.zone.name.empty() ? "UTC" : site.zone.name, table.text())
               : "";
}

boost::json::array contracts_json(const Site& site, const Wiring& wiring) {
    boost::json::array contracts;
    for (const Row& row : wiring.rows) {
        if (const Contract* contract = contract_of(site, row)) {
            contracts.push_back(boost::json::object{
                {"name", name_of(site, row)},
                {"least_w", row.assured.value_or(row.limit).real()},
                {"most_w", row.limit.real()},
                {"window_s", contract->window ? boost::json::value(in_seconds(*contract->window))
                                              : boost::json::value()},
                {"periods", contract->periods.size()},
                {"generators", contract->generators.size()}});
        }
    }
    return contracts;
}

}  // namespace headroom::agent
