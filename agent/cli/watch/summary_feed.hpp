#pragma once

#include <chrono>
#include <future>

#include "agent/cli/api_client.hpp"
#include "policy/units.hpp"

namespace headroom::agent::watch {

/// Keeps asking the controller, on another thread, so that one that hangs cannot hang the terminal.
class SummaryFeed {
public:
    using Clock = std::chrono::steady_clock;

    SummaryFeed(ApiTarget api, Duration every) : api_(std::move(api)), every_(every) {}

    /// Never waits. Returns whether there is news: an answer, or the lack of one. A refusal before
    /// any answer is a mistake of the caller's, and throws `InputError`.
    bool advance();

    /// The last `/v1/summary`, with the forecast's domains as `forecast`. Null before the first.
    [[nodiscard]] const boost::json::value& summary() const { return summary_; }
    [[nodiscard]] std::chrono::system_clock::time_point heard_at() const { return heard_at_; }
    /// Why the summary is out of date. Empty while it is not.
    [[nodiscard]] const std::string& trouble() const { return trouble_; }

private:
    void ask(Clock::time_point now);
    void take_answer(Clock::time_point now);

    ApiTarget api_;
    Duration every_;
    std::future<boost::json::object> answer_;
    Clock::time_point asked_at_;
    Clock::time_point ask_at_;
    Clock::time_point forecast_at_;
    std::chrono::system_clock::time_point heard_at_;
    boost::json::value summary_;
    std::string trouble_;
};

}  // namespace headroom::agent::watch
