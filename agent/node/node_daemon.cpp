#include "agent/node/node_daemon.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <boost/asio/post.hpp>

#include "hal/processes/pod_cgroups.hpp"
#include "hal/processes/slurm_job.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {

NodeDaemon::NodeDaemon(boost::asio::io_context& io, NodeOptions options, Log& log)
    : io_(io),
      options_(std::move(options)),
      log_(log),
      store_(options_.state, log),
      fallback_(io, store_.folder(), log,
                [this](const ToController& message) { link_.send(message); }),
      lease_(store_.folder(), fallback_.orders().terms, log),
      gpus_(io, options_.gpus, store_.folder(), lease_.terms(), log,
            {.job_of = [this](pid_t pid) { return job_of(pid); },
             .on_read = [this](const GpusRead& read) { apply(read); }}),
      core_(lease_.terms_left(hal::monotonic_now()), gpus_.held(), fallback_.orders().fallback),
      readiness_(io, core_, gpus_, log),
      wake_(io),
      containers_(io, options_.container_engine, !options_.no_cgroups, log),
      link_(io, options_.controller, options_.name, lease_.terms().has_value(), log,
            [this](const NodeEvent& event) { apply(event); }),
      socket_(io, store_.socket_path(),
              {.on_message = [this](const CallerPtr& caller,
                                    const FromRun& message) { hear(caller, message); },
               .on_left =
                   [this](const CallerPtr& caller) {
                       if (const auto job = find(caller->job)) {
                           job->part_with(caller);
                       }
                       claims_.part_with(caller);
                   }}),
      claims_(io, store_.folder(), socket_, core_, log,
              [this](const Claim& claim) { link_.send(claim); }),
      host_{.io = io,
            .log = log,
            .store = store_,
            .socket = socket_,
            .containers = containers_,
            .core = core_,
            .gpus = gpus_,
            .cuda_library = options_.gpus.cuda,
            .cgroups = !options_.no_cgroups,
            .report = [this](const NodeEvent& event) {
                apply(event);
                gpus_.look_now();
            }} {
    serve_pods();
    for (const JobRecord& record : store_.started_jobs()) {
        const auto job = std::make_shared<HostedJob>(host_, record);
        jobs_[record.part.request.id] = job;
        apply(Adopt{job->adopt()});
    }
    // Behind the first look at the GPUs, without which a fallback could only freeze.
    post(io, [this] {
        started_ = true;
        apply(Started{.host_booted = lease_.host_booted()});
    });
    log_.info(fmt::format("{} takes jobs on {}", options_.name, store_.socket_path().string()));
}

void NodeDaemon::sign_off() {
    for (const auto& [id, job] : jobs_) {
        if (job->frozen()) {
            log_.warn(job->name() + " stays frozen until this agent is started again, or released");
        }
    }
    unlink(store_.socket_path().c_str());
}

void NodeDaemon::apply(const NodeEvent& event) {
    if (const auto* gone = std::get_if<JobGone>(&event)) {
        jobs_.erase(gone->job);
    }
    tell_pods(event);
    tell_draw(event);
    NodeEffects effects;
    core_.apply(hal::monotonic_now(), event, effects);
    if (core_.under_controller()) {
        fallback_.keep(core_.terms().value());
    }
    if (effects.fallback) {
        fallback_.keep(*effects.fallback);
    }
    if (effects.throttle) {
        gpus_.hold(*effects.throttle);
    }
    for (ToController& message : effects.messages) {
        if (auto* hello = std::get_if<Hello>(&message)) {
            hello->claims = claims_.claims();
        }
        fallback_.send(message);
    }
    for (const Notice& notice : effects.notices) {
        pass_on(notice);
    }
    for (const Perform& step : effects.steps) {
        perform(step);
    }
    if (const auto* message = std::get_if<ToNode>(&event)) {
        claims_.take(*message);
    }
    if (started_) {
        follow_lease();
    }
}

void NodeDaemon::tell_draw(const NodeEvent& event) {
    if (std::holds_alternative<LinkUp>(event)) {
        draw_news_.start_over();
    } else if (const auto* read = std::get_if<GpusRead>(&event)) {
        if (const std::optional<GpuDraw> draw = draw_news_.take(hal::monotonic_now(), *read)) {
            link_.send(*draw);
        }
    }
}

void NodeDaemon::follow_lease() {
    lease_.follow(core_);
    readiness_.follow(fallback_.orders().fallback);
    if (core_.next_wake() == never) {
        wake_.cancel();
        return;
    }
    wake_.expires_after(core_.next_wake() - hal::monotonic_now());
    wake_.async_wait([this](boost::system::error_code cancelled) {
        if (!cancelled) {
            apply(Tick{});
        }
    });
}

void NodeDaemon::perform(const Perform& step) {
    if (const auto job = find(step.job)) {
        job->perform(step);
    } else {
        // The core takes on any job that it is told to start, but we have only our callers'.
        post(io_, [this, id = step.job] { apply(JobGone{id, true}); });
    }
}

void NodeDaemon::pass_on(const Notice& notice) {
    const auto job = find(notice.job);
    if (job && notice.refused && !job->started() && job->caller()) {
        socket_.refuse(job->caller(), {.text = notice.text, .final = true});
        jobs_.erase(notice.job);
    } else if (job) {
        job->pass_on(notice);
    }
}

// A job that was submitted from within another is held by both, and started later.
std::optional<JobId> NodeDaemon::job_of(pid_t pid) const {
    std::optional<JobId> innermost;
    std::pair<std::uint64_t, pid_t> latest;
    for (const auto& [id, job] : jobs_) {
        const std::optional<hal::ProcessId>& leader = job->leader();
        if (leader && std::pair{leader->started, leader->pid} > latest && job->holds(pid)) {
            latest = {leader->started, leader->pid};
            innermost = id;
        }
    }
    if (!innermost && options_.schedulers.contains(Owner::slurm)) {
        innermost = hal::slurm_job_of(pid);
    }
    return innermost || !pods_ ? innermost : hal::pod_of(pid);
}

std::shared_ptr<HostedJob> NodeDaemon::find(std::optional<JobId> id) const {
    const auto found = id ? jobs_.find(*id) : jobs_.end();
    return found != jobs_.end() ? found->second : nullptr;
}

}  // namespace headroom::agent
