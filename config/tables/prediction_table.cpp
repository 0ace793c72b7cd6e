#include "config/tables/prediction_table.hpp"

#include <cmath>

namespace headroom::config {

Share coverage_of(double fraction) { return Share::of(std::llround(fraction * 10'000), 10'000); }

PredictionSettings read_prediction_settings(const Toml& table) {
    table.allow_keys({"method", "coverage", "shortest_run", "runs_per_user", "users", "admit_at",
                      "screen_above", "screen_allowance"});
    PredictionSettings settings;
    if (const std::optional<Toml> method = table.find("method")) {
        settings.method = method->choice<Method>(method_names);
    }
    if (const std::optional<Toml> coverage = table.find("coverage")) {
        settings.coverage = coverage_of(coverage->number(least_coverage, most_coverage));
    }
    table.read("shortest_run", settings.shortest_run, &Toml::duration_or_zero);
    if (const std::optional<Toml> runs = table.find("runs_per_user")) {
        settings.runs_per_user = runs->integer(1, 2000);
    }
    if (const std::optional<Toml> users = table.find("users")) {
        settings.users = users->integer(1, 10'000);
    }
    if (const std::optional<Toml> budgeting = table.find("admit_at")) {
        settings.admit_at = budgeting->choice<Budgeting>(budgeting_names);
    }
    if (const std::optional<Toml> nodes = table.find("screen_above")) {
        settings.screen_above = nodes->integer(1, 1'000'000);
    }
    if (const std::optional<Toml> allowance = table.find("screen_allowance")) {
        if (!settings.screen_above) {
            allowance->fail("needs screen_above, the most nodes that a job may use unscreened");
        }
        settings.screen_allowance = allowance->power();
    }
    return settings;
}

}  // namespace headroom::config
