#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "agent/cli/api_client.hpp"
#include "agent/cli/simulator/rehearse_children.hpp"
#include "agent/program/address.hpp"
#include "hal/system/temporary_folder.hpp"
#include "sim/rig/job_processes.hpp"
#include "sim/rig/redirect.hpp"
#include "sim/rig/rehearsal.hpp"
#include "sim/rig/server.hpp"

namespace headroom::agent {

/// The installed headroomd, one headroom-node for each node, and `headroom run` for each job, in
/// real time. They read the rig over Modbus on loopback and pseudo-terminals.
class LiveStage final : public rig::Stage {
public:
    static constexpr std::size_t max_nodes = 256;

    /// Time zero is when this returns, with every node connected. headroomd writes to `log`, if
    /// that is given.
    LiveStage(rig::Rig& rig, const rig::RedirectedSite& site, const rig::Scenario& scenario,
              const std::filesystem::path& log);

    rig::Observation run_until(Time time) override;
    [[nodiscard]] Table<NodeId, Power> node_power() const override;
    void submit(std::size_t job) override;
    void set_limit(const SetLimit& change) override;
    void cut_power(NodeId node) override;

private:
    using Child = std::unique_ptr<RehearsalChild>;

    /// A job is `cat`, which sleeps on its input until we see that it has run long enough.
    struct Job {
        Child run;
        rig::JobState state = rig::JobState::unsubmitted;
        Duration ran{};
    };

    void start_controller(const rig::RedirectedSite& site, const std::filesystem::path& log);
    void start_nodes(const std::string& controller);
    /// False if that takes longer than `patience`.
    bool await(Duration patience, const std::function<bool()>& condition);
    void expect_no_mishap();
    void follow_job(std::size_t index, Duration elapsed);
    [[nodiscard]] rig::ControllerView controller_view() const;
    [[nodiscard]] std::filesystem::path state_of(NodeId node) const;
    [[nodiscard]] Time clock() const;

    const Site* site_;
    const rig::Scenario* scenario_;
    hal::TemporaryFolder folder_{"headroom-rig-"};
    rig::Server server_;
    Child controller_;
    ApiTarget api_;
    Table<NodeId, Child> nodes_;
    std::vector<Job> jobs_;
    rig::SeenJobs processes_;
    Time start_;
    Time observed_;
};

}  // namespace headroom::agent
