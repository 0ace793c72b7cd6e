#include "hal/gpus/cuda_call.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <thread>
#include <vector>

#include "hal/gpus/cuda_moves.hpp"
#include "hal/system/null_ended.hpp"

// The child's standard input is a socket. It sends one packet, `cuda_done` or what went wrong.
// The parent answers `cuda_done` to say that it has heard.

namespace headroom::hal {
namespace {

constexpr std::string_view cuda_call_flag = "--serve-cuda-call";
constexpr std::string_view cuda_done = "done";

void send_packet(int socket, std::string_view packet) {
    send(socket, packet.data(), packet.size(), MSG_NOSIGNAL);
}

/// Empty once the other end has gone. Absent if there is none yet.
std::optional<std::string> receive_packet(int socket, int flags) {
    std::array<char, 1024> packet{};
    const ssize_t size = recv(socket, packet.data(), packet.size(), flags);
    if (size < 0 && errno == EAGAIN) {
        return std::nullopt;
    }
    return std::string(packet.data(), size > 0 ? static_cast<std::size_t>(size) : 0);
}

Result<void> spawn_cuda_child(const CudaOrder& order, const Descriptor& socket) {
    std::vector<std::string> words{"headroom-node",
                                   std::string(cuda_call_flag),
                                   order.move == CudaMove::save ? "save" : "restore",
                                   std::to_string(order.target.pid),
                                   std::to_string(order.target.started),
                                   std::to_string(order.lock_timeout.count()),
                                   order.library};
    const std::vector<char*> argv = null_ended(words);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket.get(), STDIN_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    // Neither the terminal nor a service manager's SIGTERM may interrupt the driver.
    sigset_t polite;
    sigemptyset(&polite);
    for (const int signal : {SIGTERM, SIGINT, SIGHUP}) {
        sigaddset(&polite, signal);
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &polite);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

    pid_t child = 0;
    const int error =
        posix_spawn(&child, order.program.c_str(), &files, &attributes, argv.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (error != 0) {
        return failure(fmt::format("cannot run {}: {}", order.program, error_text(error)));
    }
    std::thread([child] { TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0)); }).detach();
    return {};
}

Result<void> check_cuda_target(ProcessId target) {
    if (!is_alive(target)) {
        return failure("the process has ended");
    }
    if (is_held_still(target.pid)) {
        return failure("the process is frozen or stopped, which would hang the CUDA driver");
    }
    return {};
}

bool serve_cuda_order(CudaOrder order) {
    // An abandoned call may still be at work on this process.
    const Descriptor turn(
        open(fmt::format("/proc/{}", order.target.pid).c_str(), O_RDONLY | O_CLOEXEC));
    flock(turn.get(), LOCK_EX);
    if (receive_packet(STDIN_FILENO, MSG_DONTWAIT)) {
        return false;  // Abandoned while it waited for its turn.
    }
    const Result<void> outcome =
        check_cuda_target(order.target).and_then([&] { return perform_cuda_move(order); });
    send_packet(STDIN_FILENO, outcome ? cuda_done : outcome.error());
    if (outcome && order.move == CudaMove::save && receive_packet(STDIN_FILENO, 0) != cuda_done) {
        order.move = CudaMove::restore;
        if (const Result<void> undone = perform_cuda_move(order); !undone) {
            fmt::print(stderr, "cannot undo the checkpoint of process {}: {}\n", order.target.pid,
                       undone.error());
        }
        return false;
    }
    return outcome.has_value();
}

}  // namespace

CudaCall::CudaCall(const CudaOrder& order) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        outcome_ = failure("cannot call the CUDA driver: " + error_text());
        return;
    }
    child_ = Descriptor(ends[0]);
    if (Result<void> spawned = spawn_cuda_child(order, Descriptor(ends[1])); !spawned) {
        outcome_ = std::move(spawned);
    }
}

const std::optional<Result<void>>& CudaCall::outcome() {
    const std::optional<std::string> said =
        outcome_ ? std::nullopt : receive_packet(child_.get(), MSG_DONTWAIT);
    if (said == cuda_done) {
        send_packet(child_.get(), cuda_done);
        outcome_.emplace();
    } else if (said) {
        outcome_ = failure(said->empty() ? "the call to the CUDA driver crashed" : *said);
    }
    return outcome_;
}

std::optional<int> serve_cuda_call(int argc, char** argv) {
    const std::vector<std::string> words(argv, argv + argc);
    if (words.size() != 7 || words[1] != cuda_call_flag) {
        return std::nullopt;
    }
    const auto number = [&](std::size_t at) {
        return std::strtoll(words[at].c_str(), nullptr, 10);
    };
    const bool served = serve_cuda_order(
        {.move = words[2] == "save" ? CudaMove::save : CudaMove::restore,
         .target = {static_cast<pid_t>(number(3)), static_cast<std::uint64_t>(number(4))},
         .library = words[6],
         .lock_timeout = Duration{number(5)}});
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace headroom::hal
