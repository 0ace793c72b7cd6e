#include "agent/run/child.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <sstream>

#include "agent/program/text_table.hpp"
#include "agent/run/job_plan.hpp"
#include "hal/processes/enclosure.hpp"
#include "hal/system/null_ended.hpp"

namespace headroom::agent {
namespace {

constexpr int exit_not_runnable = 126;
constexpr int exit_not_found = 127;

int say_unrunnable(const std::string& program, int error) {
    const std::string why =
        error == ENOENT ? "command not found" : std::generic_category().message(error);
    say(fmt::format("{}: {}", program, why));
    return error == ENOENT ? exit_not_found : exit_not_runnable;
}

/// The files that `execvp` would try.
std::vector<std::filesystem::path> candidates_for(const std::string& program) {
    if (program.empty() || program.find('/') != std::string::npos) {
        return {program};
    }
    const char* path = std::getenv("PATH");
    std::istringstream folders(std::string(path != nullptr ? path : "/bin:/usr/bin") + ':');
    std::vector<std::filesystem::path> files;
    for (std::string folder; std::getline(folders, folder, ':');) {
        files.push_back(std::filesystem::path(folder) / program);
    }
    return files;
}

[[noreturn]] void become(std::vector<std::string> command, const Child::Variables& variables,
                         int gate) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (char released = 0; read(gate, &released, 1) != 1) {
        _exit(exit_not_runnable);
    }
    const sigset_t none{};
    sigprocmask(SIG_SETMASK, &none, nullptr);
    setenv(hal::leader_variable, std::to_string(getpid()).c_str(), 1);
    for (const auto& [name, value] : variables) {
        setenv(name.c_str(), value.c_str(), 1);
    }
    const std::vector<char*> argv = hal::null_ended(command);
    execvp(argv.front(), argv.data());
    _exit(say_unrunnable(command.front(), errno));
}

}  // namespace

// Not fmt::print, which throws: a closed standard error is no reason to end a job.
void say(const std::string& text) {
    std::fputs(fmt::format("headroom: {}\n", printable(text)).c_str(), stderr);
}

int say_killed(const std::string& job) {
    say(job + " was killed by Headroom");
    return exit_killed;
}

std::optional<int> refuse_unrunnable(const std::string& program) {
    int error = ENOENT;
    for (const std::filesystem::path& file : candidates_for(program)) {
        std::error_code unreachable;
        if (is_regular_file(file, unreachable) && access(file.c_str(), X_OK) == 0) {
            return std::nullopt;
        }
        error = exists(file, unreachable) ? EACCES : error;
    }
    return say_unrunnable(program, error);
}

Child::Child(std::vector<std::string> command, Variables variables)
    : variables_(std::move(variables)) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot start the command");
    }
    gate_ = hal::Descriptor(ends[0]);
    const hal::Descriptor far_end(ends[1]);
    // If this came to us ignored, the kernel would discard the command's status.
    std::signal(SIGCHLD, SIG_DFL);
    pid_ = fork();
    if (pid_ < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot start the command");
    }
    if (pid_ == 0) {
        gate_ = hal::Descriptor();
        become(std::move(command), variables_, far_end.get());
    }
    setpgid(pid_, pid_);
}

Child::~Child() {
    if (!reaped_) {
        kill(-pid_, SIGKILL);
        kill(pid_, SIGKILL);
        wait();
    }
}

std::optional<int> Child::news() {
    int status = 0;
    if (reaped_ || waitpid(pid_, &status, WNOHANG | WUNTRACED) <= 0) {
        return std::nullopt;
    }
    reaped_ = !WIFSTOPPED(status);
    return status;
}

int Child::wait() {
    int status = 0;
    waitpid(pid_, &status, 0);
    reaped_ = true;
    return status;
}

void Child::release() {
    send(gate_.get(), "", 1, MSG_NOSIGNAL);
    gate_ = hal::Descriptor();
}

std::unique_ptr<Child> fork_hook(const std::string& script, const Child& command) {
    Child::Variables variables = command.variables();
    variables[hal::leader_variable] = std::to_string(command.pid());
    return std::make_unique<Child>(std::vector<std::string>{"/bin/sh", "-c", script},
                                   std::move(variables));
}

}  // namespace headroom::agent
