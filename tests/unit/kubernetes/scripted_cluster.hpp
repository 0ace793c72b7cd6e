#pragma once

#include <deque>

#include "agent/kubernetes/adapter.hpp"
#include "policy/controller.hpp"
#include "tests/support/doctest.hpp"

namespace headroom::agent::kubernetes {

inline constexpr const char* scripted_site = R"(
domain = [{ name = "rack", limit = "15 kW" }]
nodes = [{ names = "n[1-2]", type = "dgx-h100", feeds = ["rack"] }]
kubernetes = { ca_file = "ca", token_file = "token", namespaces = ["ml"] }
)";

inline Machine machine_named(const std::string& name, std::vector<Taint> taints = {}) {
    return {name, {}, std::move(taints), {{"pods", 110}, {"cpu", 200'000}, {"nvidia.com/gpu", 8}}};
}

/// An adapter and a real core, on a cluster that answers when the test does.
class ScriptedCluster final : public Cluster {
public:
    struct Lift {
        Pod pod;
        Answered answer;
        std::vector<Requirement> fields;
    };

    explicit ScriptedCluster(std::optional<SleepSettings> sleep = std::nullopt) {
        file_->site.sleep = std::move(sleep);
        replace_core();
        adapter.take_list(std::vector<Switch>{});
        adapter.take_list(std::vector{machine_named("n1"), machine_named("n2")});
        adapter.take_list(std::vector<Pod>{});
    }

    void follow(ClusterListener& /*listener*/, bool /*with_switch*/) override {}
    void lift_gate(const Pod& pod, const std::vector<Requirement>& fields,
                   Answered answered) override {
        lifts.push_back({pod, std::move(answered), fields});
    }
    void write_note(const Pod& /*pod*/, const Note& /*note*/, Answered /*answered*/) override {}
    void evict(std::vector<Pod> /*pods*/, std::shared_ptr<std::atomic<bool>> /*called_off*/,
               std::function<void(const Evictions&)> answered) override {
        evictions.push_back(std::move(answered));
    }
    void hang_up() override {}

    void replace_core() {
        core_.emplace(file_->site, now_);
        adapter.brief(file_);
        for (const NodeId node : file_->site.nodes.ids()) {
            tell(FromNode{node, Hello{}});
        }
    }

    /// The same nodes, in another site.
    void reload(const std::string& text) {
        file_ = std::make_shared<config::SiteFile>(
            config::read_site(config::Toml::parse(text, "site.toml")));
        replace_core();
    }

    void tell(const Event& event) { core_.value().apply(now_, event, effects_); }

    void pass(Duration span = std::chrono::milliseconds{300}) {
        for (const Time end = now_ + span; now_ < end; now_ += std::chrono::milliseconds{100}) {
            adapter.tick();
            core_.value().decide(now_, effects_);
            for (const SleepChange& change : effects_.sleep_changes) {
                power_states[file_->site.nodes[change.node].name] = change.record.state;
            }
            for (const Outgoing& sent : std::vector(effects_.messages)) {
                if (const auto* fallback = std::get_if<Fallback>(&sent.message)) {
                    tell(FromNode{sent.node, FallbackKept{fallback->allowance}});
                }
            }
            adapter.perform(std::exchange(effects_, {}));
        }
    }

    Pod create(const std::string& name, int gpus, const std::string& node = "") {
        Pod pod{.id = JobId{++created_}, .space = "ml", .name = name, .owner = {"ReplicaSet"}};
        pod.requests = {{"nvidia.com/gpu", gpus}};
        pod.gated = node.empty();
        pod.node = node;
        adapter.take_event("ADDED", pod);
        pass();
        return pod;
    }

    /// Returns the name of the pod whose request it was.
    std::string answer_lift(unsigned status) {
        REQUIRE_FALSE(lifts.empty());
        const Lift lift = lifts.front();
        lifts.pop_front();
        lift.answer({.status = status});
        pass();
        return lift.pod.name;
    }

    [[nodiscard]] RowStatus rack() const { return core_.value().status(now_).domains[0].rows[0]; }

    [[nodiscard]] std::string_view phase_of(const std::string& name) const {
        const std::optional<JobStatus> job = core_.value().job(now_, "ml/" + name);
        return job ? name_of(job->phase) : "unknown";
    }

    std::map<std::string, PowerState> power_states;
    std::deque<Lift> lifts;
    std::vector<std::function<void(const Evictions&)>> evictions;
    std::vector<FreezePods> orders;
    Freezers freezers{[this](const std::string& /*node*/, const FreezePods& order) {
        orders.push_back(order);
        return true;
    }};
    Adapter adapter{*this,
                    freezers,
                    {.tell = [this](const Event& event) { tell(event); },
                     .log = [](const std::string& /*line*/) {},
                     .now = [this] { return now_; }}};

private:
    std::shared_ptr<config::SiteFile> file_ = std::make_shared<config::SiteFile>(
        config::read_site(config::Toml::parse(scripted_site, "site.toml")));
    Time now_{std::chrono::hours{1}};
    std::optional<Controller> core_;
    Effects effects_;
    std::uint64_t created_ = 0;
};

}  // namespace headroom::agent::kubernetes
