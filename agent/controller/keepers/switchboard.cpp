#include "agent/controller/keepers/switchboard.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/asio/post.hpp>

#include "hal/meters/program_output.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

/// Of orders, and of checks. Apart, so that switches that do not answer delay no order.
constexpr int most_switch_commands = 8;
/// A job may be waiting for the watts of a node that is on its way down.
constexpr Duration check_while_stopping = std::chrono::seconds{2};

bool needs_checking(PowerState state) {
    return state == PowerState::stopping || state == PowerState::stuck || state == PowerState::off;
}

Result<bool> read_switch_state(const std::string& output, const config::SleepCommands& commands) {
    const bool on = output.find(commands.says_on) != std::string::npos;
    const bool off = output.find(commands.says_off) != std::string::npos;
    if (on == off) {
        return failure(fmt::format(R"(printed {} "{}" {} "{}")", on ? "both" : "neither",
                                   commands.says_on, on ? "and" : "nor", commands.says_off));
    }
    return on;
}

}  // namespace

Switchboard::Switchboard(boost::asio::io_context& io, Log& log, Hear hear)
    : timer_(io),
      log_(log),
      hear_(std::move(hear)),
      threads_(std::size_t{2} * most_switch_commands) {}

Switchboard::~Switchboard() {
    stop_.request();
    threads_.join();
}

void Switchboard::use(std::shared_ptr<const config::SleepCommands> commands) {
    commands_ = std::move(commands);
    dispatch();
}

void Switchboard::follow(const std::string& node, PowerState state) {
    Line& line = lines_[node];
    if (std::exchange(line.state, state) == state) {
        return;
    }
    ++line.changes;
    line.order.reset();
    line.check_at = needs_checking(state) ? hal::monotonic_now() : never;
    timer_.expires_after(Duration{});
    timer_.async_wait([this](boost::system::error_code cancelled) {
        if (!cancelled) {
            dispatch();
        }
    });
}

void Switchboard::order(const std::string& node, bool on, Time latest) {
    Line& line = lines_[node];
    if (line.state == (on ? PowerState::booting : PowerState::stopping)) {
        line.order = {on, latest};
        dispatch();
    }
}

void Switchboard::dispatch() {
    if (!commands_) {
        return;
    }
    const Time now = hal::monotonic_now();
    Time next = never;
    std::vector<std::tuple<bool, Time, std::string>> due;
    for (auto& [node, line] : lines_) {
        if (line.busy) {
            continue;
        }
        if (line.order && orders_running_ < most_switch_commands) {
            run_order(node, line, *std::exchange(line.order, std::nullopt));
        } else if (line.check_at > now) {
            next = std::min(next, line.check_at);
        } else if (!line.order) {
            due.emplace_back(line.state != PowerState::stopping, line.check_at, node);
        }
    }
    std::ranges::sort(due);
    for (const auto& [can_wait, since, node] : due) {
        if (checks_running_ < most_switch_commands) {
            run_check(node, lines_.at(node));
        }
    }
    if (next != never) {
        timer_.expires_after(next - now);
        timer_.async_wait([this](boost::system::error_code cancelled) {
            if (!cancelled) {
                dispatch();
            }
        });
    }
}

void Switchboard::run_order(const std::string& node, Line& line, Order order) {
    if (hal::monotonic_now() > order.latest) {
        return hear_(node, SwitchFailed{order.on, "could not be run in time"});
    }
    run(config::for_node(order.on ? commands_->on : commands_->off, node), line, orders_running_,
        [this, node, &line, order, changes = line.changes](const Result<std::string>& output) {
            if (!output && line.changes == changes) {
                hear_(node, SwitchFailed{order.on, output.error()});
            }
            line.check_at = needs_checking(line.state) ? hal::monotonic_now() : never;
        });
}

void Switchboard::run_check(const std::string& node, Line& line) {
    run(config::for_node(commands_->status, node), line, checks_running_,
        [this, node, &line, commands = commands_,
         changes = line.changes](const Result<std::string>& output) {
            if (line.changes != changes) {
                return;
            }
            line.check_at =
                hal::monotonic_now() + (line.state == PowerState::stopping
                                            ? std::min(commands->check_every, check_while_stopping)
                                            : commands->check_every);
            take_answer(node, line, output.and_then([&](const std::string& text) {
                return read_switch_state(text, *commands);
            }));
        });
}

void Switchboard::take_answer(const std::string& node, Line& line, const Result<bool>& on) {
    const std::string problem = on ? "" : on.error();
    if (std::exchange(line.problem, problem) != problem && !on) {
        log_.warn(
            fmt::format("cannot tell whether {} is on: the status command {}", node, problem));
    }
    // That a node is still off is no news, and would fill recordings.
    if (on && (*on || line.state != PowerState::off)) {
        hear_(node, PowerSeen{*on});
    }
}

void Switchboard::run(hal::CommandLink command, Line& line, int& running,
                      std::function<void(const Result<std::string>&)> then) {
    line.busy = true;
    ++running;
    post(threads_, [this, command = std::move(command), timeout = commands_->timeout, &line,
                    &running, then = std::move(then), loop = timer_.get_executor()] {
        post(loop, [this, &line, &running, then, output = hal::output_of(command, timeout, stop_)] {
            line.busy = false;
            --running;
            then(output);
            dispatch();
        });
    });
}

}  // namespace headroom::agent
