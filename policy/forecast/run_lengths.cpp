#include "policy/forecast/run_lengths.hpp"

#include <algorithm>

namespace headroom {
namespace {

constexpr std::size_t lengths_kept_a_user = 48;
constexpr std::size_t most_users_timed = 2000;

}  // namespace

void RunLengths::learn(const JobTraits& job, Duration length) {
    User& user = users_[job.user];
    by_last_seen_.erase(user.last_seen);
    user.last_seen = ++runs_seen_;
    by_last_seen_.emplace_hint(by_last_seen_.end(), user.last_seen, job.user);
    user.runs.push_back({job.name, job.time_limit, length});
    if (user.runs.size() > lengths_kept_a_user) {
        user.runs.pop_front();
    }
    if (users_.size() > most_users_timed) {
        users_.erase(by_last_seen_.begin()->second);
        by_last_seen_.erase(by_last_seen_.begin());
    }
}

Futures RunLengths::futures(const JobRequest& request, Duration ran, std::uint64_t turn) const {
    std::vector<Duration> lengths;
    int best_likeness = 0;
    if (const auto user = users_.find(request.user); user != users_.end()) {
        for (const Past& past : user->second.runs) {
            const int likeness = (past.name == request.title ? 2 : 0) +
                                 (past.time_limit == request.time_limit ? 1 : 0);
            if (likeness > best_likeness) {
                best_likeness = likeness;
                lengths.clear();
            }
            if (likeness == best_likeness && past.length > ran) {
                lengths.push_back(past.length);
            }
        }
    }
    std::ranges::sort(lengths);
    // With nothing to go by, it ends at its limit, or lasts at least as long again.
    const Duration limit =
        request.time_limit > ran ? request.time_limit.value_or(max_duration) : max_duration;
    Futures left{};
    for (std::size_t future = 0; future < left.size(); ++future) {
        const std::size_t rank = (future * ((turn / left.size() * 2) + 1) + turn) % left.size();
        const Duration guess = limit != max_duration
                                   ? limit
                                   : ran + (std::max<Duration>(ran, forecast_horizons[0]) *
                                            static_cast<int>(rank + 1));
        const Duration length =
            lengths.empty() ? guess
                            : lengths[((2 * rank) + 1) * lengths.size() / (2 * left.size())];
        left[future] = std::min(length, limit) - ran;
    }
    return left;
}

}  // namespace headroom
