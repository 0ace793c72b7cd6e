#include "agent/daemon/log.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <functional>
#include <sstream>
#include <vector>

#include "agent/program/log_fields.hpp"
#include "tests/support/doctest.hpp"

namespace headroom::agent {
namespace {

/// What a log writes to a pipe that nobody reads until `burst` is over.
std::vector<std::string> lines_after(const std::function<void(Log&)>& burst) {
    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    auto log = std::make_unique<Log>(ends[1]);
    burst(*log);
    log->info("last");
    std::string text;
    for (std::array<char, 1 << 16> bytes{}; !text.ends_with("msg=last\n");) {
        const ssize_t count = read(ends[0], bytes.data(), bytes.size());
        REQUIRE(count > 0);
        text.append(bytes.data(), static_cast<std::size_t>(count));
    }
    log.reset();
    close(ends[0]);
    close(ends[1]);
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) {
        lines.push_back(line);
    }
    lines.pop_back();
    return lines;
}

}  // namespace

TEST_CASE("a value in the log can neither end its line nor forge a key") {
    const auto logged = [](std::string_view value) { return LogFields().add("k", value).text(); };
    CHECK(logged("ml/train-1.2") == "k=ml/train-1.2");
    CHECK(logged("") == R"(k="")");
    CHECK(logged("a=b") == R"(k="a=b")");
    CHECK(logged(R"(x" action=kill y=\)") == R"(k="x\" action=kill y=\\")");
    CHECK(logged("a\nb\r\x1b[2J\u0085\u2028\xff\u00e9") == "k=\"a?b??[2J??\u00e9\"");
    CHECK(LogFields().add("a_w", 1'500'000.0).add("b_w", 0.125).text() == "a_w=1500000 b_w=0.125");
    CHECK(utc_text(std::chrono::milliseconds{86'400'007}) == "1970-01-02T00:00:00.007Z");
}

TEST_CASE("the log keeps every line of a burst of twenty thousand decisions") {
    const std::vector<std::string> lines = lines_after([](Log& log) {
        for (int job = 0; job < 20'000; ++job) {
            log.write(Log::Level::info, fmt::format("msg={:x<220} job={}", "", job));
        }
        CHECK(log.dropped_lines() == 0);
    });
    REQUIRE(lines.size() == 20'000);
    CHECK(lines.front().starts_with("time=20"));
    CHECK(lines.back().ends_with(" job=19999"));
}

TEST_CASE("a log that is not read drops its oldest lines and says how many") {
    constexpr std::size_t written = 3000;
    std::uint64_t dropped = 0;
    const std::vector<std::string> lines = lines_after([&](Log& log) {
        for (std::size_t line = 0; line < written; ++line) {
            log.write(Log::Level::info, "msg=" + std::string(4000, 'x'));
        }
        dropped = log.dropped_lines();
    });
    constexpr std::string_view key = "level=warning dropped_lines=";
    std::size_t accounted_for = 0;
    for (const std::string& line : lines) {
        const std::size_t found = line.find(key);
        accounted_for +=
            found == std::string::npos ? 1 : std::stoul(line.substr(found + key.size()));
    }
    CHECK(dropped > 0);
    CHECK(accounted_for == written);
}

}  // namespace headroom::agent
