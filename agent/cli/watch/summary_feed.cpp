#include "agent/cli/watch/summary_feed.hpp"

namespace headroom::agent::watch {
namespace {

constexpr std::chrono::seconds answer_overdue_after{4};
/// A forecast costs the controller far more than a summary, and changes slowly.
constexpr std::chrono::seconds between_forecasts{30};

}  // namespace

bool SummaryFeed::advance() {
    const Clock::time_point now = Clock::now();
    if (!answer_.valid()) {
        if (now >= ask_at_) {
            ask(now);
        }
        return false;
    }
    if (answer_.wait_for(Duration{}) == std::future_status::ready) {
        take_answer(now);
        return true;
    }
    if (trouble_.empty() && now > asked_at_ + answer_overdue_after) {
        trouble_ = "the controller at " + to_text(api_.address) + " is silent";
        return true;
    }
    return false;
}

void SummaryFeed::ask(Clock::time_point now) {
    asked_at_ = now;
    ask_at_ = now + every_;
    answer_ = std::async(std::launch::async, [api = api_, foresee = now >= forecast_at_] {
        boost::json::object summary = call_api(api, "GET", {"summary"});
        if (foresee) {
            boost::json::object forecast = call_api(api, "GET", {"forecast"});
            summary["forecast"] = std::move(forecast.at("domains"));
        }
        return summary;
    });
}

void SummaryFeed::take_answer(Clock::time_point now) {
    try {
        boost::json::object summary = answer_.get();
        if (summary.contains("forecast")) {
            forecast_at_ = now + between_forecasts;
        } else {
            summary["forecast"] = summary_.at("forecast");
        }
        summary_ = std::move(summary);
        heard_at_ = std::chrono::system_clock::now();
        trouble_.clear();
    } catch (const std::runtime_error& error) {
        if (summary_.is_null() && dynamic_cast<const InputError*>(&error) != nullptr) {
            throw;
        }
        trouble_ = error.what();
        forecast_at_ = now;
    }
}

}  // namespace headroom::agent::watch
