#include "agent/cli/check/check_command.hpp"

#include <fmt/core.h>

#include <memory>

#include "agent/cli/check/check_contracts.hpp"
#include "agent/cli/check/check_deadlines.hpp"
#include "agent/cli/check/check_live.hpp"
#include "agent/cli/check/check_tree.hpp"
#include "agent/program/json_text.hpp"
#include "agent/program/text_table.hpp"
#include "config/site_file.hpp"
#include "config/tables/sleep_table.hpp"
#include "config/warnings/site_warnings.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

struct CheckFlags {
    std::string site;
    bool json = false;
    bool live = false;
};

boost::json::object check_verdict(const LiveCheck& found) {
    const auto list = [](const std::vector<std::string>& texts) {
        boost::json::array items;
        for (const std::string& text : texts) {
            items.emplace_back(printable(text));
        }
        return items;
    };
    return {{"ok", found.errors.empty()},
            {"errors", list(found.errors)},
            {"warnings", list(found.warnings)}};
}

config::SiteFile load_for_check(const CheckFlags& flags) {
    try {
        return config::load_site(flags.site);
    } catch (const InputError& error) {
        if (flags.json) {
            print_json(check_verdict({.errors = {error.what()}}));
        }
        throw;
    }
}

void print_findings(const LiveCheck& found) {
    if (!found.table.empty()) {
        fmt::print("\n{}", found.table);
    }
    fmt::print("\n");
    for (const std::string& warning : found.warnings) {
        fmt::print("warning: {}\n", printable(warning));
    }
    for (const std::string& error : found.errors) {
        fmt::print("error: {}\n", printable(error));
    }
    fmt::print("{} {}\n",
               found.errors.empty() ? "ok:" : counted(std::ssize(found.errors), "error") + ",",
               counted(std::ssize(found.warnings), "warning"));
}

int run_check(const CheckFlags& flags) {
    const config::SiteFile file = load_for_check(flags);
    const Site& site = file.site;
    const Wiring wiring(site);
    const Table<DomainId, config::Capacity> capacities = config::capacity_of(site, wiring);

    LiveCheck found = flags.live ? check_live(site, file.sources) : LiveCheck{};
    const std::vector<std::string> warnings = config::site_warnings(site, wiring, capacities);
    found.warnings.insert(found.warnings.begin(), warnings.begin(), warnings.end());
    std::ranges::copy(config::sleep_warnings(file), std::back_inserter(found.warnings));

    if (flags.json) {
        boost::json::object verdict = check_verdict(found);
        verdict["mode"] = name_of(site.mode);
        verdict["domains"] = tree_json(site, capacities);
        verdict["limits"] = deadlines_json(site, wiring);
        verdict["contracts"] = contracts_json(site, wiring);
        print_json(verdict);
    } else {
        fmt::print("{}{}{}", tree_text(site, wiring, capacities), contracts_text(site, wiring),
                   deadlines_text(site, wiring));
        print_findings(found);
    }
    return found.errors.empty() ? exit_done : exit_failed;
}

}  // namespace

void add_check_command(Flags& program) {
    const auto flags = std::make_shared<CheckFlags>();
    Flags command = program.command("check", "Check a site file, and show what it can run");
    command.text("SITE", flags->site, "The site file").required();
    command.toggle("--live", flags->live, "Also read every meter once");
    command.toggle("--json", flags->json, "Print one JSON object");
    command.action([flags] { return run_check(*flags); });
}

}  // namespace headroom::agent
