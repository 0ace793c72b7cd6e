#include "agent/cli/why_command.hpp"

#include <fmt/core.h>

#include <memory>

#include "agent/cli/api_client.hpp"
#include "agent/program/text_table.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

struct WhyOptions : ApiFlags {
    std::string job;
};

std::string why_in_words(const boost::json::object& reply) {
    const boost::json::value job = reply;
    TextTable facts;
    if (const boost::json::value& hold = job.at("hold");
        !hold.is_null() && !hold.at("limit_w").is_null()) {
        const char* place = hold.at("domain").is_null() ? "node" : "domain";
        facts.add({"", place, shown(hold, place)});
        const std::string limit =
            hold.at("phase").is_null()
                ? shown(hold, "limit_w")
                : fmt::format("{} on L{}", shown(hold, "limit_a"), shown(hold, "phase"));
        facts.add({"", "limit",
                   hold.at("also").is_null() ? limit
                                             : fmt::format("{} ({})", limit, shown(hold, "also"))});
        facts.add({"", "missing", missing_text(hold)});
    }
    if (job.at("mode") == "mixed" && job.at("enforced") == false) {
        facts.add({"", "enforced", "no: no enforced limit is above its nodes"});
    }
    facts.add({"", "estimate", shown(job, "estimate_w")});
    if (!job.at("seen_w").is_null()) {
        facts.add({"", "seen", shown(job, "seen_w")});
    }
    if (job.at("charged_w") != 0 && job.at("charged_w") != job.at("estimate_w")) {
        facts.add({"", "charged", shown(job, "charged_w")});
    }
    if (job.at("times_throttled") != 0 || job.at("times_shed") != 0) {
        facts.add({"", "so far",
                   fmt::format("throttled {}, shed {}",
                               counted(job.at("times_throttled").to_number<int>(), "time"),
                               counted(job.at("times_shed").to_number<int>(), "time"))});
    }
    if (reply.contains("shed_s") && (job.at("shed_s") != 0 || job.at("throttled_s") != 0)) {
        facts.add({"", "shed for",
                   fmt::format("{} suspended, {} throttled", shown(job, "shed_s"),
                               shown(job, "throttled_s"))});
    }
    facts.add({"", "ran", shown(job, "ran_s")});
    // Time in Slurm's own queue is not divided by cause.
    if (job.at("state") == "pending") {
        facts.add({"", "submitted", shown(job, "age_s") + " ago"});
    } else {
        facts.add({"", "waited",
                   fmt::format("{} for power, {} for room", shown(job, "waited_for_power_s"),
                               shown(job, "waited_for_room_s"))});
    }
    return fmt::format("{}: {}\n{}", shown(job, "name"), shown(job, "why"), facts.text());
}

}  // namespace

void add_why_command(Flags& program) {
    const auto options = std::make_shared<WhyOptions>();
    Flags flags = program.command("why", "Say why a job is waiting, throttled or frozen");
    flags.text("JOB", options->job, "Its name, like dgx01.7, or its Slurm job id").required();
    options->declare(flags);
    flags.action([options] {
        return options->print(call_api(options->api, "GET", {"jobs", options->job}), why_in_words);
    });
}

}  // namespace headroom::agent
