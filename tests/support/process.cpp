#include "tests/support/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "hal/system/null_ended.hpp"

namespace headroom::test {
namespace {

std::optional<std::string> rest_of_line(const std::string& output, std::string_view text) {
    const std::size_t found = output.find(text);
    if (found == std::string::npos) {
        return std::nullopt;
    }
    const std::size_t start = found + text.size();
    const std::size_t end = output.find('\n', start);
    if (end == std::string::npos) {
        return std::nullopt;
    }
    // A daemon's message is quoted, and ends its line.
    const bool is_logged = output.compare(output.rfind('\n', found) + 1, 5, "time=") == 0;
    return output.substr(
        start, end - start - (is_logged && end > start && output[end - 1] == '"' ? 1 : 0));
}

/// Through env(1), which sets the folder and the variables, and gives 127 for a missing program.
pid_t spawn(const Words& words, const Surroundings& surroundings,
            const std::filesystem::path& streams) {
    Words line{"env", "--default-signal"};
    if (!surroundings.folder.empty()) {
        line.push_back("--chdir=" + surroundings.folder.string());
    }
    line.insert(line.end(), surroundings.environment.begin(), surroundings.environment.end());
    line.insert(line.end(), words.begin(), words.end());
    const std::vector<char*> argv = hal::null_ended(line);

    posix_spawn_file_actions_t files{};
    posix_spawn_file_actions_init(&files);
    constexpr int appending = O_WRONLY | O_CREAT | O_APPEND;
    posix_spawn_file_actions_addopen(&files, 0, (streams / "in").c_str(), O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, 1, (streams / "out").c_str(), appending, 0600);
    posix_spawn_file_actions_addopen(&files, 2, (streams / "err").c_str(), appending, 0600);
    posix_spawnattr_t attributes{};
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    pid_t pid = 0;
    const int error = posix_spawnp(&pid, "env", &files, &attributes, argv.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (error != 0) {
        throw std::system_error(error, std::generic_category(), words.front());
    }
    return pid;
}

}  // namespace

bool eventually(const std::function<bool()>& condition, std::chrono::milliseconds deadline) {
    const auto end = std::chrono::steady_clock::now() + deadline;
    for (std::chrono::milliseconds pause{1}; !condition();
         pause = std::min(pause * 2, std::chrono::milliseconds{50})) {
        if (std::chrono::steady_clock::now() > end) {
            return false;
        }
        std::this_thread::sleep_for(pause);
    }
    return true;
}

Process::Process(const Words& words, const Surroundings& surroundings) : program_(words.front()) {
    streams_.write("in", surroundings.input);
    pid_ = spawn(words, surroundings, streams_.path());
}

Process::~Process() {
    kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
}

bool Process::running() const { return !ending(); }
std::string Process::out() const { return contents_of(streams_.path() / "out"); }
std::string Process::err() const { return contents_of(streams_.path() / "err"); }
void Process::signal(int number) const { kill(pid_, number); }

std::string Process::await(std::string_view text) {
    std::optional<std::string> rest;
    const bool settled = eventually([&] {
        const bool ended = !running();
        rest = rest_of_line(out(), text);
        if (!rest) {
            rest = rest_of_line(err(), text);
        }
        return rest || ended;
    });
    if (!settled || !rest) {
        give_up(fmt::format(R"(never wrote "{}")", text));
    }
    return *rest;
}

Finished Process::wait() {
    if (!eventually([&] { return !running(); }, patience * 2)) {
        give_up("did not end");
    }
    Finished finished = *ending();
    finished.out = out();
    finished.err = err();
    return finished;
}

std::optional<Finished> Process::ending() const {
    // Left unreaped until destruction, so that its id cannot pass to a stranger.
    siginfo_t info{};
    waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT);
    if (info.si_pid == 0) {
        return std::nullopt;
    }
    if (info.si_code == CLD_EXITED) {
        return Finished{.status = info.si_status};
    }
    return Finished{.status = 128 + info.si_status, .signal = info.si_status};
}

void Process::give_up(std::string_view what) const {
    throw std::runtime_error(fmt::format("{} {}. It wrote:\n{}{}", program_, what, out(), err()));
}

Words followed_by(Words first, const Words& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

std::string standin_path(std::string_view name) {
    return program_path("headroom").parent_path().parent_path() / "standin" / name;
}

Finished run(const Words& words, const Surroundings& surroundings) {
    return Process(words, surroundings).wait();
}

Finished run_headroom(Words words, const Surroundings& surroundings) {
    words.insert(words.begin(), program_path("headroom"));
    return run(words, surroundings);
}

}  // namespace headroom::test
