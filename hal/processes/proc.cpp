#include "hal/processes/proc.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <sstream>

#include "hal/system/descriptor.hpp"

namespace headroom::hal {
namespace {

struct Stat {
    ProcessInfo info;
    char state = 0;
    int threads = 0;

    [[nodiscard]] bool ended() const { return state == 'Z' || state == 'X'; }
};

/// The fields are those of proc(5). The second is a name, which can hold anything.
std::optional<Stat> read_stat(const std::string& path) {
    const std::string text = kernel_file(path);
    const std::size_t name_end = text.rfind(')');
    if (name_end == std::string::npos) {
        return std::nullopt;
    }
    std::istringstream words(text.substr(name_end + 1));
    const auto skip = [&](int count) {
        for (std::string word; count > 0; --count) {
            words >> word;
        }
    };
    Stat stat;
    words >> stat.state >> stat.info.parent >> stat.info.group;
    skip(14);
    words >> stat.threads;
    skip(1);
    words >> stat.info.id.started;
    return words ? std::optional(stat) : std::nullopt;
}

std::vector<pid_t> numbered_entries(const std::string& folder) {
    std::vector<pid_t> numbers;
    std::error_code gone;
    for (std::filesystem::directory_iterator entry(folder, gone); entry != end(entry);
         entry.increment(gone)) {
        const std::string name = entry->path().filename();
        if (pid_t number = 0;
            std::from_chars(name.data(), name.data() + name.size(), number).ec == std::errc{}) {
            numbers.push_back(number);
        }
    }
    return numbers;
}

bool all_threads_in(std::string_view states, pid_t pid) {
    const std::string tasks = fmt::format("/proc/{}/task", pid);
    return std::ranges::all_of(numbered_entries(tasks), [&](pid_t thread) {
        const std::optional<Stat> stat = read_stat(fmt::format("{}/{}/stat", tasks, thread));
        return !stat || stat->ended() || states.find(stat->state) != std::string_view::npos;
    });
}

}  // namespace

std::optional<ProcessInfo> process_info(pid_t pid) {
    std::optional<Stat> stat = read_stat(fmt::format("/proc/{}/stat", pid));
    // The first thread can end while others work on.
    if (!stat || (stat->ended() && stat->threads <= 1)) {
        return std::nullopt;
    }
    stat->info.id.pid = pid;
    return stat->info;
}

std::vector<ProcessInfo> all_processes() {
    std::vector<ProcessInfo> processes;
    for (const pid_t pid : numbered_entries("/proc")) {
        if (const std::optional<ProcessInfo> info = process_info(pid)) {
            processes.push_back(*info);
        }
    }
    return processes;
}

bool is_alive(ProcessId process) {
    const std::optional<ProcessInfo> info = process_info(process.pid);
    return info && info->id == process;
}

bool belongs_to(pid_t pid, uid_t user) {
    struct stat folder {};
    return stat(fmt::format("/proc/{}", pid).c_str(), &folder) == 0 && folder.st_uid == user;
}

std::optional<uid_t> user_of(pid_t pid) {
    const std::string status = kernel_file(fmt::format("/proc/{}/status", pid));
    constexpr std::string_view key = "\nUid:";
    const std::size_t line = status.find(key);
    if (line == std::string::npos) {
        return std::nullopt;
    }
    return static_cast<uid_t>(std::stoul(status.substr(line + key.size())));
}

bool is_stopped(pid_t pid) { return all_threads_in("Tt", pid); }
bool is_stopped_or_blocked(pid_t pid) { return all_threads_in("TtD", pid); }

bool survives_signal(pid_t pid, int signal) {
    std::istringstream status(kernel_file(fmt::format("/proc/{}/status", pid)));
    std::uint64_t signals = 0;
    for (std::string line; std::getline(status, line);) {
        if (line.starts_with("SigIgn:") || line.starts_with("SigCgt:")) {
            signals |= std::stoull(line.substr(line.find(':') + 1), nullptr, 16);
        }
    }
    return ((signals >> (signal - 1)) & 1U) != 0;
}

bool has_in_environment(pid_t pid, const std::string& entry) {
    const std::string environment = '\0' + kernel_file(fmt::format("/proc/{}/environ", pid));
    return environment.find('\0' + entry + '\0') != std::string::npos;
}

// Hybrid hosts mount version 2 beneath /sys/fs/cgroup, and containers mount only a part of it.
Result<std::filesystem::path> cgroup_folder_of(pid_t pid) {
    const std::string groups = '\n' + kernel_file(fmt::format("/proc/{}/cgroup", pid));
    if (const std::size_t line = groups.find("\n0::"); line != std::string::npos) {
        const std::size_t start = line + 4;
        const std::filesystem::path group = groups.substr(start, groups.find('\n', start) - start);
        std::istringstream mounts(kernel_file("/proc/self/mountinfo"));
        for (std::string mount; std::getline(mounts, mount);) {
            std::string word;
            std::string root;
            std::string point;
            std::istringstream(mount) >> word >> word >> word >> root >> point;
            const std::filesystem::path inside = group.lexically_relative(root);
            if (mount.find(" - cgroup2 ") != std::string::npos && !inside.empty() &&
                *inside.begin() != "..") {
                return (point / inside).lexically_normal();
            }
        }
    }
    return failure("cgroup version 2 is not mounted");
}

std::string boot_id() {
    const std::string line = kernel_file("/proc/sys/kernel/random/boot_id");
    return line.substr(0, line.find('\n'));
}

std::string kernel_file(const std::filesystem::path& path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    // Out of descriptors, every process would seem to have ended.
    if (!file && (errno == EMFILE || errno == ENFILE)) {
        throw std::system_error(errno, std::generic_category(), path);
    }
    std::string text;
    std::array<char, 4096> block{};
    for (ssize_t size = 0; (size = read(file.get(), block.data(), block.size())) > 0;) {
        text.append(block.data(), static_cast<std::size_t>(size));
    }
    return text;
}

}  // namespace headroom::hal
