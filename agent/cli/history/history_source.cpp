#include "agent/cli/history/history_source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/node_types.hpp"
#include "config/site_file.hpp"
#include "policy/learning/predictor.hpp"
#include "policy/quantity_text.hpp"
#include "sim/traces/fields.hpp"

namespace headroom::agent {
namespace {

HistoryTerms narrowed(HistoryTerms terms, const std::string& node_type) {
    if (node_type.empty()) {
        return terms;
    }
    const auto own = std::ranges::find(terms.node_types, node_type, &NodeType::name);
    const Result<NodeType> type =
        own == terms.node_types.end() ? config::shipped_node_type(node_type) : *own;
    if (!type) {
        throw InputError("--node-type: " + type.error());
    }
    terms.node_types = {*type};
    return terms;
}

}  // namespace

void LeftOut::add(std::string_view reason, std::int64_t count) {
    const auto known =
        std::ranges::find_if(counts_, [&](const auto& one) { return one.first == reason; });
    if (known != counts_.end()) {
        known->second += count;
    } else if (count > 0) {
        counts_.emplace_back(reason, count);
    }
}

void LeftOut::add(const sim::Trace& trace) {
    for (std::size_t reason = 0; reason < trace.skipped.size(); ++reason) {
        add(sim::skip_names.at(reason), trace.skipped.at(reason));
    }
}

std::int64_t LeftOut::total() const {
    std::int64_t total = 0;
    for (const auto& [reason, count] : counts_) {
        total += count;
    }
    return total;
}

boost::json::object LeftOut::json() const {
    boost::json::object object;
    for (const auto& [reason, count] : counts_) {
        object[reason] = count;
    }
    return object;
}

std::string LeftOut::text(std::string_view heading) const {
    std::string text =
        counts_.empty() ? "" : fmt::format("{}: {}\n", heading, counted(total(), "job"));
    for (const auto& [reason, count] : counts_) {
        text += fmt::format("{:>8}  {}\n", count, reason);
    }
    return text;
}

std::optional<std::string> why_untaught(const FinishedRun& run,
                                        const PredictionSettings& settings) {
    if (teaches(run, settings)) {
        return std::nullopt;
    }
    if (run.failed) {
        return "failed";
    }
    return run.measured == Duration{} ? "not measured"
                                      : "shorter than " + to_text(settings.shortest_run);
}

std::vector<std::string> FileOfRuns::notes() const {
    std::vector<std::string> all = trace.notes;
    const auto has_user = [](const sim::TraceRun& job) { return !job.run.traits.user.empty(); };
    if (std::ranges::none_of(runs, has_user)) {
        all.emplace_back("The file names no user, so all its jobs count as one nameless user's.");
    }
    if (includes_idle) {
        all.emplace_back(
            "These figures are of whole nodes, idle power included. --site or --node-type takes "
            "that off.");
    }
    return all;
}

void require_some_power(const FileOfRuns& file, const std::string& name) {
    if (std::ranges::none_of(file.trace.jobs,
                             [](const sim::TraceJob& job) { return job.power.has_value(); })) {
        throw InputError(name +
                         ": no finished job has a power. A job CSV needs the column power_w, and "
                         "sacct needs ConsumedEnergyRaw, with energy accounting switched on");
    }
}

void HistoryFlags::declare_reading(Flags& flags) {
    flags.text("--node-type", node_type, "The type of node that the jobs ran on");
    flags.value("--columns", "LIST", reading.columns, sim::parse_column_names,
                "All the columns of a file without a header, or pairs like power_w=mean_watts");
    flags.value("--dates", "dmy|mdy", reading.date_order, hal::parse_date_order,
                "How to read 01/02/2024");
}

void HistoryFlags::declare_site(Flags& flags) {
    flags.text("--site", site, "A site file, for its node types and its [prediction] table");
}

HistoryTerms HistoryFlags::local_terms() const {
    return narrowed(site.empty() ? HistoryTerms{} : terms_of_history(config::load_site(site).site),
                    node_type);
}

HistoryTerms HistoryFlags::controller_terms(const ApiTarget& api) const {
    if (!site.empty()) {
        throw InputError("--site is for a file of jobs; the controller has its own");
    }
    return narrowed(terms_from_json(call_api(api, "GET", {"history"})), node_type);
}

FileOfRuns HistoryFlags::read(const HistoryTerms& terms) const {
    FileOfRuns result{.trace = sim::read_trace(file, reading)};
    result.runs = sim::runs_of(result.trace, terms.node_types, !node_type.empty());
    result.includes_idle =
        terms.node_types.empty() &&
        std::ranges::any_of(result.trace.jobs, &sim::TraceJob::power_includes_idle);
    return result;
}

ControllerRuns fetch_runs(const ApiTarget& api) {
    ControllerRuns result;
    for (boost::json::value next = 0; !next.is_null();) {
        const boost::json::object page =
            call_api(api, "GET", {"history", "runs", std::to_string(next.as_int64())});
        for (const boost::json::value& item : page.at("runs").as_array()) {
            Result<StoredRun> stored = run_from_json(item);
            if (!stored) {
                throw std::runtime_error("in the controller's history, " + stored.error());
            }
            result.runs.push_back(std::move(stored->run));
        }
        if (const boost::json::value& after = page.at("complete_after_unix_s"); !after.is_null()) {
            result.complete_after = Time{sim::from_seconds(after.to_number<double>())};
        }
        next = page.at("next");
    }
    std::ranges::stable_sort(result.runs, {}, &FinishedRun::ended);
    return result;
}

}  // namespace headroom::agent
