#pragma once

#include <map>
#include <random>
#include <set>

#include "agent/node/claim_desk.hpp"
#include "agent/node/controller_link.hpp"
#include "agent/node/draw_news.hpp"
#include "agent/node/fallback_keeper.hpp"
#include "agent/node/hosted_job.hpp"
#include "agent/node/pod_freezer.hpp"
#include "agent/node/readiness.hpp"
#include "agent/protocol/defaults.hpp"

namespace headroom::agent {

struct NodeOptions {
    std::string name;
    LinkOptions controller;
    std::string state;
    bool no_cgroups = false;
    /// Empty for none.
    std::string container_engine;
    GpuOptions gpus;
    /// Those whose jobs run here.
    std::set<Owner> schedulers;
    /// Empty for the usual place.
    std::string pod_cgroups;
};

/// Drives a `NodeAgent`: joins it to the controller, to local callers and to their processes.
class NodeDaemon {
public:
    NodeDaemon(boost::asio::io_context& io, NodeOptions options, Log& log);

    /// Leaves every job as it is. A thaw that nobody granted could overload a breaker.
    void sign_off();
    void reread_certificate() { link_.reread_certificate(); }

private:
    using CallerPtr = RunSocket::CallerPtr;

    void apply(const NodeEvent& event);
    void tell_draw(const NodeEvent& event);
    void follow_lease();
    void perform(const Perform& step);
    void pass_on(const Notice& notice);

    // node_daemon_pods.cpp
    void serve_pods();
    void tell_pods(const NodeEvent& event);

    // node_daemon_callers.cpp
    void hear(const CallerPtr& caller, const FromRun& message);
    void submit(const CallerPtr& caller, const Ask& ask);
    void stage(const CallerPtr& caller, const StageAsk& ask);
    JobRequest request_of(const Caller& caller, const Ask& ask);
    [[nodiscard]] Result<void> may_submit(const Caller& caller) const;
    void rejoin(const CallerPtr& caller, const Rejoin& request);
    void release(const CallerPtr& caller);

    [[nodiscard]] std::optional<JobId> job_of(pid_t pid) const;
    /// Null if there is none.
    [[nodiscard]] std::shared_ptr<HostedJob> find(std::optional<JobId> id) const;

    boost::asio::io_context& io_;
    NodeOptions options_;
    Log& log_;
    NodeStore store_;
    FallbackKeeper fallback_;
    LeaseStore lease_;
    GpuWatch gpus_;
    DrawNews draw_news_;
    NodeAgent core_;
    Readiness readiness_;
    boost::asio::steady_timer wake_;
    bool started_ = false;
    ContainerWatch containers_;
    std::map<JobId, std::shared_ptr<HostedJob>> jobs_;
    std::random_device entropy_;
    ControllerLink link_;
    RunSocket socket_;
    ClaimDesk claims_;
    JobHost host_;
    std::optional<PodFreezer> pods_;
};

}  // namespace headroom::agent
