#pragma once

#include <functional>
#include <map>
#include <random>
#include <string_view>
#include <vector>

#include "policy/controller.hpp"
#include "tests/bench/policy/host.hpp"

namespace headroom::test {

/// What one `apply` and `decide` took.
struct Cost {
    std::chrono::nanoseconds cpu;
    std::chrono::nanoseconds wall;
};
using Costs = std::map<std::string_view, std::vector<Cost>>;

/// The commonest kind of event, and the cheapest.
inline constexpr std::string_view unchanged_reading = "Reading, unchanged";

/// All that surrounds a controller, in virtual time: hosts, meters, users and operators.
class World {
public:
    /// Fills the site, and then queues jobs over some hours until so many wait.
    World(const Site& site, std::size_t queued);

    /// Decides after every event, and returns what that cost for each kind.
    Costs run(Duration span);

    /// The first decision takes in the whole queue at once, as after a restart.
    [[nodiscard]] std::chrono::nanoseconds first_decision() const { return first_decision_; }
    [[nodiscard]] std::vector<JobStatus> jobs() const { return controller_.jobs(now_); }
    /// Of every command, power limit and fallback sent, to tell whether two builds decide alike.
    [[nodiscard]] std::size_t digest() const { return digest_; }

private:
    using Action = std::function<void()>;

    int below(std::size_t bound) { return static_cast<int>(random_() % bound); }
    NodeId any_node() { return static_cast<NodeId>(below(hosts_.size())); }
    void after(Duration delay, Action action) { agenda_.emplace(now_ + delay, std::move(action)); }
    void every(Duration period, const Action& action);
    void repeat(Duration delay, Duration period, const Action& action);

    void tell(std::string_view kind, const std::optional<Event>& event);
    void say(std::string_view kind, NodeId node, ToController message);
    void deliver();
    void receive(NodeId node, const ToNode& message);
    void settle();
    void advance_to(Time end);

    JobRequest invent_job();
    std::vector<KnownPart> invent_running_jobs(NodeId node);
    void submit();
    void end_one(PartState state, std::string_view kind);
    void report_cards(NodeId node);
    void read(MeterId meter, bool standing);
    void overload_a_rack();
    void limit_a_rack();
    void drop_a_link();

    std::mt19937 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run is the same.
    Time now_;
    Time wake_ = never;
    Controller controller_;
    Effects effects_;
    Table<NodeId, Host> hosts_;
    /// What each host was last counted at, and the sums of that with foreign load.
    Table<NodeId, Power> draws_;
    Table<DomainId, Power> loads_;
    Table<DomainId, Power> foreign_;
    Table<MeterId, Power> registers_;
    std::multimap<Time, Action> agenda_;
    /// Where each job that is free to go anywhere was last started.
    std::map<JobId, std::vector<NodeId>> seats_;
    std::uint64_t last_job_ = 0;
    bool timing_ = false;
    Costs costs_;
    std::chrono::nanoseconds first_decision_{};
    std::size_t digest_ = 0;
};

}  // namespace headroom::test
