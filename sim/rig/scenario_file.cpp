#include "sim/rig/scenario_file.hpp"

#include <fmt/core.h>

#include <limits>

#include "config/names.hpp"
#include "config/tables/limit_tables.hpp"
#include "policy/controller.hpp"
#include "policy/quantity_text.hpp"
#include "sim/rig/scenario_parts.hpp"

namespace headroom::rig {
namespace {

using config::Toml;

constexpr Duration max_scenario_span = std::chrono::hours{24};
constexpr Duration max_time_constant = std::chrono::hours{1};
constexpr std::size_t max_tables_of_a_kind = 1000;

std::vector<Toml> script_tables(const Toml& file, std::string_view key) {
    std::vector<Toml> tables = file.all(key);
    if (tables.size() > max_tables_of_a_kind) {
        tables.back().fail(fmt::format("a scenario may have at most {}", max_tables_of_a_kind));
    }
    return tables;
}

std::vector<hal::PowerSample> read_load_steps(const Toml& table) {
    const std::optional<Toml> series = table.find("series");
    if (series.has_value() == table.find("power").has_value()) {
        table.fail(R"(needs either power = "5 kW" or series = "FILE")");
    }
    if (!series) {
        return {{.power = table.at("power").power()}};
    }
    hal::SeriesOptions options;
    for (const Toml& column : table.all("column")) {
        options.columns.push_back(column.text());
    }
    if (const std::optional<Toml> order = table.find("date_order")) {
        options.date_order = order->parsed(hal::parse_date_order);
    }
    return series_from_zero(hal::read_power_series(series->path(), options));
}

ScriptedLoad read_load(const Toml& table, const Site& site, const SiteNames& names) {
    table.allow_keys({"domain", "at", "until", "power", "phase", "series", "column", "date_order"});
    ScriptedLoad load{.period = read_period(table, "at", "until"),
                      .domain = names.domains.resolve(table.at("domain")),
                      .steps = read_load_steps(table)};
    if (const std::optional<Toml> phase = table.find("phase")) {
        load.phase = phase->integer<std::size_t>(1, Supply(site.domains[load.domain]).phases) - 1;
    }
    return load;
}

/// `controller` is asked now, so that a rehearsal does not stop halfway on a limit that it refuses.
ScriptedLimit read_limit(const Toml& table, const SiteNames& names, const Controller& controller) {
    table.allow_keys({"domain", "at", "until", "limit"});
    const Period period = read_period(table, "at", "until");
    const auto [power, current] = read_power_or_current(table.at("limit"));
    const SetLimit change{names.domains.resolve(table.at("domain")), power, current, period.until};
    if (const Result<void> allowed = controller.vet(change); !allowed) {
        table.at("limit").fail(allowed.error());
    }
    return {period.from, change};
}

ScriptedOutage read_outage(const Toml& table, const SiteNames& names) {
    static constexpr auto fates = std::to_array<std::string_view>({"zero", "silent"});
    table.allow_keys({"domain", "at", "until", "meters"});
    const std::optional<Toml> meters = table.find("meters");
    return {read_period(table, "at", "until"), names.domains.resolve(table.at("domain")),
            meters && meters->choice<bool>(fates)};
}

ScriptedFault read_fault(const Toml& table, const SiteNames& names) {
    table.allow_keys({"meter", "at", "until", "kind", "delay", "code"});
    Fault fault{.kind = table.at("kind").choice<FaultKind>(fault_names)};
    const auto detail = [&](std::string_view key, FaultKind of) {
        std::optional<Toml> value = table.find(key);
        if (value && fault.kind != of) {
            value->fail(fmt::format(R"(goes only with kind = "{}")", name_of(of)));
        }
        return value;
    };
    if (const std::optional<Toml> delay = detail("delay", FaultKind::late)) {
        fault.delay = read_scenario_span(*delay);
    }
    if (const std::optional<Toml> code = detail("code", FaultKind::exception)) {
        fault.code = code->integer<std::uint8_t>(1, gateway_target_silent);
    }
    return {read_period(table, "at", "until"), names.meters.resolve(table.at("meter")), fault};
}

ScriptedGpuFault read_gpu_fault(const Toml& table, const Site& site, const SiteNames& names) {
    table.allow_keys({"node", "gpu", "at", "until", "kind"});
    const NodeId node = names.nodes.resolve(table.at("node"));
    const int gpus = site.type_of(node).gpus;
    if (gpus == 0) {
        table.at("node").fail("has no GPUs");
    }
    return {read_period(table, "at", "until"), node,
            table.at("kind").choice<GpuFaultKind>(gpu_fault_names),
            static_cast<std::size_t>(integer_or(table, "gpu", 0, 0, gpus - 1))};
}

BreakerRating read_breaker(const Toml& table, const SiteNames& names) {
    table.allow_keys({"domain", "rating", "time_constant"});
    BreakerRating rating{names.domains.resolve(table.at("domain")), table.at("rating").current()};
    table.read("time_constant", rating.time_constant, &Toml::duration);
    if (rating.time_constant > max_time_constant) {
        table.at("time_constant")
            .fail(fmt::format("may be at most {}", to_text(max_time_constant)));
    }
    return rating;
}

void read_scenario_settings(const Toml& file, Scenario& scenario) {
    file.read("description", scenario.description, &Toml::text);
    file.read("throttle", scenario.throttle, &Toml::flag);
    if (const std::optional<Toml> length = file.find("length")) {
        scenario.length = read_scenario_span(*length);
    }
    scenario.seed =
        static_cast<std::uint64_t>(integer_or(file, "seed", 1, 0, std::numeric_limits<int>::max()));
    if (const std::optional<Toml> noise = file.find("noise")) {
        scenario.noise = noise->number(0, 0.5);
    }
    if (const std::optional<Toml> model = file.find("sunspec_model")) {
        scenario.sunspec_model = model->integer(1, 0xFFFE);
    }
}

}  // namespace

std::vector<hal::PowerSample> series_from_zero(hal::PowerSeries series) {
    const Duration start = series.samples.front().at;
    for (hal::PowerSample& sample : series.samples) {
        sample.at -= start;
    }
    return std::move(series.samples);
}

int integer_or(const Toml& table, std::string_view key, int otherwise, int least, int most) {
    const std::optional<Toml> value = table.find(key);
    return value ? value->integer(least, most) : otherwise;
}

Duration read_scenario_span(const Toml& value) {
    const Duration span = value.duration_or_zero();
    if (span > max_scenario_span) {
        value.fail(fmt::format("may be at most {}", to_text(max_scenario_span)));
    }
    return span;
}

Period read_period(const Toml& table, std::string_view from_key, std::string_view until_key) {
    Period period;
    if (const std::optional<Toml> from = table.find(from_key)) {
        period.from = Time{read_scenario_span(*from)};
    }
    if (const std::optional<Toml> until = table.find(until_key)) {
        period.until = Time{read_scenario_span(*until)};
        if (period.until - period.from < rehearsal_tick) {
            until->fail(fmt::format(R"(must be at least {} after "{}"; both count from the start)",
                                    to_text(rehearsal_tick), from_key));
        }
    }
    return period;
}

PowerOrCurrent read_power_or_current(const Toml& value) {
    if (config::is_a_current(value)) {
        return {.current = value.current()};
    }
    return {.power = value.power()};
}

Scenario read_scenario(const Toml& file, const Site& site) {
    file.allow_keys({"description", "length", "seed", "noise", "sunspec_model", "throttle",
                     "breaker", "job", "load", "limit", "outage", "fault", "gpu_fault", "expect"});
    const SiteNames names(site);
    Scenario scenario;
    read_scenario_settings(file, scenario);
    for (const Toml& table : script_tables(file, "breaker")) {
        scenario.breakers.push_back(read_breaker(table, names));
    }
    config::NameIndex<std::size_t> job_names("job");
    for (const Toml& table : script_tables(file, "job")) {
        read_jobs(table, site, names, job_names, scenario.jobs);
    }
    for (const Toml& table : script_tables(file, "load")) {
        scenario.loads.push_back(read_load(table, site, names));
    }
    const Controller controller(site, Time{});
    for (const Toml& table : script_tables(file, "limit")) {
        scenario.limits.push_back(read_limit(table, names, controller));
    }
    for (const Toml& table : script_tables(file, "outage")) {
        scenario.outages.push_back(read_outage(table, names));
    }
    for (const Toml& table : script_tables(file, "fault")) {
        scenario.faults.push_back(read_fault(table, names));
    }
    for (const Toml& table : script_tables(file, "gpu_fault")) {
        if (!scenario.throttle) {
            table.fail("needs hosts that read their GPUs: put throttle = true at the top");
        }
        scenario.gpu_faults.push_back(read_gpu_fault(table, site, names));
    }
    for (const Toml& table : script_tables(file, "expect")) {
        scenario.expectations.push_back(read_expectation(table, site, names, scenario.jobs));
    }
    return scenario;
}

}  // namespace headroom::rig
