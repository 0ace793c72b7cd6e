#include "agent/daemon/channel.hpp"

#include "policy/quantity_text.hpp"

namespace headroom::agent {

using boost::system::error_code;

Channel::Channel(Stream stream, std::size_t longest_line)
    : stream_(std::move(stream)),
      timer_(stream_.socket().get_executor()),
      longest_line_(longest_line) {}

void Channel::start(Handlers handlers) {
    handlers_ = std::move(handlers);
    read();
}

void Channel::start_heartbeats(std::function<bool()> in_health,
                               std::chrono::steady_clock::time_point phase) {
    in_health_ = std::move(in_health);
    phase_ = phase;
    await_beat();
}

void Channel::await_beat() {
    const auto now = std::chrono::steady_clock::now();
    timer_.expires_at(now - (now - phase_) % heartbeat + heartbeat);
    timer_.async_wait([self = shared_from_this()](error_code cancelled) {
        if (!cancelled && self->open_) {
            self->beat();
        }
    });
}

// Beats are counted, not seconds, so that a stall of this process is not blamed on the peer.
void Channel::beat() {
    if (++silent_beats_ > most_silent_beats) {
        lose("silent for " + to_text(Duration{heartbeat * most_silent_beats}));
        return;
    }
    if (in_health_()) {
        send("");
    }
    await_beat();
}

void Channel::send(std::string_view line) {
    if (!open_ || clogged_) {
        return;
    }
    if (unsent_.size() > longest_line_ * most_lines_unsent) {
        clogged_ = true;
        shut();
        return;
    }
    unsent_.append(line).push_back('\n');
    if (being_sent_.empty()) {
        write();
    }
}

void Channel::close() {
    if (!std::exchange(open_, false)) {
        return;
    }
    timer_.expires_after(heartbeat);
    timer_.async_wait([self = shared_from_this()](error_code /*cancelled*/) { self->shut(); });
    if (being_sent_.empty()) {
        finish();
    }
}

void Channel::part() {
    parting_ = true;
    close();
}

void Channel::finish() {
    if (parting_) {
        stream_.stop_writing();
    } else {
        shut();
    }
}

void Channel::read() {
    stream_.read_some(chunk_, [self = shared_from_this()](const Result<std::size_t>& size) {
        if (self->clogged_) {
            self->lose("it does not read what it is sent");
        } else if (size) {
            self->take({self->chunk_.data(), *size});
            self->read();
        } else if (self->open_) {
            self->lose(size.error());
        } else if (self->being_sent_.empty()) {
            self->shut();
        }
    });
}

void Channel::take(std::string_view bytes) {
    while (open_ && !bytes.empty()) {
        const std::size_t end = bytes.find('\n');
        line_.append(bytes.substr(0, end));
        if (line_.size() >= longest_line_) {
            lose("a message is too long");
            return;
        }
        if (end == std::string_view::npos) {
            return;
        }
        bytes.remove_prefix(end + 1);
        silent_beats_ = 0;
        last_heard_ = std::chrono::steady_clock::now();
        if (!line_.empty()) {
            handlers_.on_line(std::exchange(line_, {}));
        }
    }
}

void Channel::write() {
    being_sent_ = std::exchange(unsent_, {});
    stream_.write(being_sent_, [self = shared_from_this()](const Result<std::size_t>& sent) {
        // The reader reports a failure, once it has had the peer's last words.
        self->being_sent_.clear();
        if (sent && !self->unsent_.empty()) {
            self->write();
        } else if (!self->open_) {
            self->finish();
        }
    });
}

void Channel::lose(const std::string& why) {
    if (std::exchange(open_, false)) {
        shut();
        handlers_.on_lost(why);
    }
}

void Channel::shut() {
    stream_.close();
    timer_.cancel();
}

}  // namespace headroom::agent
