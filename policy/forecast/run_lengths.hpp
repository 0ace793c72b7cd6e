#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "policy/forecast/outlook.hpp"
#include "policy/learning/prediction.hpp"
#include "policy/request.hpp"

namespace headroom {

/// How long each user's latest jobs ran.
class RunLengths {
public:
    void learn(const JobTraits& job, Duration length);

    /// How much longer a job will run, by the past runs that are most like it and that lasted
    /// longer than it has. `turn` deals them to the futures, so that jobs do not all end early
    /// together.
    [[nodiscard]] Futures futures(const JobRequest& request, Duration ran,
                                  std::uint64_t turn) const;

private:
    struct Past {
        std::string name;
        std::optional<Duration> time_limit;
        Duration length{};
    };
    struct User {
        std::deque<Past> runs;
        std::uint64_t last_seen = 0;
    };

    std::map<std::string, User> users_;
    std::map<std::uint64_t, std::string> by_last_seen_;
    std::uint64_t runs_seen_ = 0;
};

}  // namespace headroom
