#include "agent/cli/simulator/simulate_estimates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/object.hpp>

#include "agent/cli/flag_readers.hpp"
#include "hal/files/cell_text.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

Result<sim::Estimator> parse_estimator(std::string_view text) {
    if (text == "nameplate" || text == "perfect") {
        return sim::Estimator{.perfect = text == "perfect"};
    }
    const auto* found = std::ranges::find(method_names, hal::key_of(text), hal::key_of);
    if (found == method_names.end()) {
        return failure(hal::shown(text) +
                       " is none of nameplate, least-squares, max, mean, best and perfect");
    }
    const auto method = static_cast<Method>(found - method_names.begin());
    return sim::Estimator{method, method == Method::best ? Budgeting::bound : Budgeting::expected};
}

Result<Budgeting> parse_admit_at(std::string_view text) {
    return either("expected", "bound")(text).map(
        [](bool expected) { return expected ? Budgeting::expected : Budgeting::bound; });
}

}  // namespace

void EstimateFlags::declare(Flags& flags) {
    flags.value(
        "--estimate", "METHOD", estimator_, parse_estimator,
        "Admit jobs at nameplate, by least-squares, max, mean or best, or at what they will "
        "really draw: perfect (nameplate, or the site's [prediction])");
    flags
        .value("--admit-at", "expected|bound", admit_at_, parse_admit_at,
               "Whether a prediction's margin is kept free (bound for best, else expected)")
        .needs("--estimate");
    flags.toggle("--unaided", unaided_,
                 "Learn only from meters and GPU readings, not from the trace's measured power");
    flags.toggle("--meter", meter_, "Put a meter on every limit that has none");
    flags.toggle("--no-shedding", no_shedding_, "Limits only hold jobs");
    flags.toggle("--forecast", forecast_, "Forecast throughout, and report the errors");
}

void EstimateFlags::apply(sim::Scenario& scenario, std::vector<std::string>& notes) const {
    if (estimator_) {
        sim::Estimator chosen = *estimator_;
        chosen.admit_at = admit_at_.value_or(chosen.admit_at);
        chosen.apply_to(scenario);
    }
    scenario.options.learns_unaided = unaided_;
    scenario.options.forecasts = forecast_;
    if (meter_ && sim::meter_every_limit(scenario.site)) {
        notes.emplace_back("Assumes meters that refresh once a second.");
    }
    if (no_shedding_) {
        sim::forbid_shedding(scenario.site);
    }
    const std::optional<PredictionSettings>& settings = scenario.site.prediction;
    if (!settings || settings->admit_at == Budgeting::nameplate) {
        return;
    }
    notes.push_back(fmt::format(
        "Jobs are predicted by {}, from no history at first. {}", name_of(settings->method),
        unaided_ ? "Only meters and GPU readings teach it."
                 : "Each job's measured power is known as it ends: see --unaided."));
    if (scenario.site.meters.empty()) {
        notes.emplace_back("No meter would show a prediction that is too low: see --meter.");
    }
}

sim::Grid forecasts_of(const sim::Summary& summary, const Site& site) {
    sim::Grid grid{{"Forecast", "Ahead", "Mean error", "Same as now", "RMS error", "Same as now",
                    "Band", "Within it"}};
    grid.reserve(summary.forecasts.size() + 1);
    for (const sim::ForecastScore& score : summary.forecasts) {
        grid.push_back({site.domains[score.domain].name, to_text(score.horizon),
                        to_text(score.error), to_text(score.error_of_now), to_text(score.rms_error),
                        to_text(score.rms_error_of_now), to_text(score.band),
                        sim::percent(score.coverage)});
    }
    return grid;
}

boost::json::array json_of_forecasts(const sim::Summary& summary, const Site& site) {
    boost::json::array scores;
    for (const sim::ForecastScore& score : summary.forecasts) {
        scores.push_back(
            boost::json::object{{"domain", site.domains[score.domain].name},
                                {"ahead_s", in_seconds(score.horizon)},
                                {"forecasts", score.forecasts},
                                {"mean_error_w", score.error.real()},
                                {"same_as_now_mean_error_w", score.error_of_now.real()},
                                {"rms_error_w", score.rms_error.real()},
                                {"same_as_now_rms_error_w", score.rms_error_of_now.real()},
                                {"band_w", score.band.real()},
                                {"band_coverage_percent", score.coverage * 100}});
    }
    return scores;
}

}  // namespace headroom::agent
