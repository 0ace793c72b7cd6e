#include "agent/controller/page/shed_book.hpp"

#include <algorithm>

#include "agent/controller/page/summary.hpp"

namespace headroom::agent {
namespace {

constexpr std::size_t most_causes_kept = 8192;
constexpr std::size_t most_kills_counted = 1000;
constexpr Duration kills_shown_for = std::chrono::hours{1};

}  // namespace

void ShedBook::note(const Controller& controller, const std::vector<Decision>& decisions,
                    Time now) {
    std::size_t new_kills = 0;
    for (const Decision& decision : decisions) {
        const std::string_view action = decision.action;
        if (action == "throttle" || action == "shed" || action == "preempt") {
            // Only jobs that ended unheard can have filled it.
            if (causes_.size() >= most_causes_kept) {
                causes_.clear();
            }
            causes_[decision.subject] = decision.text;
        } else if (action == "end" || action == "admit") {
            causes_.erase(decision.subject);
        } else if (action == "kill") {
            kills_.push_front({now,
                               decision.shadow,
                               {{"name", decision.subject},
                                {"why", decision.text},
                                {"shadow", decision.shadow}}});
            ++new_kills;
        }
    }
    for (std::size_t at = 0; at < std::min(new_kills, most_jobs_listed); ++at) {
        boost::json::object& job = kills_[at].job;
        const std::optional<JobStatus> status = controller.job(now, job["name"].as_string());
        job["user"] = status ? status->request.user : "";
        job["title"] = status ? status->request.title : "";
    }
    while (kills_.size() > most_kills_counted) {
        kills_.pop_back();
    }
}

boost::json::value ShedBook::cause_of(const std::string& job) const {
    const auto found = causes_.find(job);
    return found == causes_.end() ? boost::json::value() : boost::json::value(found->second);
}

boost::json::object ShedBook::killed(Time now) const {
    std::size_t count = 0;
    std::size_t in_shadow = 0;
    boost::json::array listed;
    for (const Kill& kill : kills_) {
        if (kill.at + kills_shown_for < now) {
            break;
        }
        in_shadow += kill.shadow ? 1U : 0U;
        if (++count <= most_jobs_listed) {
            listed.emplace_back(kill.job).as_object()["age_s"] = in_seconds(now - kill.at);
        }
    }
    return {{"count", count}, {"in_shadow", in_shadow}, {"listed", std::move(listed)}};
}

}  // namespace headroom::agent
