#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "policy/node/node_agent.hpp"
#include "sim/gpus.hpp"
#include "sim/hosted_job.hpp"

namespace headroom::sim {

/// The simulated machines: they do what their node agents ask, run jobs down, and draw power.
/// A job makes progress only while all of its parts run, and at the speed of its slowest GPU.
class Hosts {
public:
    enum class What : std::uint8_t { done, failed, gone };
    /// What a host has to tell its agent: how a step went, or that the job is gone.
    struct News {
        NodeId node;
        JobId job;
        What what;
    };

    /// Without `gpus`, nothing is limited and every step changes the draw at once.
    Hosts(const Site& site, const PreemptionCosts& costs, PowerTally& power, Gpus* gpus,
          std::function<void(const Stint&)> on_stint);

    void add(const SimJob& job);
    /// Drops a job that the controller has refused or given up, unless it runs regardless.
    void forget_if_idle(JobId job);
    /// Ends a job of one part, wherever it has got to, and tells nobody.
    void lose(Time now, JobId id);
    [[nodiscard]] bool has(JobId job) const { return jobs_.contains(job); }
    void set_faults(JobId job, const JobFaults& faults);

    void perform(Time now, NodeId node, const Perform& step);
    /// After a change on a job's GPUs.
    void follow_limits(Time now, JobId id);
    [[nodiscard]] Time next_event() const { return timers_.next(); }
    /// Completes the saves, restores and jobs that are due.
    void run_due(Time now) {
        while (next_event() <= now) {
            complete(now, timers_.next_job());
        }
    }
    std::vector<News>& news() { return news_; }

    [[nodiscard]] std::optional<Activity> activity(JobId job) const;
    [[nodiscard]] Power draw(JobId job) const;
    [[nodiscard]] bool throttled(JobId job) const;
    [[nodiscard]] std::int64_t mebibytes_saved() const { return mebibytes_saved_; }
    [[nodiscard]] Duration work_lost() const { return work_lost_; }
    [[nodiscard]] const LostWork& lost_to_steps() const { return lost_; }

private:
    void kill(Time now, HostedJob& job, HostedPart& part);
    void complete(Time now, HostedJob& job);
    void complete_run(Time now, HostedJob& job);
    void complete_transfer(Time now, HostedJob& job, Activity transfer);

    void end_stint(Time now, const HostedJob& job, HostedPart& part, bool killed = false);
    void set_activity(Time now, HostedJob& job, HostedPart& part, std::optional<Activity> activity,
                      Step cause = Step::start);
    void draw_from(Time at, const HostedJob& job, HostedPart& part);
    [[nodiscard]] std::int64_t pace_of(const HostedJob& job) const;

    void start_timer(Time now, HostedJob& job);
    void stop_timer(Time now, HostedJob& job);

    const Site& site_;
    PreemptionCosts costs_;
    PowerTally& power_;
    Gpus* gpus_;
    std::function<void(const Stint&)> on_stint_;
    std::unordered_map<JobId, HostedJob> jobs_;
    JobTimers timers_;
    std::vector<News> news_;
    std::int64_t mebibytes_saved_ = 0;
    Duration work_lost_{};
    LostWork lost_;
};

}  // namespace headroom::sim
