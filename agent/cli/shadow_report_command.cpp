#include "agent/cli/shadow_report_command.hpp"

#include <fmt/core.h>

#include <memory>

#include "agent/cli/api_client.hpp"
#include "agent/cli/flag_readers.hpp"
#include "agent/cli/shadow_report_text.hpp"
#include "agent/program/json_text.hpp"
#include "agent/program/text_table.hpp"
#include "agent/shadow/report/report.hpp"
#include "config/suggest.hpp"
#include "hal/system/whole_file.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

struct ShadowReportOptions {
    ApiFlags api;
    std::string domain;
    std::string state;
    Duration spell = std::chrono::weeks{1};
    bool reset = false;
    bool reset_wiring = false;
};

Result<Duration> parse_spell(std::string_view text) {
    Result<Duration> spell = parse_duration(text);
    return spell == Duration{} ? failure("must be more than zero") : spell;
}

shadow::Evidence evidence_for(const ShadowReportOptions& options) {
    std::string source = "the controller's evidence";
    Result<std::string> text;
    if (options.state.empty()) {
        text = json_text(call_api(options.api.api, "GET", {"shadow-evidence"}));
    } else {
        source = std::filesystem::path(options.state) / shadow::evidence_file;
        text = hal::whole_file(source);
    }
    if (!text) {
        throw InputError(text.error());
    }
    Result<shadow::Evidence> evidence = shadow::decode_evidence(*text);
    if (!evidence) {
        throw InputError(fmt::format("cannot read {}: {}", source, evidence.error()));
    }
    return std::move(*evidence);
}

std::optional<DomainId> reported_domain(const shadow::Evidence& evidence, const std::string& name) {
    std::vector<std::string_view> known;
    for (const shadow::DomainRecord& domain : evidence.domains) {
        if (domain.name == name) {
            return static_cast<DomainId>(known.size());
        }
        known.emplace_back(domain.name);
    }
    if (name.empty()) {
        return std::nullopt;
    }
    throw InputError(
        fmt::format(R"(the site has no domain "{}"{})", name, config::suggestion(name, known)));
}

int reset_evidence(const ShadowReportOptions& options) {
    std::vector<std::string> path{"shadow-evidence"};
    std::string what = "All evidence";
    if (options.reset_wiring) {
        path.emplace_back("wiring");
        what = "The evidence on the wiring";
    } else if (!options.domain.empty()) {
        path.insert(path.end(), {"domains", options.domain});
        what = "The evidence on " + printable(options.domain);
    }
    const boost::json::object reply = call_api(options.api.api, "DELETE", std::move(path));
    if (options.api.json) {
        print_json(reply);
    } else {
        fmt::print("{} starts afresh.\n", what);
    }
    return exit_done;
}

int print_shadow_report(const ShadowReportOptions& options) {
    const shadow::Dossier dossier(evidence_for(options));
    const boost::json::object report =
        report_of(dossier, reported_domain(dossier.evidence, options.domain), options.spell);
    if (options.api.json) {
        print_json(report);
    } else {
        fmt::print("{}", shadow_report_in_words(report));
    }
    return exit_done;
}

}  // namespace

void add_shadow_report_command(Flags& program) {
    const auto options = std::make_shared<ShadowReportOptions>();
    Flags flags = program.command(
        "shadow-report", "Show the evidence for enforcing each domain, and check the wiring");
    flags.value("DOMAIN", "NAME", options->domain, not_empty, "Only this domain and its nodes");
    flags.value("--spell", "TIME", options->spell, parse_spell,
                "How long a domain must have been in shadow to be ready (default 7d)");
    flags.text("--state", options->state,
               "Read a controller's state folder, as last stored, instead of asking it");
    flags.toggle("--reset", options->reset, "Discard the evidence on DOMAIN, or with none, all")
        .excludes("--state");
    flags.toggle("--reset-wiring", options->reset_wiring, "Discard the evidence on the wiring")
        .excludes("--state")
        .excludes("--reset")
        .excludes("DOMAIN");
    options->api.declare(flags);
    flags.action([options] {
        return options->reset || options->reset_wiring ? reset_evidence(*options)
                                                       : print_shadow_report(*options);
    });
}

}  // namespace headroom::agent
