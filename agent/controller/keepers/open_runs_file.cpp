#include "agent/controller/keepers/open_runs_file.hpp"

#include <fmt/core.h>

#include <charconv>

#include "agent/daemon/stored_format.hpp"
#include "agent/recording/entries.hpp"
#include "agent/recording/packing.hpp"
#include "hal/system/clock.hpp"

// A line that names the format and checks the rest, a line with the layout, and the packed runs.

namespace headroom::agent {
namespace {

using OpenRuns = std::vector<OpenRun>;

constexpr const char* open_runs_name = "open-runs";
constexpr std::string_view open_runs_title = "headroom open runs, format ";
constexpr int open_runs_format = 1;

std::string open_runs_heading(std::string_view rest) {
    return fmt::format("{}{}.{:08x}\n", open_runs_title, open_runs_format, checksum(rest));
}

/// Zero if it names none.
int format_of_open_runs(std::string_view contents) {
    int format = 0;
    if (contents.starts_with(open_runs_title)) {
        contents.remove_prefix(open_runs_title.size());
        std::from_chars(contents.data(), contents.data() + contents.size(), format);
    }
    return format;
}

}  // namespace

OpenRuns load_open_runs(const StateFolder& folder, Log& log) {
    const std::optional<std::string> contents = folder.read(open_runs_name);
    if (!contents) {
        return {};
    }
    const std::filesystem::path file = folder.path() / open_runs_name;
    refuse_later_format(file, format_of_open_runs(*contents), open_runs_format);
    std::string_view rest = std::string_view(*contents).substr(contents->find('\n') + 1);
    if (!contents->starts_with(open_runs_heading(rest))) {
        log.warn(file.string() +
                 " is damaged, so running jobs are predicted afresh, and their energy counts from "
                 "now");
        return {};
    }
    const std::optional<packing::Layout> layout =
        packing::readable_layout(rest.substr(0, rest.find('\n')), packing::layout_of<OpenRuns>());
    if (!layout) {
        throw InputError(file.string() +
                         ": a later version wrote it. Run that version, or move it away to start "
                         "without it");
    }
    rest.remove_prefix(rest.find('\n') + 1);
    Time origin = hal::unix_epoch();
    return packing::Unpacker(rest, origin).next<OpenRuns>(*layout);
}

Result<void> save_open_runs(const StateFolder& folder, const OpenRuns& runs) {
    std::string rest = packing::layout_of<OpenRuns>() + '\n';
    Time origin = hal::unix_epoch();
    packing::Packer(rest, origin)(runs);
    return folder.write(open_runs_name, open_runs_heading(rest) + rest, Outlasts::restart);
}

}  // namespace headroom::agent
