#include "agent/node/hosted_job.hpp"

#include <fmt/core.h>

#include "agent/protocol/policy_fields.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

/// Between looks at whether an absent caller still lives.
constexpr std::chrono::milliseconds absent_caller_pause{250};
/// For a caller to say how its command ended, when the warden has seen that end first.
constexpr std::chrono::milliseconds last_word_wait{1000};

}  // namespace

HostedJob::HostedJob(JobHost& host, const JobRequest& request, CallerPtr caller)
    : HostedJob(host, JobRecord{.part = {.request = request}}) {
    caller_ = std::move(caller);
    record_.containers.label = host_.containers.new_label(name());
}

HostedJob::HostedJob(JobHost& host, JobRecord record)
    : host_(host), record_(std::move(record)), next_look_(host.io), deadline_(host.io) {}

KnownPart HostedJob::adopt() {
    goal_ = record_.part.state;
    if (record_.leader) {
        std::unique_ptr<hal::Enclosure> processes = enclosure();
        if (goal_ == PartState::running && processes->frozen()) {
            goal_ = record_.part.state = PartState::frozen;
        }
        guard(std::move(processes));
        if (record_.saved) {
            warden_->clear_out();
        } else if (record_.hook && !frozen()) {
            start_deadline();
        }
    }
    const std::string_view state = part_state_names.at(static_cast<std::size_t>(goal_));
    host_.log.info(fmt::format("{} is adopted, {}", name(), state));
    advance_after({});
    return record_.part;
}

void HostedJob::perform(const Perform& step) {
    step_ = step.step;
    goal_ = goal_of(step.step);
    deadline_.cancel();
    cuda_call_.reset();
    cuda_call_due_ = true;
    if (goal_ != PartState::running && launch_ != Launch::none && started()) {
        call_off_launch();
    }
    switch (step.step) {
        case Step::start:
        case Step::restore:
            record_.part.gpus = step.gpus;
            record_.rank = static_cast<int>(step.part);
            if (record_.cuda_target) {
                keep();
            }
            break;
        case Step::freeze:
            // Recorded first, so that a crash halfway cannot leave stopped processes unnoticed.
            // A lone cgroup is its own record, so its freeze need not risk a wait for the disk.
            if (record_.cgroup.empty() || !record_.containers.label.empty()) {
                keep();
            }
            break;
        case Step::save:
            ask_to_save();
            break;
        case Step::kill:
            host_.log.warn(name() + " is killed");
            tell(Killed{});
            break;
        default:
            break;
    }
    if (warden_ && (step.step == Step::freeze || step.step == Step::thaw)) {
        warden_->set_frozen(frozen());
    }
    // A save that a freeze overtook goes on after the thaw, and has its time again.
    if (step.step == Step::save || step.step == Step::restore || step.step == Step::thaw) {
        start_deadline();
    }
    advance_after({});
}

void HostedJob::advance_after(std::chrono::milliseconds pause) {
    next_look_.expires_after(pause);
    next_look_.async_wait([weak = weak_from_this()](boost::system::error_code cancelled) {
        if (const auto self = weak.lock(); self && !cancelled && !self->ended_) {
            self->advance();
        }
    });
}

void HostedJob::advance() {
    if (!warden_) {
        advance_without_processes();
    } else if (goal_ == PartState::ended) {
        warden_->kill();
    } else if (saves_by_cuda()) {
        follow_cuda();
    }
}

void HostedJob::advance_without_processes() {
    const bool may_return = record_.asked_to_save && !finished_;
    // A caller that does not hear of a kill would submit its saved job again.
    const bool over = caller_ ? goal_ == PartState::ended || (started() && !may_return)
                              : !may_return || !hal::is_alive(record_.caller);
    if (over) {
        const bool word_due = caller_ && !finished_ && goal_ == PartState::running;
        if (word_due && !std::exchange(waited_for_last_word_, true)) {
            advance_after(last_word_wait);
        } else {
            end();
        }
        return;
    }
    if (!caller_) {
        advance_after(absent_caller_pause);
    }
    if (goal_ == PartState::running) {
        if (caller_ && launch_ == Launch::none && (record_.saved || !started())) {
            grant();
        }
    } else if (step_ == Step::freeze || (step_ == Step::save && record_.saved)) {
        host_.log.info(name() + (frozen() ? " is frozen" : " is saved"));
        if (record_.saved) {
            tell(Saved{});
        }
        confirm();
    }
}

void HostedJob::guard(std::unique_ptr<hal::Enclosure> processes) {
    const auto note_step = [this] {
        if (step_ == Step::freeze || step_ == Step::thaw) {
            host_.log.info(name() + (frozen() ? " is frozen" : " is thawed"));
            tell(frozen() ? ToRun{Frozen{}} : ToRun{Running{}});
            confirm();
            advance_after({});
        }
    };
    warden_ = std::make_shared<Warden>(
        host_.io, std::move(processes), record_.leader.value(), frozen(),
        Warden::Handlers{.on_done = note_step, .on_gone = [this] { note_gone(); }});
    if (record_.hook) {
        warden_->wait_also_for(*record_.hook);
    }
    warden_->look();
}

void HostedJob::note_gone() {
    warden_.reset();
    record_.leader = record_.hook = std::nullopt;
    record_.containers.adopted.clear();
    if (launch_ == Launch::preparing) {
        give_up("its processes were ended");
    }
    if (record_.asked_to_save) {
        keep();
    }
    advance_after({});
}

void HostedJob::confirm() {
    if (step_ != Step::thaw || !record_.hook) {
        deadline_.cancel();
    }
    if (std::exchange(step_, std::nullopt)) {
        host_.report(StepDone{id()});
    }
    keep();
}

void HostedJob::keep() {
    record_.part = host_.core.part(hal::monotonic_now(), id()).value_or(record_.part);
    if (frozen()) {
        record_.part.state = PartState::frozen;
    }
    host_.store.keep(record_);
}

void HostedJob::end() {
    ended_ = true;
    host_.log.info(name() + (started() ? " has ended" : " is withdrawn"));
    host_.store.forget(id());
    host_.report(JobGone{id(), !succeeded_});
    hang_up();
}

}  // namespace headroom::agent
