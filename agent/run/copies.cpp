#include "agent/run/copies.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <vector>

#include "hal/system/descriptor.hpp"
#include "hal/system/null_ended.hpp"
#include "policy/staging/staging_terms.hpp"

namespace headroom::agent {
namespace {

constexpr int exit_rsync_unrunnable = 127;

std::vector<std::string> between_colons(std::string_view text) {
    std::vector<std::string> pieces(1);
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text.substr(at, 2) == "\\:") {
            pieces.back() += text[++at];
        } else if (text[at] == ':') {
            pieces.emplace_back();
        } else {
            pieces.back() += text[at];
        }
    }
    return pieces;
}

/// In this process's group, so that ssh can ask on the terminal. It has none of the job's input or
/// output.
[[noreturn]] void become_rsync(std::vector<std::string> words, pid_t parent) {
    std::signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    const std::vector<char*> argv = hal::null_ended(words);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (getppid() == parent) {
        execvp(argv.front(), argv.data());
    }
    _exit(exit_rsync_unrunnable);
}

}  // namespace

Result<Copy> parse_copy(std::string_view text, bool inward) {
    std::vector<std::string> pieces = between_colons(text);
    Copy copy{.near = inward ? pieces.back() : pieces.front(), .inward = inward};
    pieces.erase(inward ? pieces.end() - 1 : pieces.begin());
    for (const std::string& piece : pieces) {
        copy.far += (&piece == pieces.data() ? "" : ":") + piece;
    }
    if (copy.near.empty() || pieces.empty() || pieces.front().empty()) {
        return failure(fmt::format(R"("{}" is not SRC:DST; write it like "{}")", text,
                                   inward ? "/data/set/:/scratch/set" : "/scratch/out/:/data/out"));
    }
    copy.remote = pieces.size() > 1 && pieces.front().find('/') == std::string::npos;
    if (copy.remote &&
        (copy.far.starts_with('-') || pieces.front().find("@-") != std::string::npos)) {
        return failure(
            fmt::format(R"("{}" is no host; begin a local path with ./)", pieces.front()));
    }
    copy.near = std::filesystem::absolute(copy.near);
    copy.far = copy.remote ? copy.far : std::filesystem::absolute(copy.far).string();
    return copy;
}

std::int64_t mebibytes_under(const std::string& path) {
    namespace fs = std::filesystem;
    std::uintmax_t bytes = 0;
    std::error_code error;
    const auto add = [&](const fs::directory_entry& entry) {
        std::error_code gone;
        const bool counts = !entry.is_symlink(gone) && entry.is_regular_file(gone);
        const std::uintmax_t size = counts ? entry.file_size(gone) : 0;
        bytes += gone ? 0 : size;
    };
    add(fs::directory_entry(fs::canonical(path, error), error));
    for (fs::recursive_directory_iterator next(path, fs::directory_options::skip_permission_denied,
                                               error);
         !error && next != fs::end(next); next.increment(error)) {
        add(*next);
    }
    return static_cast<std::int64_t>(
        std::min<std::uintmax_t>((bytes + (1U << 20U) - 1) >> 20U, Files::most_mib));
}

std::vector<std::string> links_under(const std::string& path) {
    namespace fs = std::filesystem;
    std::vector<std::string> links;
    std::error_code error;
    for (fs::recursive_directory_iterator next(path, error); !error && next != fs::end(next);
         next.increment(error)) {
        if (std::error_code gone; next->is_symlink(gone)) {
            links.push_back(next->path());
        }
    }
    return links;
}

Result<void> run_copy(const Copy& copy) {
    if (copy.inward || !copy.remote) {
        std::error_code left_to_rsync;
        create_directories(std::filesystem::path(copy.to()).parent_path(), left_to_rsync);
    }
    // By whole seconds, a file rewritten at the same size could pass for unchanged.
    std::vector<std::string> words{"rsync", "--archive", "--modify-window=-1"};
    if (copy.remote) {
        words.emplace_back("--protect-args");
    }
    // A copy of only the link would pass for a copy of the files.
    if (std::error_code unknown;
        !(copy.inward && copy.remote) && std::filesystem::is_symlink(copy.from(), unknown)) {
        words.emplace_back("--copy-links");
    }
    words.insert(words.end(), {"--", copy.from(), copy.to()});
    // If this came to us ignored, the kernel would discard rsync's status.
    std::signal(SIGCHLD, SIG_DFL);
    const pid_t parent = getpid();
    const pid_t rsync = fork();
    if (rsync == 0) {
        become_rsync(std::move(words), parent);
    }
    int status = 0;
    if (rsync < 0 || waitpid(rsync, &status, 0) != rsync) {
        return failure("cannot run rsync: " + hal::error_text());
    }
    if (WIFSIGNALED(status)) {
        return failure(fmt::format("rsync was ended by signal {}", WTERMSIG(status)));
    }
    if (WEXITSTATUS(status) != 0) {
        return failure(fmt::format("rsync ended with status {}", WEXITSTATUS(status)));
    }
    return {};
}

}  // namespace headroom::agent
