#include "agent/cli/api_client.hpp"

#include <fmt/core.h>

#include <boost/json/parse.hpp>
#include <cmath>
#include <utility>

#include "agent/http/http.hpp"
#include "agent/program/json_text.hpp"
#include "agent/program/text_table.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

/// Null for no TLS.
Credentials::Shared credentials_for(const ApiTarget& api) {
    if (api.cert.empty()) {
        require_loopback("--api", api.address);
        return nullptr;
    }
    Credentials::Shared credentials = Credentials::load(api.cert);
    static bool warned = false;
    if (const std::optional<std::string> warning = expiry_warning(credentials->ends());
        warning && !std::exchange(warned, true)) {
        fmt::print(stderr, "headroom: the certificate in {} {}\n", api.cert, *warning);
    }
    return credentials;
}

}  // namespace

boost::json::object call_api(const ApiTarget& api, const std::string& method,
                             std::vector<std::string> path, const boost::json::object& body) {
    path.insert(path.begin(), "v1");
    const Result<HttpReply> reply = fetch(api.address, credentials_for(api).get(),
                                          {.method = method,
                                           .path = std::move(path),
                                           .content_type = json_type,
                                           .body = body.empty() ? "" : json_text(body)});
    if (!reply && !api.cert.empty()) {
        throw std::runtime_error(fmt::format("no TLS link to the controller at {}: {}",
                                             to_text(api.address), reply.error()));
    }
    if (!reply) {
        throw std::runtime_error(
            fmt::format("no controller answers at {}: {}. Is headroomd running, and --api its API?",
                        to_text(api.address), reply.error()));
    }
    boost::json::error_code error;
    boost::json::value parsed = boost::json::parse(reply->body, error);
    const bool done = reply->status == 200;
    if (error || !parsed.is_object() || !parsed.get_object().contains(done ? "mode" : "error")) {
        throw std::runtime_error(
            fmt::format("what answers at {} is not headroomd", to_text(api.address)));
    }
    if (done) {
        return std::move(parsed.get_object());
    }
    if (reply->status < 500) {
        throw InputError(shown(parsed, "error"));
    }
    throw std::runtime_error(shown(parsed, "error"));
}

void ApiFlags::declare(Flags& flags) {
    flags
        .value("--api", "HOST:PORT", api.address, parse_address,
               "The controller's API (default " + to_text(api.address) + ")")
        .or_environment("HEADROOM_API");
    flags
        .text("--cert", api.cert,
              "A reader's or an operator's file from `headroom certs`; not needed on loopback")
        .or_environment("HEADROOM_CERT");
    flags.toggle("--json", json, "Print one JSON object");
}

int ApiFlags::print(const boost::json::object& reply,
                    const std::function<std::string(const boost::json::object&)>& describe) const {
    if (json) {
        print_json(reply);
        return exit_done;
    }
    if (reply.at("mode") == "shadow") {
        fmt::print(
            "SHADOW MODE: this is what Headroom would do. No job is delayed or stopped.\n\n");
    } else if (reply.at("mode") == "mixed") {
        fmt::print("PARTLY IN SHADOW MODE: only enforced domains delay or stop jobs.\n\n");
    }
    fmt::print("{}", describe(reply));
    return exit_done;
}

std::string shown(const boost::json::value& object, std::string_view key) {
    const boost::json::value& value = object.at(key);
    if (value.is_null()) {
        return "-";
    }
    if (const boost::json::string* text = value.if_string()) {
        return printable(*text);
    }
    const auto number = value.to_number<double>();
    if (key.ends_with("_w")) {
        return to_text(Power{std::llround(number * 1000)});
    }
    if (key.ends_with("_a")) {
        return to_text(Current{std::llround(number * 1000)});
    }
    if (key.ends_with("_s")) {
        return to_text(Duration{std::chrono::seconds{std::llround(number)}});
    }
    return json_text(value);
}

std::string missing_text(const boost::json::value& hold) {
    return hold.at("phase").is_null() ? shown(hold, "missing_w")
                                      : fmt::format("{} ({}) on L{}", shown(hold, "missing_a"),
                                                    shown(hold, "missing_w"), shown(hold, "phase"));
}

}  // namespace headroom::agent
