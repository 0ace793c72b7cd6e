#pragma once

#include "agent/cli/api_client.hpp"
#include "agent/history/stored_run.hpp"
#include "sim/history/trace_runs.hpp"
#include "sim/traces/trace_file.hpp"

// Where `predict`, `screen` and `energy` get past jobs: a file, or the controller.

namespace headroom::agent {

/// Counts of what was left out, each with its reason, in the order first met.
class LeftOut {
public:
    void add(std::string_view reason, std::int64_t count = 1);
    /// The rows that a trace's reader skipped.
    void add(const sim::Trace& trace);

    [[nodiscard]] std::int64_t total() const;
    [[nodiscard]] boost::json::object json() const;
    /// A heading with the total and a line for each reason, or nothing.
    [[nodiscard]] std::string text(std::string_view heading) const;

private:
    std::vector<std::pair<std::string, std::int64_t>> counts_;
};

/// Why a run teaches nothing, if it does not.
std::optional<std::string> why_untaught(const FinishedRun& run, const PredictionSettings& settings);

struct FileOfRuns {
    sim::Trace trace;
    std::vector<sim::TraceRun> runs;
    /// Whether some powers are of whole nodes, for want of a node type.
    bool includes_idle = false;

    /// The trace's notes, and what else a reader of its figures should know.
    [[nodiscard]] std::vector<std::string> notes() const;
};

/// Throws `InputError` if no job has a power.
void require_some_power(const FileOfRuns& file, const std::string& name);

struct HistoryFlags {
    std::string file;
    std::string site;
    std::string node_type;
    sim::TraceOptions reading;

    /// How to read the file, which the caller declares.
    void declare_reading(Flags& flags);
    void declare_site(Flags& flags);

    /// Those of `--site`, if it is given, narrowed to `--node-type`.
    [[nodiscard]] HistoryTerms local_terms() const;
    [[nodiscard]] HistoryTerms controller_terms(const ApiTarget& api) const;
    [[nodiscard]] FileOfRuns read(const HistoryTerms& terms) const;
};

struct ControllerRuns {
    /// In the order in which they ended, with times from 1970.
    std::vector<FinishedRun> runs;
    /// Set if older runs have been dropped.
    std::optional<Time> complete_after;
};

ControllerRuns fetch_runs(const ApiTarget& api);

}  // namespace headroom::agent
