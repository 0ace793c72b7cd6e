#pragma once

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <functional>
#include <map>

#include "agent/daemon/log.hpp"
#include "config/tables/sleep_table.hpp"
#include "hal/system/stop.hpp"

namespace headroom::agent {

/// Runs the `[sleep]` commands on threads of its own, one at a time for each node. It is called,
/// and calls back, on the control thread.
class Switchboard {
public:
    using News = std::variant<PowerSeen, SwitchFailed>;
    using Hear = std::function<void(const std::string& node, const News&)>;

    Switchboard(boost::asio::io_context& io, Log& log, Hear hear);
    Switchboard(const Switchboard&) = delete;
    Switchboard& operator=(const Switchboard&) = delete;
    /// Kills the commands that still run.
    ~Switchboard();

    /// With null, it starts no more commands.
    void use(std::shared_ptr<const config::SleepCommands> commands);
    /// Asks after a node for as long as its state calls for that, and drops an order that is moot.
    void follow(const std::string& node, PowerState state);
    /// It fails if it cannot be begun by `latest`.
    void order(const std::string& node, bool on, Time latest);

private:
    struct Order {
        bool on = false;
        Time latest;
    };
    struct Line {
        PowerState state = PowerState::on;
        std::optional<Order> order;
        Time check_at = never;
        bool busy = false;
        /// Counts changes of state, which make an answer stale.
        std::uint64_t changes = 0;
        /// Why the last check failed, so that the log says it once.
        std::string problem;
    };

    void dispatch();
    void run_order(const std::string& node, Line& line, Order order);
    void run_check(const std::string& node, Line& line);
    void take_answer(const std::string& node, Line& line, const Result<bool>& on);
    /// `running` counts the commands of its kind.
    void run(hal::CommandLink command, Line& line, int& running,
             std::function<void(const Result<std::string>&)> then);

    boost::asio::steady_timer timer_;
    Log& log_;
    Hear hear_;
    std::shared_ptr<const config::SleepCommands> commands_;
    /// None is ever erased, since commands under way refer to them.
    std::map<std::string, Line> lines_;
    int orders_running_ = 0;
    int checks_running_ = 0;
    hal::Stop stop_;
    boost::asio::thread_pool threads_;
};

}  // namespace headroom::agent
