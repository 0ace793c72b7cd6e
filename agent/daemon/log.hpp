#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <thread>

namespace headroom::agent {

/// Lines in logfmt, each with its time and level, written by a thread of their own so that the
/// caller never waits. Beyond `most_unwritten_bytes` the oldest are dropped, and a line says so.
class Log {
public:
    /// Room for a decision on each of 30,000 jobs at once.
    static constexpr std::size_t most_unwritten_bytes = 8 << 20;
    enum class Level : std::uint8_t { info, warning };

    /// By default, to standard error.
    explicit Log(int descriptor = 2);
    Log(const Log&) = delete;
    Log& operator=(const Log&) = delete;
    ~Log();

    void info(std::string_view message);
    void warn(std::string_view message);
    /// `fields` come from a `LogFields`.
    void write(Level level, std::string_view fields);

    [[nodiscard]] std::uint64_t dropped_lines() const;

private:
    class Backlog;

    std::shared_ptr<Backlog> backlog_;
    std::thread writer_;
};

}  // namespace headroom::agent
