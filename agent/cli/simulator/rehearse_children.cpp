#include "agent/cli/simulator/rehearse_children.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <fstream>

#include "hal/system/null_ended.hpp"

namespace headroom::agent {

// Not posix_spawn, which cannot ask for the child to die with its parent.
RehearsalChild::RehearsalChild(std::vector<std::string> words, std::filesystem::path log,
                               std::vector<std::string> environment)
    : name_(words.front()), log_(std::move(log)) {
    words.front() = std::filesystem::read_symlink("/proc/self/exe").replace_filename(name_);
    if (access(words.front().c_str(), X_OK) != 0) {
        throw std::system_error(errno, std::generic_category(), words.front());
    }
    if (const char* path = std::getenv("PATH")) {
        environment.push_back(fmt::format("PATH={}", path));
    }
    const std::vector<char*> arguments = hal::null_ended(words);
    const std::vector<char*> variables = hal::null_ended(environment);
    const hal::Descriptor output(open(log_.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0644));
    std::array<int, 2> ends{};
    if (!output || pipe(ends.data()) != 0) {
        throw std::system_error(errno, std::generic_category(), log_);
    }
    const hal::Descriptor far_end(ends[0]);
    input_ = hal::Descriptor(ends[1]);
    pid_ = fork();
    if (pid_ < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot start " + name_);
    }
    if (pid_ == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setsid();
        dup2(far_end.get(), STDIN_FILENO);
        dup2(output.get(), STDOUT_FILENO);
        dup2(output.get(), STDERR_FILENO);
        closefrom(STDERR_FILENO + 1);
        execve(arguments.front(), arguments.data(), variables.data());
        _exit(EXIT_FAILURE);
    }
}

RehearsalChild::~RehearsalChild() {
    if (!status_) {
        kill(pid_, SIGKILL);
        waitpid(pid_, nullptr, 0);
    }
}

std::optional<int> RehearsalChild::status() {
    if (int raw = 0; !status_ && waitpid(pid_, &raw, WNOHANG) == pid_) {
        status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
    }
    return status_;
}

std::optional<std::string> RehearsalChild::logged_after(const std::string& text) const {
    std::ifstream lines(log_);
    for (std::string line; std::getline(lines, line) && !lines.eof();) {
        if (const std::size_t found = line.find(text); found != std::string::npos) {
            const std::size_t start = found + text.size();
            return line.substr(start, line.find('"', start) - start);
        }
    }
    return std::nullopt;
}

void RehearsalChild::report_failure() const {
    std::ifstream lines(log_);
    std::string last;
    for (std::string line; std::getline(lines, line);) {
        last = line;
    }
    throw std::runtime_error(
        fmt::format("{} ended with status {}: {}", name_, status_.value_or(0), last));
}

}  // namespace headroom::agent
