#include "agent/shadow/report/report.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <boost/json/value.hpp>
#include <cmath>
#include <functional>

#include "agent/program/json_list.hpp"

namespace headroom::agent::shadow {
namespace {

using boost::json::array;
using boost::json::object;
using boost::json::value;

value only_if(bool known, value figure) { return known ? std::move(figure) : value(); }
value text_or_null(const std::string& text) { return only_if(!text.empty(), text.c_str()); }
double tenths(double figure) { return (std::round(figure * 10) / 10) + 0.0; }
double seconds_of(Duration span) { return tenths(in_seconds(span)); }

std::string date_of(std::int64_t unix_s) {
    return fmt::format(
        "{:%FT%T}Z",
        fmt::gmtime(std::chrono::system_clock::time_point(std::chrono::seconds{unix_s})));
}

/// A phase's figures are in amps, and a total's in watts.
object limit_view(const DomainRecord& domain, const LimitRecord& row) {
    const bool in_amps = row.phase && domain.voltage > Voltage{};
    const bool measured = row.measured > Duration{};
    object view{{"name", row.name},
                {"phase", only_if(row.phase.has_value(), row.phase.value_or(0) + 1)}};
    const auto load = [&](const std::string& stem, bool known, double watts) {
        view[stem + (in_amps ? "_a" : "_w")] =
            only_if(known, tenths(in_amps ? watts / domain.voltage->real() : watts));
    };
    const auto mean = [&](std::int64_t joules) {
        return measured ? static_cast<double>(joules) / in_seconds(row.measured) : 0;
    };
    load("limit", row.limit.has_value(), row.limit.value_or(Power{}).real());
    load("rating", row.rating.has_value(), row.rating.value_or(Power{}).real());
    load("peak", measured, row.peak.real());
    load("mean", measured, mean(row.measured_joules));
    load("mean_estimate", measured, mean(row.estimated_joules));
    load("bias", measured, mean(row.estimated_joules) - mean(row.measured_joules));
    load("worst_underestimate", measured, row.worst_under.real());
    view["peak_at"] = only_if(row.peak_unix_s > 0, date_of(row.peak_unix_s).c_str());
    view["measured_s"] = seconds_of(row.measured);
    view["over_s"] = only_if(measured, seconds_of(row.over));
    view["longest_over_s"] = only_if(measured, seconds_of(row.longest_over));
    view["far_underestimated_s"] = only_if(measured, seconds_of(row.far_under));
    return view;
}

object meter_view(const MeterRecord& meter) {
    const bool watched = meter.watched > Duration{};
    const double part = watched ? in_seconds(meter.trusted) / in_seconds(meter.watched) : 0;
    return {{"name", meter.name},
            {"usable_percent", only_if(watched, std::floor(part * 10'000) / 100)},
            {"longest_gap_s", seconds_of(meter.longest_gap)}};
}

double time_of(const Subtotal& sum) { return tenths(static_cast<double>(sum.milliseconds) / 1000); }

array subtotals_view(std::vector<Subtotal> sums) {
    std::ranges::stable_sort(sums, std::greater{}, [](const Subtotal& sum) {
        return std::pair{sum.milliseconds, sum.jobs};
    });
    return list_of(sums, [](const Subtotal& sum) {
        return object{{"name", sum.name}, {"jobs", sum.jobs}, {"time_s", time_of(sum)}};
    });
}

object setbacks_view(const DomainRecord& domain) {
    object view;
    for (std::size_t kind = 0; kind < setback_names.size(); ++kind) {
        const auto found =
            std::ranges::find(domain.setbacks, static_cast<Setback>(kind), &Setbacks::kind);
        const Setbacks sums = found != domain.setbacks.end() ? *found : Setbacks{};
        const object longest{{"job", sums.longest.job},
                             {"user", text_or_null(sums.longest.user)},
                             {"time_s", seconds_of(sums.longest.lasted)},
                             {"why", sums.longest.why}};
        view[setback_names.at(kind)] =
            object{{"jobs", sums.all.jobs},
                   {"time_s", time_of(sums.all)},
                   {"users", subtotals_view(sums.users)},
                   {"causes", subtotals_view(sums.causes)},
                   {"longest", only_if(!sums.longest.job.empty(), longest)}};
    }
    return view;
}

object domain_view(const Dossier& dossier, DomainId id, Duration spell) {
    const DomainRecord& domain = dossier.evidence.domains[index_of(id)];
    const Verdict verdict = verdict_on(dossier, id, spell);
    const std::optional<Slope>& gain = dossier.wiring.gains[index_of(id)];
    const auto reason_view = [](const Reason& reason) {
        return object{{"gravity", gravity_names.at(index_of(reason.gravity))},
                      {"kind", reason.kind},
                      {"text", reason.text}};
    };
    const auto row_view = [&](const LimitRecord& row) { return limit_view(domain, row); };
    return {
        {"name", domain.name},
        {"enforced", domain.enforced},
        {"harshest", name_of(domain.harshest)},
        {"verdict", readiness_names.at(index_of(verdict.readiness))},
        {"reasons", list_of(verdict.reasons, reason_view)},
        {"next_step", verdict.next_step},
        {"since", date_of(domain.since_unix_s)},
        {"watched_s", seconds_of(domain.watched)},
        {"in_shadow_s", seconds_of(domain.in_shadow)},
        {"busy_s", seconds_of(domain.busy)},
        {"would_have_been", setbacks_view(domain)},
        {"limits", list_of(domain.limits, row_view)},
        {"meters", list_of(domain.meters, meter_view)},
        {"gain_percent", only_if(gain.has_value(), tenths(gain.value_or(Slope{}).share * 100))}};
}

/// As a site file's `supplies` are written. Null stands for a circuit beneath no meter.
array plugs_view(const Dossier& dossier, const Plugs& plugs) {
    static constexpr auto lines = std::to_array<std::string_view>(
        {"", ":L1", ":L2", ":L1-L2", ":L3", ":L3-L1", ":L2-L3", ""});
    return list_of(plugs, [&](const PowerSupply& plug) {
        return plug.feed == dossier.circuits.nowhere()
                   ? value()
                   : value(dossier.evidence.domains[index_of(plug.feed)].name +
                           std::string(lines.at(plug.lines)));
    });
}

std::string place_in_words(const Dossier& dossier, const Plugs& plugs, bool is_guess) {
    const array written = plugs_view(dossier, plugs);
    std::vector<std::string> places;
    for (std::size_t at = 0; at < plugs.size(); ++at) {
        if (written[at].is_null()) {
            places.emplace_back("a circuit on which no meter shows it");
        } else {
            const bool vague = is_guess && dossier.circuits.has_meters_beneath(plugs[at].feed);
            places.push_back(std::string(written[at].get_string()) +
                             (vague ? " (but no meter beneath that shows it)" : ""));
        }
    }
    places.erase(std::unique(places.begin(), places.end()), places.end());
    return fmt::format("{}", fmt::join(places, ", "));
}

std::vector<std::string> names_of(const Dossier& dossier, const std::vector<std::size_t>& nodes) {
    std::vector<std::string> names(nodes.size());
    std::ranges::transform(nodes, names.begin(),
                           [&](std::size_t node) { return dossier.evidence.nodes[node].name; });
    return names;
}

std::string accusation(const Dossier& dossier, const NodeCheck& check) {
    const std::string declared = place_in_words(dossier, check.declared, false);
    if (check.seems) {
        return fmt::format("The site file has it on {}, but it seems to be on {}.", declared,
                           place_in_words(dossier, *check.seems, true));
    }
    return fmt::format("The site file has it on {}, but the meters there do not show it. {}",
                       declared,
                       check.moves_with.empty()
                           ? "No other place accounts for what they show."
                           : fmt::format("Its load moves with that of {}, which hides where it is.",
                                         some_of(names_of(dossier, check.moves_with))));
}

std::string finding_in_words(const Dossier& dossier, const NodeCheck& check) {
    switch (check.finding) {
        case Finding::agrees:
            return "The meters show it where the site file has it.";
        case Finding::elsewhere:
            return accusation(dossier, check);
        case Finding::moves_with_others:
            return "Its load moves with other nodes', as in one job, so they cannot be told apart.";
        case Finding::too_few_changes:
            return fmt::format("Its GPUs have not yet made {} changes of {} W or more.",
                               least_changes, least_telling_move);
        case Finding::no_gpu_readings:
            return "Its agent has never said what its GPUs draw.";
        case Finding::no_meter:
            return "No meter above it is quick enough to follow it, or there is none.";
        default:
            return "Its meters neither confirm nor rule out its place: they are noisy or were "
                   "unknown.";
    }
}

object node_view(const Dossier& dossier, std::size_t node) {
    constexpr std::size_t most_companions_listed = 16;
    const NodeCheck& check = dossier.wiring.nodes[node];
    std::vector<std::string> companions = names_of(dossier, check.moves_with);
    companions.resize(std::min(companions.size(), most_companions_listed));
    const auto showing_view = [&](const Showing& showing) {
        return object{{"name", dossier.evidence.channels[showing.channel]},
                      {"expected_percent", tenths(showing.expected * 100)},
                      {"seen_percent", tenths(showing.seen.share * 100)},
                      {"error_percent", tenths(showing.seen.error * 100)}};
    };
    return {{"name", dossier.evidence.nodes[node].name},
            {"finding", finding_names.at(index_of(check.finding))},
            {"text", finding_in_words(dossier, check)},
            {"changes", check.changes},
            {"declared", plugs_view(dossier, check.declared)},
            {"seems", check.seems ? value(plugs_view(dossier, *check.seems)) : value()},
            {"moves_with", list_of(companions, std::identity{})},
            {"shown_on", list_of(check.showings, showing_view)}};
}

}  // namespace

object report_of(const Dossier& dossier, std::optional<DomainId> only, Duration spell) {
    array domains;
    for (const DomainId domain : IdRange<DomainId>{dossier.evidence.domains.size()}) {
        if (only.value_or(domain) == domain) {
            domains.emplace_back(domain_view(dossier, domain, spell));
        }
    }
    array nodes;
    for (std::size_t node = 0; node < dossier.wiring.nodes.size(); ++node) {
        if (!only || dossier.concerns(node, *only)) {
            nodes.emplace_back(node_view(dossier, node));
        }
    }
    return {{"mode", dossier.evidence.mode},
            {"until", date_of(dossier.evidence.until_unix_s)},
            {"spell_s", seconds_of(spell)},
            {"domains", std::move(domains)},
            {"nodes", std::move(nodes)}};
}

}  // namespace headroom::agent::shadow
