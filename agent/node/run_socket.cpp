#include "agent/node/run_socket.hpp"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <boost/asio/post.hpp>

#include "agent/program/text_table.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

constexpr std::chrono::seconds answer_wait{10};
/// A user may make a call or send a message this often, and be ahead by enough to start or rejoin
/// all of their jobs at once.
constexpr Duration word_cost = std::chrono::milliseconds{5};
constexpr Duration word_credit = word_cost * 2000;

std::string name_of_user(uid_t uid) {
    const passwd* entry = getpwuid(uid);
    return entry != nullptr ? printable(std::string(entry->pw_name).substr(0, longest_name))
                            : std::to_string(uid);
}

}  // namespace

RunSocket::RunSocket(boost::asio::io_context& io, const std::filesystem::path& path,
                     Handlers handlers)
    : io_(io),
      handlers_(std::move(handlers)),
      listener_(io, path, [this](Socket socket) { admit(std::move(socket)); }) {}

void RunSocket::admit(Socket socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(socket.native_handle(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
        return;
    }
    const auto caller = std::make_shared<Caller>(
        Caller{.pid = peer.pid,
               .uid = peer.uid,
               .privileged = peer.uid == 0 || peer.uid == geteuid(),
               .channel = std::make_shared<Channel>(std::move(socket), longest_local_line),
               .deadline = boost::asio::steady_timer(io_)});
    if (too_talkative(*caller)) {
        return;
    }
    if (callers_.size() >= most_jobs_on_node + (caller->privileged ? 1 : 0)) {
        refuse(caller, {fmt::format("this node has {} jobs already", most_jobs_on_node)});
        return;
    }
    if (crowds_others(*caller)) {
        return;
    }
    callers_.insert(caller);
    post(name_finder_, [this, caller] {
        post(io_, [this, caller, user = name_of_user(caller->uid)] {
            caller->user = user;
            serve(caller);
        });
    });
}

bool RunSocket::crowds_others(const Caller& caller) const {
    const auto jobless = std::ranges::count_if(
        callers_, [&](const CallerPtr& other) { return other->uid == caller.uid && !other->job; });
    return !caller.privileged && exceeds_share(static_cast<std::size_t>(jobless), callers_.size());
}

bool RunSocket::too_talkative(const Caller& caller) {
    const Time now = hal::monotonic_now();
    std::erase_if(paid_up_, [&](const auto& user) { return user.second < now; });
    Time& paid_up = paid_up_.try_emplace(caller.uid, now).first->second;
    if (paid_up > now + word_credit) {
        return !caller.privileged;
    }
    paid_up += word_cost;
    return false;
}

void RunSocket::serve(const CallerPtr& caller) {
    // Weak, since the caller owns the channel. `callers_` has it for as long as that is open.
    const std::weak_ptr<Caller> weak = caller;
    const auto hear = [this, weak](std::string_view line) {
        const CallerPtr speaker = weak.lock();
        speaker->deadline.cancel();
        if (too_talkative(*speaker)) {
            dismiss(speaker);
        } else if (const Result<FromRun> message = decode<FromRun>(line)) {
            handlers_.on_message(speaker, *message);
        } else {
            refuse(speaker, {"the node agent " + message.error()});
        }
    };
    caller->channel->start({.on_line = hear, .on_lost = [this, weak](const std::string& /*why*/) {
                                dismiss(weak.lock());
                            }});
    await_answer(caller);
}

void RunSocket::await_answer(const CallerPtr& caller) {
    caller->deadline.expires_after(answer_wait);
    caller->deadline.async_wait([this, caller](boost::system::error_code cancelled) {
        if (!cancelled) {
            dismiss(caller);
        }
    });
}

void RunSocket::refuse(const CallerPtr& caller, const Refusal& refusal) {
    caller->tell(refusal);
    dismiss(caller);
}

void RunSocket::dismiss(const CallerPtr& caller) {
    caller->channel->close();
    caller->deadline.cancel();
    if (callers_.erase(caller) > 0) {
        post(io_, [this, caller] { handlers_.on_left(caller); });
    }
}

}  // namespace headroom::agent
