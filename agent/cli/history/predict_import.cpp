#include "agent/cli/history/predict_import.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "agent/cli/history/history_source.hpp"
#include "agent/http/http.hpp"
#include "agent/program/json_text.hpp"
#include "hal/system/clock.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

struct ImportOptions {
    HistoryFlags source;
    ApiFlags controller;
};

/// It comes from the file's own figures, so it is the same in every export that has the job.
/// A file without dates may begin at zero like any other, so there more must agree.
std::string import_key_of(const sim::Trace& trace, const sim::TraceJob& job) {
    const Time submitted = job.submit + trace.first_date.value_or(Duration{});
    const std::string times =
        fmt::format("{}+{}", submitted.time_since_epoch().count(), job.length.count());
    return trace.first_date
               ? times
               : fmt::format("{}/{}/{}", times, job.nodes, job.power.value_or(Power{}).milli);
}

/// The last job of a file without dates is taken to have ended now.
Duration shift_to_calendar(const FileOfRuns& file) {
    if (file.trace.first_date) {
        return {};
    }
    Time last;
    for (const sim::TraceRun& job : file.runs) {
        last = std::max(last, job.run.ended);
    }
    return (hal::monotonic_now() - hal::unix_epoch()) - last.time_since_epoch();
}

/// Sends runs in requests that the controller's limit allows.
class RunUpload {
public:
    explicit RunUpload(const ApiTarget& api) : api_(api) {}

    void add(const StoredRun& run) {
        boost::json::object item = run_json(run);
        const std::size_t size = json_text(item).size() + 1;
        if (size_ + size > longest_upload_body * 9 / 10) {
            send();
        }
        size_ += size;
        batch_.push_back(std::move(item));
    }

    void send() {
        if (batch_.empty()) {
            return;
        }
        boost::json::object body;
        body["runs"] = std::exchange(batch_, {});
        const boost::json::object reply = call_api(api_, "POST", {"history", "runs"}, body);
        added_ += reply.at("added").as_int64();
        already_there_ += reply.at("already_there").as_int64();
        size_ = 0;
    }

    [[nodiscard]] std::int64_t added() const { return added_; }
    [[nodiscard]] std::int64_t already_there() const { return already_there_; }

private:
    const ApiTarget& api_;
    boost::json::array batch_;
    std::size_t size_ = 0;
    std::int64_t added_ = 0;
    std::int64_t already_there_ = 0;
};

int run_import(const ImportOptions& options) {
    const ApiTarget& api = options.controller.api;
    const HistoryTerms terms = options.source.controller_terms(api);
    const FileOfRuns file = options.source.read(terms);
    require_some_power(file, options.source.file);

    LeftOut skipped;
    LeftOut untaught;
    skipped.add(file.trace);
    RunUpload upload(api);
    const Duration shift = shift_to_calendar(file);
    for (std::size_t at = 0; at < file.runs.size(); ++at) {
        const sim::TraceRun& job = file.runs[at];
        if (job.unmeasured) {
            skipped.add(sim::unmeasured_names.at(index_of(*job.unmeasured)));
            continue;
        }
        if (const auto why = why_untaught(job.run, terms.settings.value_or(PredictionSettings{}))) {
            untaught.add(*why);
        }
        upload.add({shifted(job.run, shift), import_key_of(file.trace, file.trace.jobs[at])});
    }
    upload.send();
    skipped.add("already in the history", upload.already_there());
    const boost::json::object learnt = call_api(api, "POST", {"history", "learn"});

    std::vector<std::string> notes = file.notes();
    if (!terms.settings) {
        notes.emplace_back("The site file has no [prediction] table, so nothing is predicted yet.");
    }
    if (options.controller.json) {
        print_json(boost::json::object{{"jobs_imported", upload.added()},
                                       {"jobs_skipped", skipped.total()},
                                       {"skipped", skipped.json()},
                                       {"energy_only", untaught.json()},
                                       {"runs_learnt", learnt.at("runs")},
                                       {"notes", boost::json::array(notes.begin(), notes.end())}});
        return exit_done;
    }
    fmt::print("Imported {}. Predictions rest on {}.\n{}{}", counted(upload.added(), "job"),
               counted(learnt.at("runs").as_int64(), "run"), skipped.text("Skipped"),
               untaught.text("Counted only for their energy"));
    for (const std::string& note : notes) {
        fmt::print("{}\n", note);
    }
    return exit_done;
}

}  // namespace

void add_predict_import(Flags& predict) {
    const auto options = std::make_shared<ImportOptions>();
    Flags flags = predict.command("import", "Add a file of past jobs to the controller's history");
    flags
        .text("JOBS", options->source.file,
              "A job CSV with power_w, or sacct output with ConsumedEnergyRaw")
        .required();
    options->source.declare_reading(flags);
    options->controller.declare(flags);
    flags.action([options] { return run_import(*options); });
}

}  // namespace headroom::agent
