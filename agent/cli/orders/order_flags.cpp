#include "agent/cli/orders/order_flags.hpp"

#include "agent/program/text_table.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

Result<Duration> parse_order_span(std::string_view text) {
    return parse_duration(text).and_then([](Duration span) -> Result<Duration> {
        if (span < std::chrono::milliseconds{1}) {
            return failure("a change that ends at once would do nothing");
        }
        return span;
    });
}

std::string consequences_in_words(const boost::json::object& reply, bool preview) {
    const boost::json::array& consequences = reply.at("consequences").as_array();
    if (consequences.empty()) {
        return preview ? "No job would be throttled, frozen or killed.\n"
                       : "No job is throttled, frozen or killed for this.\n";
    }
    TextTable table({preview ? "WOULD" : "WILL", "WHAT", "WHY"});
    for (const boost::json::value& step : consequences) {
        const bool is_spared = step.at("shadow") == true && reply.at("mode") == "mixed";
        table.add({shown(step, "action") + (is_spared ? " (in shadow only)" : ""),
                   shown(step, "subject"), shown(step, "text")});
    }
    return table.text();
}

}  // namespace

void OrderFlags::declare_order(Flags& flags, const std::string& span_help,
                               const std::string& clear_help) {
    flags.value("--for", "TIME", span, parse_order_span, span_help);
    flags.toggle("--clear", clear, clear_help).excludes("--for");
    flags.toggle("--preview", preview,
                 "Print what would be throttled, frozen or killed, and change nothing");
    declare(flags);
}

int OrderFlags::send(std::vector<std::string> path, boost::json::object body,
                     const std::function<std::string(const boost::json::object&)>& describe) const {
    if (span) {
        body["for_s"] = in_seconds(*span);
    }
    if (preview) {
        path.emplace_back("preview");
        if (clear) {
            body["clear"] = true;
        }
        return print(call_api(api, "POST", path, body), [](const boost::json::object& reply) {
            return consequences_in_words(reply, true) + "Nothing was changed.\n";
        });
    }
    return print(call_api(api, clear ? "DELETE" : "PUT", path, body),
                 [&](const boost::json::object& reply) {
                     return describe(reply) + '\n' + consequences_in_words(reply, false);
                 });
}

}  // namespace headroom::agent
