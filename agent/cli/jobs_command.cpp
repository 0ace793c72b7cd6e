#include "agent/cli/jobs_command.hpp"

#include <memory>

#include "agent/cli/api_client.hpp"
#include "agent/program/text_table.hpp"

namespace headroom::agent {
namespace {

/// Short, for a column. `headroom why` gives the sentence.
std::string waits_for(const boost::json::value& hold) {
    if (hold.is_null()) {
        return "";
    }
    if (hold.at("missing_w").is_null() || hold.at("missing_w") == 0) {
        return shown(hold, "reason");
    }
    return missing_text(hold) + " in " +
           shown(hold, hold.at("domain").is_null() ? "node" : "domain");
}

/// What a mixed site does not enforce on a job.
std::string shadow_cell(const boost::json::value& job) {
    if (const boost::json::value& would = job.at("would"); !would.is_null()) {
        const boost::json::value& hold = would.at("hold");
        return "would " + shown(would, "action") + " for " +
               shown(hold, hold.at("domain").is_null() ? "node" : "domain");
    }
    return job.at("enforced") == true ? "" : "not enforced";
}

std::string jobs_in_words(const boost::json::object& reply) {
    const boost::json::array& jobs = reply.at("jobs").as_array();
    const bool mixed = reply.at("mode") == "mixed";
    std::vector<std::string> headings{"JOB",     "USER",      "TITLE",    "STATE", "GPUS",
                                      "CHARGED", "GPU LIMIT", "PRIORITY", "RAN",   "WAITS FOR"};
    if (mixed) {
        headings.emplace_back("SHADOW");
    }
    TextTable table(headings);
    for (const boost::json::value& job : jobs) {
        std::vector row{shown(job, "name"),        shown(job, "user"),     shown(job, "title"),
                        shown(job, "state"),       shown(job, "gpus"),     shown(job, "charged_w"),
                        shown(job, "gpu_limit_w"), shown(job, "priority"), shown(job, "ran_s"),
                        waits_for(job.at("hold"))};
        if (mixed) {
            row.push_back(shadow_cell(job));
        }
        table.add(row);
    }
    return jobs.empty() ? "No job is waiting or running.\n" : table.text();
}

}  // namespace

void add_jobs_command(Flags& program) {
    const auto options = std::make_shared<ApiFlags>();
    Flags flags = program.command("jobs", "List the jobs that are waiting, running or frozen");
    options->declare(flags);
    flags.action([options] {
        return options->print(call_api(options->api, "GET", {"jobs"}), jobs_in_words);
    });
}

}  // namespace headroom::agent
