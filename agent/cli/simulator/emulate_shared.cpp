#include "agent/cli/simulator/emulate_shared.hpp"

#include <fmt/format.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <fstream>

#include "agent/program/text_table.hpp"

namespace headroom::agent {
namespace {

std::atomic<bool> interrupt_caught = false;

}  // namespace

void catch_interrupts() {
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        std::signal(number, [](int /*number*/) { interrupt_caught = true; });
    }
    // Whoever reads our output may stop, and the meters should not.
    std::signal(SIGPIPE, SIG_IGN);
}

bool interrupted() { return interrupt_caught; }

void print_line(const std::string& text) {
    std::puts(printable(text).c_str());
    std::fflush(stdout);
}

std::string timed_line(Time time, const std::string& text) {
    return fmt::format("{:7.1f} s  {}", in_seconds(time.time_since_epoch()), text);
}

std::string stand_in_note(const rig::RedirectedSite& site) {
    const std::vector<std::string> names = site.stand_ins();
    if (names.empty()) {
        return {};
    }
    return fmt::format("note: not Modbus, so replaced by Modbus stand-ins with the same timing: {}",
                       fmt::join(names, ", "));
}

void write_text_file(const std::filesystem::path& file, const std::string& text) {
    if (!(std::ofstream(file) << text << std::flush)) {
        throw InputError(
            fmt::format("{}: {}", file.string(), std::generic_category().message(errno)));
    }
}

}  // namespace headroom::agent
