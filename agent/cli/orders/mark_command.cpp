#include "agent/cli/orders/mark_command.hpp"

#include <fmt/core.h>

#include <memory>

#include "agent/cli/orders/order_flags.hpp"

namespace headroom::agent {
namespace {

struct MarkOptions : OrderFlags {
    std::string kind;
    std::string name;
    bool until_cleared = false;
};

std::string_view meaning_of_mark(const boost::json::value& kind) {
    if (kind == "node") {
        return "It starts no job, and counts as drawing nothing while its agent is away.";
    }
    return kind == "feed" ? "Its nodes are budgeted on their other feeds."
                          : "Its domain is charged by estimates.";
}

std::string mark_in_words(const boost::json::object& reply) {
    const boost::json::value mark = reply;
    const std::string subject = shown(mark, "kind") + ' ' + shown(mark, "name");
    if (mark.at("marked") != true) {
        return subject + " is in service.\n";
    }
    return fmt::format("{} is out of service {}. {}\n", subject,
                       mark.at("for_s").is_null() ? "until cleared" : "for " + shown(mark, "for_s"),
                       meaning_of_mark(mark.at("kind")));
}

int change_mark(const MarkOptions& options) {
    boost::json::object body;
    if (options.until_cleared) {
        body["for_s"] = nullptr;
    }
    return options.send({"marks", options.kind, options.name}, body, mark_in_words);
}

}  // namespace

void add_mark_command(Flags& program) {
    const auto options = std::make_shared<MarkOptions>();
    Flags flags = program.command("mark", "Mark a node off, or a feed or a meter out of service");
    flags.text("KIND", options->kind, "node, feed or meter").required();
    flags.text("NAME", options->name, "Its name in the site file").required();
    options->declare_order(flags, "How long it lasts, like 30min (default 2h)",
                           "Put it back in service");
    flags.toggle("--until-cleared", options->until_cleared, "Give the mark no end")
        .excludes("--for")
        .excludes("--clear");
    flags.action([options] { return change_mark(*options); });
}

}  // namespace headroom::agent
