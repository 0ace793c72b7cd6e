#include "agent/cli/status/status_command.hpp"

#include <memory>

#include "agent/cli/api_client.hpp"
#include "agent/cli/status/status_advice.hpp"
#include "agent/cli/status/status_domains.hpp"
#include "agent/cli/status/status_gpus.hpp"
#include "agent/cli/status/status_nodes.hpp"
#include "agent/cli/status/status_staging.hpp"
#include "agent/cli/watch/watch.hpp"
#include "agent/program/text_table.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

struct StatusOptions : ApiFlags {
    bool all_gpus = false;
    bool all_nodes = false;
    bool watch = false;
    Duration every = std::chrono::seconds{2};
};

Result<Duration> parse_watch_interval(std::string_view text) {
    return parse_duration(text).and_then([](Duration every) -> Result<Duration> {
        if (every < std::chrono::milliseconds{100} || every > std::chrono::hours{1}) {
            return failure("it must be from 100 ms to 1 h");
        }
        return every;
    });
}

std::string meters_in_words(const boost::json::array& meters) {
    TextTable table({"METER", "POWER", "AGE", "STATE"});
    for (const boost::json::value& meter : meters) {
        std::string state = meter.at("trusted") == true ? "trusted" : "unknown";
        if (const std::string problem = shown(meter, "problem"); !problem.empty()) {
            state += ": " + problem;
        }
        table.add({shown(meter, "name"), shown(meter, "power_w"), shown(meter, "age_s"), state});
    }
    return meters.empty() ? "" : '\n' + table.text();
}

std::string marks_in_words(const boost::json::array& marks) {
    TextTable table({"OUT OF SERVICE", "ENDS"});
    for (const boost::json::value& mark : marks) {
        table.add({shown(mark, "kind") + ' ' + shown(mark, "name"),
                   mark.at("for_s").is_null() ? "when cleared" : "in " + shown(mark, "for_s")});
    }
    return marks.empty() ? "" : '\n' + table.text();
}

std::string alarms_in_words(const boost::json::array& alarms) {
    TextTable table({"ALARM", "ON", "FOR", "CAUSE"});
    for (const boost::json::value& alarm : alarms) {
        table.add({shown(alarm, "kind"), shown(alarm, "subject"), shown(alarm, "age_s"),
                   shown(alarm, "text")});
    }
    return alarms.empty() ? "Alarms: none\n" : '\n' + table.text();
}

std::string status_in_words(const boost::json::object& status, const StatusOptions& options) {
    return domain_table(status.at("domains").as_array()) +
           meters_in_words(status.at("meters").as_array()) +
           gpu_table(status.at("nodes").as_array(), options.all_gpus) +
           marks_in_words(status.at("marks").as_array()) + staging_in_words(status) +
           nodes_in_words(status.at("nodes").as_array(), options.all_nodes) +
           alarms_in_words(status.at("alarms").as_array());
}

}  // namespace

void add_status_command(Flags& program) {
    const auto options = std::make_shared<StatusOptions>();
    Flags flags = program.command("status", "Show each domain's load and limit, and any alarms");
    flags.toggle("--gpus", options->all_gpus,
                 "List every GPU, not only those that are limited, unknown or used by a stranger");
    flags.toggle("--nodes", options->all_nodes, "List every node, with its fallback");
    flags
        .toggle("--watch", options->watch,
                "Keep showing load, history, forecast, held and shed jobs and alarms, until q or "
                "Ctrl-C")
        .excludes("--gpus")
        .excludes("--nodes");
    flags
        .value("--every", "DURATION", options->every, parse_watch_interval,
               "How often to look (default 2s)")
        .needs("--watch");
    options->declare(flags);
    flags.action([options] {
        if (options->watch) {
            watch::watch_status(*options, options->every);
        }
        return options->print(call_api(options->api, "GET", {"status"}), [&](const auto& status) {
            const boost::json::object fitted = call_api(options->api, "GET", {"node-types"});
            return status_in_words(status, *options) +
                   advice_in_words(fitted.at("node_types").as_array());
        });
    });
}

}  // namespace headroom::agent
