#pragma once

#include <functional>
#include <memory>

#include "agent/containers/container_watch.hpp"
#include "agent/node/gpu_watch.hpp"
#include "agent/node/node_store.hpp"
#include "agent/node/run_socket.hpp"
#include "agent/node/warden.hpp"
#include "policy/node/node_agent.hpp"

namespace headroom::agent {

/// What the jobs of one node share.
struct JobHost {
    boost::asio::io_context& io;
    Log& log;
    NodeStore& store;
    RunSocket& socket;
    ContainerWatch& containers;
    const NodeAgent& core;
    const GpuWatch& gpus;
    std::string cuda_library;
    bool cgroups = true;
    /// Takes `StepDone`, `StepFailed` and `JobGone`, never from within `perform`.
    std::function<void(const NodeEvent&)> report;
};

/// One job on this host. It carries out the core's steps on the job's processes, with the help of
/// the job's `headroom run`, which alone may start anything.
///
/// Steps only set a goal, and the job is brought to it from wherever it really is. So a job that
/// saves after the core has stopped waiting for that is run again on the GPUs that it still holds.
class HostedJob : public std::enable_shared_from_this<HostedJob> {
public:
    using CallerPtr = RunSocket::CallerPtr;

    /// A job that has just been asked for.
    HostedJob(JobHost& host, const JobRequest& request, CallerPtr caller);
    /// A job that an earlier run of the agent left. Call `adopt` next.
    HostedJob(JobHost& host, JobRecord record);
    /// Returns the job as the host finds it.
    KnownPart adopt();

    void perform(const Perform& step);
    void pass_on(const Notice& notice);

    void hear(const Forked& forked);
    void hear(const Hooked& hooked);
    void hear(const Prepared& prepared);
    void hear(const HookFailed& failed);
    void hear(const Exited& exited);
    /// False unless this is the job's own caller.
    [[nodiscard]] bool rejoin(const CallerPtr& caller, bool saved);
    void part_with(const CallerPtr& caller);

    [[nodiscard]] const std::string& name() const { return record_.part.request.name; }
    [[nodiscard]] const std::string& user() const { return record_.part.request.user; }
    [[nodiscard]] const std::string& container_label() const { return record_.containers.label; }
    [[nodiscard]] const CallerPtr& caller() const { return caller_; }
    [[nodiscard]] const std::optional<hal::ProcessId>& leader() const { return record_.leader; }
    [[nodiscard]] bool started() const { return record_.caller.pid != 0; }
    [[nodiscard]] bool frozen() const { return goal_ == PartState::frozen; }
    [[nodiscard]] bool holds(pid_t pid) const { return warden_ && warden_->holds(pid); }

private:
    /// How far a run of the command is from starting.
    enum class Launch : std::uint8_t { none, granted, preparing };

    [[nodiscard]] JobId id() const { return record_.part.request.id; }
    [[nodiscard]] bool saves_by_cuda() const { return record_.part.request.stops.same_gpus; }

    // hosted_job.cpp
    void advance_after(std::chrono::milliseconds pause);
    void advance();
    void advance_without_processes();
    void guard(std::unique_ptr<hal::Enclosure> processes);
    void note_gone();
    void confirm();
    void keep();
    void end();

    // hosted_job_caller.cpp
    void tell(const ToRun& message) const;
    void hang_up();

    // hosted_job_launch.cpp
    void grant();
    void let_run();
    void call_off_launch();
    [[nodiscard]] std::optional<hal::ProcessId> child_of_caller(pid_t pid) const;
    [[nodiscard]] std::unique_ptr<hal::Enclosure> enclosure();
    [[nodiscard]] bool enclose_hook(pid_t pid);

    // hosted_job_saving.cpp
    void ask_to_save();
    void follow_cuda();
    void conclude_cuda(const Result<void>& outcome);
    void start_deadline();
    void give_up(const std::string& why);

    JobHost& host_;
    JobRecord record_;
    /// Absent between a restart and its `Rejoin`, or once it has been killed.
    CallerPtr caller_;
    /// The last notice, if the caller was absent.
    std::optional<Notice> unheard_;
    /// Set while the job has processes.
    std::shared_ptr<Warden> warden_;
    PartState goal_ = PartState::waiting;
    /// The step that the core is waiting for.
    std::optional<Step> step_;
    Launch launch_ = Launch::none;
    /// The caller has said that the command is over for good.
    bool finished_ = false;
    bool succeeded_ = false;
    bool waited_for_last_word_ = false;
    std::optional<hal::CudaCall> cuda_call_;
    /// The CUDA driver may not have the job where its goal is.
    bool cuda_call_due_ = true;
    bool ended_ = false;
    boost::asio::steady_timer next_look_;
    /// Of a save or a restore.
    boost::asio::steady_timer deadline_;
};

}  // namespace headroom::agent
