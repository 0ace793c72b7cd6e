#include "agent/cli/history/energy_report.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/json/array.hpp>
#include <cmath>
#include <map>

#include "agent/program/text_table.hpp"
#include "hal/files/cell_text.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

constexpr double mwh_in_kwh = 1e6;

constexpr auto job_energy_keys = std::to_array<std::string_view>(
    {"job", "user", "name", "ended", "nodes", "state", "kwh", "source"});
constexpr auto user_energy_keys = std::to_array<std::string_view>(
    {"user", "jobs", "kwh", "measured_kwh", "estimated_kwh", "jobs_unknown"});

/// In mWh. A double holds such sums exactly, up to 9 TWh.
struct EnergySum {
    std::int64_t jobs = 0;
    std::int64_t unknown = 0;
    double measured = 0;
    double estimated = 0;

    void add(const EnergyReport::Row& row) {
        ++jobs;
        unknown += row.known ? 0 : 1;
        (row.run.energy_measured ? measured : estimated) +=
            static_cast<double>(row.run.energy.milli);
    }
    [[nodiscard]] double kwh() const { return (measured + estimated) / mwh_in_kwh; }
};

EnergySum sum_of_all(const EnergyReport& report) {
    EnergySum sum;
    for (const EnergyReport::Row& row : report.rows) {
        sum.add(row);
    }
    return sum;
}

boost::json::array energy_by_job(const EnergyReport& report) {
    boost::json::array jobs;
    for (const auto& [run, known] : report.rows) {
        const std::string_view source = run.energy_measured ? "measured" : "estimated";
        const double kwh = static_cast<double>(run.energy.milli) / mwh_in_kwh;
        jobs.push_back(boost::json::object{
            {"job", run.job},
            {"user", run.traits.user},
            {"name", run.traits.name},
            {"ended", report.dated ? boost::json::value(utc_text(run.ended)) : nullptr},
            {"nodes", run.traits.nodes},
            {"state", run.failed ? "failed" : "done"},
            {"kwh", known ? boost::json::value(kwh) : nullptr},
            {"source", known ? source : "unknown"}});
    }
    return jobs;
}

/// Largest first.
boost::json::array energy_by_user(const EnergyReport& report) {
    std::map<std::string, EnergySum> sums;
    for (const EnergyReport::Row& row : report.rows) {
        sums[row.run.traits.user].add(row);
    }
    std::vector<std::pair<std::string, EnergySum>> ranked(sums.begin(), sums.end());
    std::ranges::stable_sort(ranked, std::greater{},
                             [](const auto& one) { return one.second.kwh(); });
    boost::json::array users;
    for (const auto& [user, sum] : ranked) {
        users.push_back(boost::json::object{{"user", user},
                                            {"jobs", sum.jobs},
                                            {"kwh", sum.kwh()},
                                            {"measured_kwh", sum.measured / mwh_in_kwh},
                                            {"estimated_kwh", sum.estimated / mwh_in_kwh},
                                            {"jobs_unknown", sum.unknown}});
    }
    return users;
}

std::string energy_cell(const boost::json::value& value, int decimals) {
    if (const boost::json::string* text = value.if_string()) {
        return printable(*text);
    }
    if (const double* number = value.if_double()) {
        return fmt::format("{:.{}f}", *number, decimals);
    }
    return value.is_null() ? "" : std::to_string(value.as_int64());
}

/// The headings, and then the cells of each row.
std::vector<std::vector<std::string>> energy_cells(const EnergyReport& report, EnergyBy by,
                                                   int decimals) {
    using Keys = std::span<const std::string_view>;
    const Keys keys = by == EnergyBy::job ? Keys(job_energy_keys) : Keys(user_energy_keys);
    const boost::json::array rows =
        by == EnergyBy::job ? energy_by_job(report) : energy_by_user(report);
    std::vector<std::vector<std::string>> lines;
    lines.reserve(rows.size() + 1);
    lines.emplace_back(keys.begin(), keys.end());
    for (const boost::json::value& row : rows) {
        std::vector<std::string>& cells = lines.emplace_back(keys.size());
        std::ranges::transform(keys, cells.begin(), [&](std::string_view key) {
            return energy_cell(row.at(key), decimals);
        });
    }
    return lines;
}

std::string energy_table(const EnergyReport& report, EnergyBy by) {
    std::vector<std::vector<std::string>> lines = energy_cells(report, by, 3);
    for (std::string& heading : lines.front()) {
        boost::to_upper(heading);
        std::ranges::replace(heading, '_', ' ');
    }
    TextTable table;
    for (const std::vector<std::string>& cells : lines) {
        table.add(cells);
    }
    return table.text();
}

}  // namespace

std::string utc_text(Time time) {
    using namespace std::chrono;
    const days day = floor<days>(time.time_since_epoch());
    const year_month_day date{sys_days{day}};
    return fmt::format("{:04}-{:02}-{:02}T{:%T}Z", int{date.year()}, unsigned{date.month()},
                       unsigned{date.day()}, floor<seconds>(time.time_since_epoch() - day));
}

boost::json::object EnergyReport::json() const {
    const EnergySum sum = sum_of_all(*this);
    boost::json::object reply{{"total_kwh", sum.kwh()},
                              {"measured_kwh", sum.measured / mwh_in_kwh},
                              {"estimated_kwh", sum.estimated / mwh_in_kwh},
                              {"above_idle", above_idle}};
    reply["users"] = energy_by_user(*this);
    reply["jobs"] = energy_by_job(*this);
    reply["notes"] = boost::json::array(notes.begin(), notes.end());
    return reply;
}

std::string EnergyReport::csv(EnergyBy by) const {
    std::string text;
    for (std::vector<std::string>& cells : energy_cells(*this, by, 6)) {
        std::ranges::transform(cells, cells.begin(), hal::csv_cell);
        text += fmt::format("{}\n", fmt::join(cells, ","));
    }
    return text;
}

std::string EnergyReport::tables(std::optional<EnergyBy> by) const {
    std::string text;
    for (const EnergyBy each : {EnergyBy::job, EnergyBy::user}) {
        if (!rows.empty() && by.value_or(each) == each) {
            text += energy_table(*this, each) + '\n';
        }
    }
    const EnergySum sum = sum_of_all(*this);
    text += fmt::format("{} used {:.3f} kWh{}: {:.3f} measured and {:.3f} estimated.\n",
                        counted(sum.jobs - sum.unknown, "finished job"), sum.kwh(),
                        above_idle ? " above idle" : "", sum.measured / mwh_in_kwh,
                        sum.estimated / mwh_in_kwh);
    if (sum.unknown > 0) {
        text +=
            fmt::format("The energy of {} is unknown. --site or --node-type gives an estimate.\n",
                        counted(sum.unknown, "job"));
    }
    for (const std::string& note : notes) {
        text += note + '\n';
    }
    return text;
}

}  // namespace headroom::agent
