#include "hal/meters/program_output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "hal/system/clock.hpp"
#include "hal/system/null_ended.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::hal {
namespace {

Result<pid_t> spawn_meter_program(const CommandLink& command, int output, bool with_errors) {
    std::vector<std::string> words{command.program};
    words.insert(words.end(), command.arguments.begin(), command.arguments.end());
    const std::vector<char*> argv = null_ended(words);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (with_errors) {
        posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
    } else {
        // A meter's complaints may quote its secrets, so they are kept from our log.
        posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    }
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

    sigset_t signals;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(
        &attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    pid_t child = 0;
    const int error = posix_spawn(&child, argv[0], &files, &attributes, argv.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (error != 0) {
        return failure("cannot be run: " + error_text(error));
    }
    return child;
}

/// Reads until the end, the deadline, or more than is allowed.
std::string read_output(int pipe, std::size_t most, Time deadline, const Stop& stop) {
    std::string output;
    std::array<char, 4096> piece{};
    while (output.size() <= most && stop.await(pipe, POLLIN, deadline)) {
        const ssize_t got = read(pipe, piece.data(), piece.size());
        if (got <= 0) {
            break;
        }
        output.append(piece.data(), static_cast<std::size_t>(got));
    }
    return output;
}

/// Leaves the child unreaped, so that its number cannot pass to another process.
bool await_exit(pid_t child, Time deadline, const Stop& stop) {
    // Most programs have all but gone once their output ends.
    constexpr std::chrono::milliseconds longest_glance{8};
    std::chrono::milliseconds glance{1};
    siginfo_t info{};
    while (waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           info.si_pid == 0 && monotonic_now() < deadline && !stop.requested()) {
        stop.sleep_until(monotonic_now() + glance);
        glance = std::min(glance * 2, longest_glance);
    }
    return info.si_pid != 0;
}

}  // namespace

Result<ProgramEnd> run_to_end(const CommandLink& command, const ProgramTerms& terms,
                              const Stop& stop) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        return failure("cannot be run: " + error_text());
    }
    const Descriptor reading(ends[0]);
    const Result<pid_t> child =
        spawn_meter_program(command, Descriptor(ends[1]).get(), terms.with_errors);
    if (!child) {
        return failure(child.error());
    }
    const Time deadline = monotonic_now() + terms.timeout;
    std::string output = read_output(reading.get(), terms.most_bytes, deadline, stop);
    const bool too_long = output.size() > terms.most_bytes;
    const bool exited = !too_long && await_exit(*child, deadline, stop);
    kill(-*child, SIGKILL);
    int status = 0;
    waitpid(*child, &status, 0);

    if (too_long) {
        return failure(fmt::format("printed more than {} KiB", terms.most_bytes / 1024));
    }
    if (!exited) {
        return failure("did not finish within " + headroom::to_text(terms.timeout));
    }
    if (WIFSIGNALED(status)) {
        return failure(fmt::format("was ended by signal {}", WTERMSIG(status)));
    }
    return ProgramEnd{WEXITSTATUS(status), std::move(output)};
}

Result<std::string> output_of(const CommandLink& command, Duration timeout, const Stop& stop) {
    return run_to_end(command, {timeout}, stop).and_then([](ProgramEnd end) -> Result<std::string> {
        if (end.status != 0) {
            return failure(fmt::format("exited with status {}", end.status));
        }
        return std::move(end.output);
    });
}

}  // namespace headroom::hal
