#include "agent/cli/replay_command.hpp"

#include <fmt/format.h>

#include <boost/json/value_from.hpp>
#include <memory>

#include "agent/program/json_text.hpp"
#include "agent/program/log_fields.hpp"
#include "agent/program/text_table.hpp"
#include "agent/recording/replay.hpp"
#include "config/site_file.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

constexpr std::size_t most_names_noted = 5;

struct ReplayOptions {
    std::string file;
    std::string site;
    bool times = false;
    bool json = false;
};

/// In UTC, as the calendar stood when the recording began.
std::string date_of(Time at, const Opening& opening) {
    return utc_text(opening.unix_time + (at - opening.at));
}

boost::json::value departure_view(const std::optional<Departure>& departure,
                                  const Opening& opening) {
    if (!departure) {
        return nullptr;
    }
    return {{"at", date_of(departure->at, opening)},
            {"recorded", boost::json::value_from(departure->recorded)},
            {"instead", boost::json::value_from(departure->instead)}};
}

std::string departure_text(const Departure& departure, const Opening& opening) {
    std::string text =
        fmt::format("at {}, {} into the recording:\n", date_of(departure.at, opening),
                    to_text(departure.at - opening.at));
    const auto list = [&](std::string_view label, const std::vector<std::string>& lines) {
        for (const std::string& line :
             lines.empty() ? std::vector<std::string>{"nothing"} : lines) {
            text += fmt::format("  {:9} {}\n", label, printable(line));
        }
    };
    list("recorded", departure.recorded);
    list("instead", departure.instead);
    return departure.recorded == departure.instead
               ? text + "  The log is the same, but the messages to nodes differ.\n"
               : text;
}

void note_names(const std::vector<std::string>& names, std::string_view what) {
    if (names.empty()) {
        return;
    }
    const std::span few(names.data(), std::min(names.size(), most_names_noted));
    fmt::print(
        stderr, "{}: {}{}\n", what, printable(fmt::to_string(fmt::join(few, ", "))),
        few.size() < names.size() ? fmt::format(" and {} more", names.size() - few.size()) : "");
}

// Standard output has the decisions alone, so that it can be compared with a log.
void print_verdict(const Replayed& result, const Opening& opening, const ReplayOptions& options) {
    std::fflush(stdout);
    if (result.mismatch) {
        fmt::print(stderr, "This program ({}) does not decide as the one that recorded it ({}), {}",
                   recorder_version(), printable(opening.version),
                   departure_text(*result.mismatch, opening));
        return;
    }
    note_names(result.removed, "Left out, since only the recording has");
    note_names(result.added, "Never heard, since the recording lacks");
    if (result.difference) {
        fmt::print("{} would first have decided differently {}", options.site,
                   departure_text(*result.difference, opening));
        return;
    }
    const std::string extent =
        fmt::format("{} over {} from {}", counted(result.decisions, "decision"),
                    to_text(result.until - opening.at), date_of(opening.at, opening));
    if (options.site.empty()) {
        fmt::print(stderr, "The same as recorded, byte for byte: {}.\n", extent);
    } else {
        fmt::print("{} would have decided alike: {}.\n", options.site, extent);
    }
    if (result.cut_short) {
        fmt::print(stderr, "The recording is cut short there, or is still being written.\n");
    }
}

int run_replay(const ReplayOptions& options) {
    SegmentReader reader(options.file);
    const Opening& opening = reader.opening();
    const std::optional<Site> other =
        options.site.empty() ? std::nullopt : std::optional(config::load_site(options.site).site);
    boost::json::array decisions;
    const Replayed result = replay(reader, other, [&](const Cycle& cycle) {
        for (const std::string& line : cycle.decisions) {
            if (options.json) {
                decisions.push_back({{"at", date_of(cycle.at, opening)}, {"text", line}});
            } else if (!other) {
                fmt::print("{}{}\n",
                           options.times ? "time=" + date_of(cycle.at, opening) + " " : "", line);
            }
        }
    });
    if (options.json) {
        print_json({{"same", !result.mismatch},
                    {"cut_short", result.cut_short},
                    {"recorded_by", opening.version},
                    {"from", date_of(opening.at, opening)},
                    {"duration_s", in_seconds(result.until - opening.at)},
                    {"events", result.events},
                    {"cycles", result.cycles},
                    {"mismatch", departure_view(result.mismatch, opening)},
                    {"difference", departure_view(result.difference, opening)},
                    {"removed", boost::json::value_from(result.removed)},
                    {"added", boost::json::value_from(result.added)},
                    {"decisions", std::move(decisions)}});
    } else {
        print_verdict(result, opening, options);
    }
    return result.mismatch ? exit_failed : exit_done;
}

}  // namespace

void add_replay_command(Flags& program) {
    const auto options = std::make_shared<ReplayOptions>();
    Flags flags = program.command("replay", "Make a controller's recorded decisions again");
    flags.text("FILE", options->file, "A recording, from the controller's DIR/recordings")
        .required();
    flags.text("--site", options->site, "Show where this site file would first have differed");
    flags.toggle("--times", options->times, "Put its time before each decision");
    flags.toggle("--json", options->json, "Print one JSON object");
    flags.action([options] { return run_replay(*options); });
}

}  // namespace headroom::agent
