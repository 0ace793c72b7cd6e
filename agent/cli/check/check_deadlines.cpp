#include "agent/cli/check/check_deadlines.hpp"

#include <boost/json/value.hpp>

#include "agent/program/text_table.hpp"
#include "config/warnings/exposure.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

Duration deadline_at(const Row& row, int percent) {
    return response_deadline(row, row.rating * percent / 100);
}

boost::json::value seconds_or_null(std::optional<Duration> span) {
    return span ? boost::json::value(in_seconds(*span)) : boost::json::value();
}

}  // namespace

std::string deadlines_text(const Site& site, const Wiring& wiring) {
    const std::vector<config::Exposure> exposures = config::exposures_of(site, wiring);
    TextTable table({"LIMIT", "RATING", "AT 1.2x", "AT 1.5x", "AT 2x", "WORST LOAD", "MAY LAST",
                     "ANSWERED IN"});
    for (const config::Exposure& exposure : exposures) {
        const Row& row = wiring.rows[exposure.row];
        const std::string answer = exposure.reaction ? to_text(*exposure.reaction) : "no meter";
        table.add({config::limit_name(site, row), to_text(site, row, row.rating),
                   to_text(deadline_at(row, 120)), to_text(deadline_at(row, 150)),
                   to_text(deadline_at(row, 200)),
                   to_text(site, row, exposure.worst_load) +
                       (exposure.from_feed_loss ? ", feed lost" : ""),
                   exposure.deadline ? to_text(*exposure.deadline) : "-",
                   row.harshest == Harshest::hold ? "holds only" : answer});
    }
    return exposures.empty() ? "" : "\nHow long an overload may last:\n\n" + table.text();
}

boost::json::array deadlines_json(const Site& site, const Wiring& wiring) {
    boost::json::array limits;
    for (const config::Exposure& exposure : config::exposures_of(site, wiring)) {
        const Row& row = wiring.rows[exposure.row];
        const Domain& domain = site.domains[*row.domain];
        boost::json::object limit{{"domain", domain.name}, {"also", nullptr}};
        if (row.further) {
            limit["also"] = domain.further_limits[*row.further].name;
        }
        for (const auto& [key, load] :
             {std::pair{"rating", row.rating}, {"worst", exposure.worst_load}}) {
            limit[std::string(key) + (row.phase ? "_a" : "_w")] =
                row.phase ? (load / *domain.voltage).real() : load.real();
        }
        limit["feed_lost"] = exposure.from_feed_loss;
        limit["response_s"] = in_seconds(row.response);
        limit["deadline_s"] = seconds_or_null(exposure.deadline);
        limit["answered_in_s"] = seconds_or_null(exposure.reaction);
        limits.emplace_back(std::move(limit));
    }
    return limits;
}

}  // namespace headroom::agent
