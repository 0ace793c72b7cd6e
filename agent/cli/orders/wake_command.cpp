#include "agent/cli/orders/wake_command.hpp"

#include <memory>

#include "agent/cli/api_client.hpp"
#include "agent/program/text_table.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

struct WakeOptions : ApiFlags {
    std::string nodes;
    std::optional<Duration> span;
    bool until_cleared = false;
    bool clear = false;
};

std::string wake_in_words(const boost::json::object& reply) {
    TextTable table({"NODE", "STATE", "KEPT ON", "NOTE"});
    for (const boost::json::value& node : reply.at("nodes").as_array()) {
        const boost::json::value& sleep = node.at("sleep");
        const std::string span = sleep.at("kept_on_for_s").is_null()
                                     ? "until cleared"
                                     : "for " + shown(sleep, "kept_on_for_s");
        table.add({shown(node, "name"), shown(sleep, "state"),
                   sleep.at("kept_on") == true ? span : "no", shown(sleep, "note")});
    }
    return table.text();
}

int call_for_nodes(const WakeOptions& options) {
    boost::json::object body;
    if (options.span || options.until_cleared) {
        body["for_s"] = options.span ? in_seconds(*options.span) : boost::json::value();
    }
    return options.print(call_api(options.api, options.clear ? "DELETE" : "PUT",
                                  {"nodes", options.nodes, "wake"}, body),
                         wake_in_words);
}

}  // namespace

void add_wake_command(Flags& program) {
    const auto options = std::make_shared<WakeOptions>();
    Flags flags =
        program.command("wake", "Turn sleeping nodes on as watts allow, and keep them on");
    flags.text("NODES", options->nodes, "Names, like dgx01 or dgx[01-03,07]").required();
    flags.value("--for", "TIME", options->span, parse_duration,
                "How long to keep them on, like 30min (default 2h)");
    flags.toggle("--until-cleared", options->until_cleared, "Keep them on with no end")
        .excludes("--for");
    flags.toggle("--clear", options->clear, "Let them sleep again")
        .excludes("--for")
        .excludes("--until-cleared");
    options->declare(flags);
    flags.action([options] { return call_for_nodes(*options); });
}

}  // namespace headroom::agent
