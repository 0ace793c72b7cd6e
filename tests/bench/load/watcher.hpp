#pragma once

#include <future>
#include <string>
#include <thread>
#include <vector>

#include "agent/program/address.hpp"
#include "policy/units.hpp"

namespace headroom::test {

/// Reads the API in the background, as people and monitors do.
class Watcher {
public:
    struct Habit {
        std::vector<std::string> path;
        Duration every{};
    };
    using Habits = std::vector<Habit>;

    /// An open status page, and Prometheus.
    static Habits usual_habits();

    Watcher(agent::Address api, Habits habits);

    /// Throws if a request has failed.
    void finish();

private:
    std::future<void> outcome_;
    std::jthread thread_;
};

}  // namespace headroom::test
