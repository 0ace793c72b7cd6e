#include "agent/cli/simulator/rehearse_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <memory>

#include "agent/cli/simulator/emulate_shared.hpp"
#include "agent/cli/simulator/rehearse_stage.hpp"
#include "agent/program/json_text.hpp"
#include "policy/quantity_text.hpp"
#include "sim/rig/scenario_file.hpp"
#include "sim/rig/virtual_stage.hpp"

namespace headroom::agent {
namespace {

struct RehearseFlags {
    std::string site;
    std::string scenario;
    std::string log;
    bool on_virtual_time = false;
    bool enforce = false;
    bool json = false;
};

/// Prints a rehearsal as it goes, or keeps it all for one JSON object.
class RehearsalReport {
public:
    explicit RehearsalReport(const RehearseFlags& flags) : flags_(&flags) {}

    void note(const std::string& text) {
        if (text.empty()) {
            return;
        }
        if (flags_->json) {
            notes_.emplace_back(text);
        } else {
            print_line(text);
        }
    }

    void event(Time time, const std::string& text) {
        if (flags_->json) {
            events_.push_back(
                boost::json::object{{"at_s", in_seconds(time.time_since_epoch())}, {"text", text}});
        } else {
            print_line(timed_line(time, text));
        }
    }

    /// Returns the exit status.
    [[nodiscard]] int conclude(const std::vector<rig::Finding>& findings) const {
        const std::int64_t failed = std::ranges::count(findings, false, &rig::Finding::met);
        if (flags_->json) {
            print_as_json(findings, failed);
        } else {
            print_as_text(findings, failed);
        }
        return failed == 0 ? exit_done : exit_failed;
    }

private:
    void print_as_text(const std::vector<rig::Finding>& findings, std::int64_t failed) const {
        print_line("");
        for (const rig::Finding& finding : findings) {
            const std::size_t line = finding.expectation.line;
            print_line(fmt::format(
                "{:8}{}{}{}", *finding.met ? "met" : "FAILED", finding.expectation.text,
                finding.evidence.empty() ? "" : " (" + finding.evidence + ")",
                *finding.met || line == 0 ? "" : fmt::format(" at {}:{}", flags_->scenario, line)));
        }
        print_line(fmt::format("{}: {} of {} met", failed == 0 ? "passed" : "failed",
                               std::ssize(findings) - failed,
                               counted(std::ssize(findings), "expectation")));
    }

    void print_as_json(const std::vector<rig::Finding>& findings, std::int64_t failed) const {
        boost::json::array expectations;
        for (const rig::Finding& finding : findings) {
            expectations.push_back(boost::json::object{{"text", finding.expectation.text},
                                                       {"line", finding.expectation.line},
                                                       {"met", *finding.met},
                                                       {"evidence", finding.evidence}});
        }
        print_json(boost::json::object{{"ok", failed == 0},
                                       {"failed", failed},
                                       {"expectations", expectations},
                                       {"events", events_},
                                       {"notes", notes_}});
    }

    const RehearseFlags* flags_;
    boost::json::array notes_;
    boost::json::array events_;
};

void start_rehearsal_log(const RehearseFlags& flags) {
    std::error_code missing;
    if (std::filesystem::equivalent(flags.log, flags.site, missing) ||
        std::filesystem::equivalent(flags.log, flags.scenario, missing)) {
        throw InputError("--log: that file is an input; name a new one");
    }
    if (std::filesystem::is_other(flags.log, missing)) {
        throw InputError("--log: must be an ordinary file");
    }
    write_text_file(flags.log, "");
}

std::unique_ptr<rig::Stage> make_stage(const RehearseFlags& flags, rig::Rig& rig,
                                       const rig::RedirectedSite& site,
                                       const rig::Scenario& scenario) {
    if (!flags.log.empty()) {
        start_rehearsal_log(flags);
    }
    if (flags.on_virtual_time) {
        rig::Narrator log;
        if (!flags.log.empty()) {
            log = [file = std::make_shared<std::ofstream>(flags.log)](Time now,
                                                                      const std::string& text) {
                *file << timed_line(now, text) << '\n';
            };
        }
        return std::make_unique<rig::VirtualStage>(rig, scenario, log);
    }
    if (scenario.throttle) {
        throw InputError(flags.scenario +
                         ": throttles GPUs, which only the simulator may; add --virtual");
    }
    if (rig.site().nodes.size() > LiveStage::max_nodes) {
        throw InputError(fmt::format("{}: has more than {} nodes, each a process; add --virtual",
                                     flags.site, LiveStage::max_nodes));
    }
    catch_interrupts();
    return std::make_unique<LiveStage>(rig, site, scenario, flags.log);
}

int run_rehearse(const RehearseFlags& flags) {
    const rig::RedirectedSite redirected(
        config::Toml::load(flags.site),
        flags.enforce ? rig::Modes::all_enforced : rig::Modes::kept);
    const config::SiteFile& site = redirected.served();
    const rig::Scenario scenario =
        rig::read_scenario(config::Toml::load(flags.scenario), site.site);
    if (scenario.expectations.empty() && !scenario.length) {
        throw InputError(flags.scenario +
                         R"(: checks nothing; add an [[expect]], or length = "60 s")");
    }

    RehearsalReport report(flags);
    report.note(scenario.description);
    report.note(stand_in_note(redirected));
    if (site.site.mode == Mode::shadow) {
        report.note(R"(note: the site has mode = "shadow", so no job will be held or frozen )"
                    "without --enforce");
    } else if (site.site.mode == Mode::mixed) {
        report.note(
            "note: some domains are in shadow mode, so no job will be held or frozen for "
            "their limits without --enforce");
    }
    const rig::Narrator narrate = [&](Time now, const std::string& text) {
        report.event(now, text);
    };
    rig::Rig rig(site, scenario, narrate);
    const std::unique_ptr<rig::Stage> stage = make_stage(flags, rig, redirected, scenario);
    return report.conclude(rig::rehearse(scenario, rig, *stage, narrate));
}

}  // namespace

void add_rehearse_command(Flags& program) {
    const auto flags = std::make_shared<RehearseFlags>();
    Flags command = program.command(
        "rehearse", "Run a site's controller through a scenario, against emulated meters");
    command.text("SITE", flags->site, "The site file; its real meters are never contacted")
        .required();
    command.text("SCENARIO", flags->scenario, "What happens, and what is expected").required();
    command.toggle("--virtual", flags->on_virtual_time, "Run in the simulator, on virtual time");
    command.toggle("--enforce", flags->enforce,
                   "Enforce every domain of the rehearsed copy, even those in shadow mode");
    command.text("--log", flags->log, "A file for the controller's decisions");
    command.toggle("--json", flags->json, "Print one JSON object");
    command.action([flags] { return run_rehearse(*flags); });
}

}  // namespace headroom::agent
