#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/files.hpp"

namespace headroom::test {

/// Long enough for a machine that is busy with other tests.
inline constexpr std::chrono::seconds patience{60};

/// Polls until the condition holds. False if the deadline passes first.
[[nodiscard]] bool eventually(const std::function<bool()>& condition,
                              std::chrono::milliseconds deadline = patience);

/// A program, which is looked for in PATH unless it has a slash, then its arguments.
using Words = std::vector<std::string>;

Words followed_by(Words first, const Words& second);

/// The built "libnvidia-ml.so", "libcuda.so" or "gpu-load".
std::string standin_path(std::string_view name);

struct Surroundings {
    /// "NAME=value", on top of the test's own environment.
    std::vector<std::string> environment;
    std::filesystem::path folder;
    /// All of its standard input.
    std::string input;
};

struct Finished {
    /// As a shell gives it: 128 + N after death by signal N.
    int status = 0;
    /// Zero if it exited.
    int signal = 0;
    std::string out;
    std::string err;
};

/// A program in the background, in a session of its own. Destruction kills its process group.
class Process {
public:
    explicit Process(const Words& words, const Surroundings& surroundings = {});
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    [[nodiscard]] pid_t pid() const { return pid_; }
    [[nodiscard]] bool running() const;
    /// What it has written so far.
    [[nodiscard]] std::string out() const;
    [[nodiscard]] std::string err() const;

    void signal(int number) const;

    // These throw, quoting its output, if patience runs out or it ends too soon.

    /// Waits for a whole line, on either stream, that contains `text`. Returns the rest of it.
    std::string await(std::string_view text);
    Finished wait();

private:
    [[nodiscard]] std::optional<Finished> ending() const;
    [[noreturn]] void give_up(std::string_view what) const;

    std::string program_;
    ScratchFolder streams_;
    pid_t pid_ = 0;
};

/// Runs a program to its end.
Finished run(const Words& words, const Surroundings& surroundings = {});

/// The same, for a subcommand of the built `headroom`.
Finished run_headroom(Words words, const Surroundings& surroundings = {});

}  // namespace headroom::test
