#pragma once

#include <sys/stat.h>

#include <fstream>
#include <optional>
#include <string>

#include "tests/support/doctest.hpp"
#include "tests/support/process.hpp"
#include "tests/support/text.hpp"

namespace headroom::test {

inline std::string one_rack_site() { return source_path("config/shipped/examples/one-rack.toml"); }

/// `headroom emulate` on free ports, taking lines from a FIFO.
class Emulator {
public:
    explicit Emulator(const std::string& site, const Words& flags = {}) {
        REQUIRE(mkfifo(fifo().c_str(), 0600) == 0);
        Words words{"sh",      "-c", R"(exec "$@" <>"$0")", fifo(), program_path("headroom"),
                    "emulate", site, "--write-site",        copy()};
        words.insert(words.end(), flags.begin(), flags.end());
        process_.emplace(words, Surroundings{.environment = {rig_name()}});
        process_->await("ready: ");
    }

    [[nodiscard]] std::string copy() const { return folder_.path() / "site.toml"; }
    /// For the environment of a job that it should see.
    [[nodiscard]] std::string rig_name() const { return "HEADROOM_RIG=" + folder_.path().string(); }

    [[nodiscard]] std::string url_of(const std::string& meter, const std::string& profile) {
        const std::string rest = process_->await(meter + ": " + profile + " at ");
        return rest.substr(0, rest.find(' '));
    }

    void type(const std::string& line) {
        std::ofstream(fifo()) << line << '\n';
        process_->await("ok: " + line);
    }

    Process& process() { return *process_; }

private:
    [[nodiscard]] std::string fifo() const { return folder_.path() / "lines"; }

    ScratchFolder folder_;
    std::optional<Process> process_;
};

}  // namespace headroom::test
