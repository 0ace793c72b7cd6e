#include "agent/daemon/log.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "agent/program/log_fields.hpp"

namespace headroom::agent {
namespace {

constexpr std::chrono::seconds last_lines_wait{2};

std::string dated_line(Log::Level level, std::string_view fields) {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return fmt::format("time={} level={} {}\n",
                       utc_text(std::chrono::floor<std::chrono::microseconds>(now)),
                       level == Log::Level::info ? "info" : "warning", fields);
}

/// Not through stdio, whose lock a blocked write would hold, so that the program could not exit.
void write_whole_line(int descriptor, std::string_view line) {
    while (!line.empty()) {
        const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, line.data(), line.size()));
        if (written <= 0) {
            return;
        }
        line.remove_prefix(static_cast<std::size_t>(written));
    }
}

}  // namespace

class Log::Backlog {
public:
    void add(std::string line) {
        const std::scoped_lock lock(mutex_);
        bytes_ += line.size();
        lines_.push_back(std::move(line));
        while (bytes_ > most_unwritten_bytes) {
            pop();
            ++dropped_;
        }
        changed_.notify_all();
    }

    /// Waits for a line. There is none once it is closed and empty.
    std::optional<std::string> next() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return !lines_.empty() || closed_; });
        if (const std::uint64_t gap = dropped_ - std::exchange(confessed_, dropped_); gap > 0) {
            return dated_line(Level::warning,
                              LogFields()
                                  .add("dropped_lines", std::to_string(gap))
                                  .add("msg", "lines are missing here: the log was read too slowly")
                                  .text());
        }
        if (lines_.empty()) {
            drained_ = true;
            changed_.notify_all();
            return std::nullopt;
        }
        return pop();
    }

    /// Returns whether all was written in time, which a blocked reader could put off for ever.
    bool close() {
        std::unique_lock lock(mutex_);
        closed_ = true;
        changed_.notify_all();
        return changed_.wait_for(lock, last_lines_wait, [this] { return drained_; });
    }

    [[nodiscard]] std::uint64_t dropped() const {
        const std::scoped_lock lock(mutex_);
        return dropped_;
    }

private:
    std::string pop() {
        std::string line = std::move(lines_.front());
        lines_.pop_front();
        bytes_ -= line.size();
        return line;
    }

    mutable std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::string> lines_;
    std::size_t bytes_ = 0;
    std::uint64_t dropped_ = 0;
    std::uint64_t confessed_ = 0;
    bool closed_ = false;
    bool drained_ = false;
};

Log::Log(int descriptor)
    : backlog_(std::make_shared<Backlog>()), writer_([descriptor, backlog = backlog_] {
          while (const std::optional<std::string> line = backlog->next()) {
              write_whole_line(descriptor, *line);
          }
      }) {}

Log::~Log() {
    if (backlog_->close()) {
        writer_.join();
    } else {
        writer_.detach();
    }
}

void Log::info(std::string_view message) {
    write(Level::info, LogFields().add("msg", message).text());
}

void Log::warn(std::string_view message) {
    write(Level::warning, LogFields().add("msg", message).text());
}

void Log::write(Level level, std::string_view fields) { backlog_->add(dated_line(level, fields)); }

std::uint64_t Log::dropped_lines() const { return backlog_->dropped(); }

}  // namespace headroom::agent
