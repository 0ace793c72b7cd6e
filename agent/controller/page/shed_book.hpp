#pragma once

#include <boost/json/value.hpp>
#include <deque>
#include <map>
#include <string>

#include "policy/controller.hpp"

namespace headroom::agent {

/// What the core says once and forgets: why a job was throttled or frozen, and which were killed.
class ShedBook {
public:
    void note(const Controller& controller, const std::vector<Decision>& decisions, Time now);

    /// Null if it is not known.
    [[nodiscard]] boost::json::value cause_of(const std::string& job) const;
    /// Those of the last hour: their `count`, and the latest as `listed`.
    [[nodiscard]] boost::json::object killed(Time now) const;

private:
    struct Kill {
        Time at;
        bool shadow;
        boost::json::object job;
    };

    std::map<std::string, std::string> causes_;
    /// Latest first.
    std::deque<Kill> kills_;
};

}  // namespace headroom::agent
