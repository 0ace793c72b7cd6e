#include "agent/cli/meters/calibrate_command.hpp"

#include <fmt/core.h>

#include <cmath>
#include <memory>

#include "agent/program/json_text.hpp"
#include "agent/program/text_table.hpp"
#include "hal/meters/thermal_fit.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

/// Below this many rows, the error is itself uncertain by more than an eighth.
constexpr std::size_t rows_for_a_firm_error = 30;

struct CalibrateFlags {
    std::string log;
    hal::ThermalColumns columns;
    bool json = false;
};

std::string fitted_watts(double watts) { return to_text(Power{std::llround(watts * 1000)}); }

/// An exact fit's error is rounding, which must not add a watt.
double margin_of(const hal::ThermalFit& fit) {
    return std::abs(std::ceil(fit.standard_error - 1e-6));
}

std::string thermal_site_lines(const hal::ThermalFit& fit) {
    return fmt::format(
        "watts_per_cpu_kelvin = {:.4f}\nwatts_per_air_kelvin = {:.4f}\nwatts_at_no_rise = {:.4f}\n"
        "margin = \"{:.0f} W\"\n",
        fit.model.a, fit.model.b, fit.model.c, margin_of(fit));
}

std::vector<std::string> doubts_about(const hal::ThermalFit& fit, const hal::ThermalLog& log) {
    std::vector<std::string> doubts;
    if (log.rows.size() < rows_for_a_firm_error) {
        doubts.push_back(
            fmt::format("with only {} rows, the error is itself uncertain", log.rows.size()));
    }
    if (fit.model.a < 0 || fit.model.b < 0) {
        doubts.push_back(fmt::format(
            "{} is negative, so jobs unlike those logged may be underestimated; log more kinds",
            fit.model.a < 0 ? "a" : "b"));
    }
    return doubts;
}

void print_fit_as_text(const hal::ThermalFit& fit, const hal::ThermalLog& log) {
    fmt::print("P = a x dT_cpu + b x dT_air + c, from {}{} between {} and {}\n\n",
               counted(std::ssize(log.rows), "row"),
               log.rows_skipped > 0 ? fmt::format(" ({} more incomplete)", log.rows_skipped) : "",
               fitted_watts(fit.least_power), fitted_watts(fit.most_power));
    TextTable table;
    table.add({"a", fmt::format("{:.2f} W/K", fit.model.a)});
    table.add({"b", fmt::format("{:.2f} W/K", fit.model.b)});
    table.add({"c", fmt::format("{:.2f} W", fit.model.c)});
    table.add({"Standard error", fitted_watts(fit.standard_error)});
    table.add({"Worst underestimate", fitted_watts(fit.worst_shortfall)});
    table.add({"Variance explained", fmt::format("{:.1f}%", fit.explained * 100)});
    fmt::print("{}\nFor the [domain.meter] that reads these temperatures:\n\n{}", table.text(),
               thermal_site_lines(fit));
    for (const std::string& doubt : doubts_about(fit, log)) {
        fmt::print("\nwarning: {}\n", doubt);
    }
}

int run_calibrate(const CalibrateFlags& flags) {
    const hal::ThermalLog log = hal::read_thermal_log(flags.log, flags.columns);
    const Result<hal::ThermalFit> fit = hal::fit_thermal_model(log.rows);
    if (!fit) {
        throw InputError(fmt::format("{}: {}", printable(flags.log), fit.error()));
    }
    if (!flags.json) {
        print_fit_as_text(*fit, log);
        return exit_done;
    }
    const std::vector<std::string> doubts = doubts_about(*fit, log);
    print_json(boost::json::object{{"a", fit->model.a},
                                   {"b", fit->model.b},
                                   {"c", fit->model.c},
                                   {"standard_error_w", fit->standard_error},
                                   {"rmse_w", fit->rmse},
                                   {"worst_underestimate_w", fit->worst_shortfall},
                                   {"r_squared", fit->explained},
                                   {"margin_w", margin_of(*fit)},
                                   {"rows", log.rows.size()},
                                   {"rows_skipped", log.rows_skipped},
                                   {"site_lines", thermal_site_lines(*fit)},
                                   {"warnings", boost::json::array(doubts.begin(), doubts.end())}});
    return exit_done;
}

}  // namespace

void add_calibrate_command(Flags& program) {
    const auto flags = std::make_shared<CalibrateFlags>();
    hal::ThermalColumns& columns = flags->columns;
    Flags command =
        program.command("calibrate", "Fit power to temperatures, for a domain with no power meter");
    command.text("LOG", flags->log, "A table with dt_cpu, dt_air and power_w").required();
    command.text("--power", columns.power, "The column of measured power");
    command.text("--cpu-rise", columns.cpu_rise, "The column of the CPUs' rise over their coolant");
    command.text("--air-rise", columns.air_rise,
                 "The column of the exhaust's rise over the intake");
    command.text("--cpu", columns.cpu, "Or the CPUs' temperature").excludes("--cpu-rise");
    command.text("--coolant", columns.coolant, "With it, their coolant's").excludes("--cpu-rise");
    command.text("--exhaust", columns.exhaust, "Or the exhaust's temperature")
        .excludes("--air-rise");
    command.text("--intake", columns.intake, "With it, the intake's");
    command.toggle("--json", flags->json, "Print one JSON object");
    command.action([flags] { return run_calibrate(*flags); });
}

}  // namespace headroom::agent
