#include "tests/bench/load/watcher.hpp"

#include <fmt/format.h>

#include "agent/http/http.hpp"
#include "hal/system/clock.hpp"

namespace headroom::test {
namespace {

using namespace std::chrono_literals;

void read_path(const agent::Address& api, const std::vector<std::string>& path) {
    const Result<agent::HttpReply> reply = fetch(api, nullptr, {.method = "GET", .path = path});
    if (!reply || reply->status != 200) {
        throw std::runtime_error(
            fmt::format("/{}: {}", fmt::join(path, "/"), reply ? reply->body : reply.error()));
    }
}

void keep_reading(const std::stop_token& stop, const agent::Address& api,
                  const Watcher::Habits& habits) {
    std::vector<Time> due(habits.size(), hal::monotonic_now());
    while (!stop.stop_requested()) {
        for (std::size_t at = 0; at < habits.size(); ++at) {
            if (hal::monotonic_now() >= due[at]) {
                due[at] += habits[at].every;
                read_path(api, habits[at].path);
            }
        }
        // No divisor of the meters' period, so that requests fall on every part of it.
        std::this_thread::sleep_for(97ms);
    }
}

}  // namespace

Watcher::Habits Watcher::usual_habits() {
    return {{{"v1", "summary"}, 2s},
            {{"v1", "domains", "rack0", "recent", "5m"}, 2s},
            {{"v1", "forecast"}, 30s},
            {{"metrics"}, 15s}};
}

Watcher::Watcher(agent::Address api, Habits habits) {
    std::packaged_task<void(std::stop_token)> task(
        [api = std::move(api), habits = std::move(habits)](const std::stop_token& stop) {
            keep_reading(stop, api, habits);
        });
    outcome_ = task.get_future();
    thread_ = std::jthread(std::move(task));
}

void Watcher::finish() {
    thread_.request_stop();
    outcome_.get();
}

}  // namespace headroom::test
