#include "agent/slurm/adapter.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/inotify.h>

#include <algorithm>

#include "agent/daemon/log.hpp"
#include "hal/system/clock.hpp"

namespace headroom::slurm {
namespace {

constexpr Duration between_setup_checks = std::chrono::seconds{30};
/// A whole look is brought forward to this soon when a job waits on it.
constexpr Duration hurried_look = std::chrono::milliseconds{50};
/// A new ballast takes a scheduling cycle to start.
constexpr Duration ballast_grace = std::chrono::seconds{5};

std::string problem_of(const Result<void>& result) { return result ? "" : result.error(); }

/// Returns whether the Lua script has rung, or `released` has come or gone.
bool drain_watch(int watch) {
    bool hurries = false;
    alignas(inotify_event) std::array<char, 4096> buffer{};
    for (ssize_t size = 0; (size = read(watch, buffer.data(), buffer.size())) > 0;) {
        const std::string_view events(buffer.data(), static_cast<std::size_t>(size));
        hurries = hurries || events.find("bell") != std::string_view::npos ||
                  events.find("released") != std::string_view::npos;
    }
    return hurries;
}

}  // namespace

Adapter::Adapter(const config::SlurmSettings& settings, Mailbox& mailbox, agent::Log& log)
    : mailbox_(mailbox),
      log_(log),
      kit_(settings, mailbox.stop()),
      watch_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) {}

Adapter::~Adapter() {
    for (const auto& [key, text] : alarms_) {
        mailbox_.raise({key.first, key.second, ""});
    }
}

void Adapter::take(Mailbox::Mail mail) {
    if (mail.file) {
        file_ = std::move(mail.file);
        tracker_.start_over(file_);
        errands_.clear();
        next_look_ = next_check_ = next_try_ = Time::min();
    }
    errands_.insert(errands_.end(), mail.errands.begin(), mail.errands.end());
    for (const JobId id : mail.refused) {
        tracker_.refuse(id);
    }
}

void Adapter::work() {
    if (hal::monotonic_now() < next_try_) {
        return;
    }
    const std::optional<hal::Descriptor> lock = kit_.folder.lock(settings().poll);
    if (!lock) {
        return;
    }
    kit_.notes.refresh();
    try {
        follow_mode();
        if (answer_core() && (!tracker_.has_listed_all() || serve_gate()) &&
            hal::monotonic_now() >= next_look_) {
            look_at_all();
        }
    } catch (const std::runtime_error& error) {
        if (mailbox_.stop().requested()) {
            return kit_.notes.save(true);
        }
        next_look_ = next_check_ = next_try_ = hal::monotonic_now() + settings().poll;
        set_alarm(AlarmKind::scheduler_unreachable, "slurm",
                  std::string(error.what()) + "; its jobs stay charged, and none is let start");
        stories_.problem = error.what();
        mailbox_.publish(stories_);
    }
    tell_core();
    kit_.notes.save(true);
    set_alarm(AlarmKind::gate_failing, "slurm notes", kit_.notes.problem());
}

void Adapter::wait() {
    const Time now = hal::monotonic_now();
    const Time until = std::max(errands_.empty() ? next_look_ : now, next_try_);
    std::array<pollfd, 2> sources{{{mailbox_.bell(), POLLIN, 0}, {watch_.get(), POLLIN, 0}}};
    if (until > now) {
        const auto pause = std::chrono::ceil<std::chrono::milliseconds>(until - now);
        poll(sources.data(), sources.size(), static_cast<int>(pause.count()));
    }
    if (drain_watch(watch_.get())) {
        hurry_look();
    }
}

void Adapter::hurry_look() {
    next_look_ = std::min(next_look_, std::max(hal::monotonic_now() + hurried_look, rested_at_));
}

void Adapter::follow_mode() {
    const bool is_shadow = file_->site.mode == Mode::shadow;
    const bool released = kit_.folder.released();
    set_alarm(AlarmKind::gate_failing, "slurm",
              released && !is_shadow ? "Headroom is out of the path, and no limit holds its jobs, "
                                       "until: headroom slurm engage"
                                     : "");
    if (hal::monotonic_now() >= next_check_) {
        check_setup();
    }
    const bool aside = is_shadow || released;
    if (stands_aside_ == aside) {
        return;
    }
    write_terms();
    if (aside) {
        for (const std::string& problem : release_everything(kit_).problems) {
            log_.warn("cannot release " + problem);
        }
    }
    tracker_.set_gate_open(aside);
    errands_.clear();
    stands_aside_ = aside;
    ballast_due_.reset();
    set_alarm(AlarmKind::gate_failing, "slurm ballast", "");
    set_alarm(AlarmKind::gate_failing, "slurm fence", "");
    next_look_ = Time::min();
}

void Adapter::check_setup() {
    // The folder may have been made, or made again, since the last time.
    inotify_add_watch(watch_.get(), settings().folder.c_str(), IN_MOVED_TO | IN_MODIFY | IN_DELETE);
    setup_ = read_setup(kit_.client);
    planner_.take(file_, *setup_);
    std::vector<std::string> flaws = setup_->flaws;
    if (std::string flaw = kit_.folder.flaw(setup_->slurm_user); !flaw.empty()) {
        flaws.push_back(std::move(flaw));
    }
    const bool enforces = file_->site.mode != Mode::shadow;
    set_alarm(AlarmKind::gate_failing, "slurm.conf",
              enforces ? fmt::format("{}", fmt::join(flaws, "; ")) : "");
    next_check_ = hal::monotonic_now() + between_setup_checks;
}

void Adapter::run_errands() {
    for (; !errands_.empty(); errands_.pop_front()) {
        const Errand& errand = errands_.front();
        if (const Result<void> done = tracker_.perform(errand); !done) {
            log_.warn(fmt::format("Slurm job {} is left as it is: {}", id_text(errand.job),
                                  done.error()));
        }
        if (errand.step != Step::start) {
            hurry_look();
        }
    }
}

bool Adapter::answer_core() {
    if (!tell_core()) {
        return false;
    }
    take(mailbox_.take(false));
    run_errands();
    return tell_core();
}

/// Asks about each alone, so that the length of the queue does not delay a job that fits.
bool Adapter::serve_gate() {
    const Asks asks = kit_.folder.asks();
    const auto is_new = [&](const auto& ask) { return !tracker_.has_met(ask.first); };
    const Time deadline = hal::monotonic_now() + hurried_look;
    for (auto ask = asks.begin(); (ask = std::find_if(ask, asks.end(), is_new)) != asks.end();
         ask = asks.upper_bound(ask->first)) {
        // If it is held, that may be for a job that has ended since the last look.
        hurry_look();
        if (hal::monotonic_now() > deadline) {
            break;
        }
        if (const std::optional<QueuedJob> job = kit_.client.job(ask->first)) {
            tracker_.see(*job, asks);
        }
        if (!answer_core()) {
            return false;
        }
    }
    return true;
}

void Adapter::look_at_all() {
    const Time began = hal::monotonic_now();
    const Asks asks = kit_.folder.asks();
    const std::vector<QueuedJob> queue = kit_.client.queue();
    set_alarm(AlarmKind::scheduler_unreachable, "slurm", "");
    if (stands_aside_ == false) {
        kit_.ballast.keep_alive(queue);
    }
    tracker_.see_all(queue, asks);
    // Those that the core has just admitted must not be turned away, nor counted as waiting.
    if (!answer_core()) {
        return;
    }
    for (const auto& [id, ask] : asks) {
        kit_.folder.reassure(ask);
    }
    const std::optional<Outlook> outlook = mailbox_.outlook();
    if (!outlook) {
        return;
    }
    // A long queue is read less often, to spare slurmctld.
    const Time now = hal::monotonic_now();
    next_look_ =
        now + std::max(settings().poll, std::min<Duration>(now - began, settings().poll * 5));
    rested_at_ = now + (now - began);
    if (stands_aside_ == false) {
        steer_queue(queue, *outlook);
        for (const JobId id : tracker_.clear_gate(asks)) {
            log_.info(
                fmt::format("Slurm job {} gives its nodes back, to wait for power", id_text(id)));
            planner_.note_move(id, kit_.notes.of(id).times_moved);
            next_look_ = now;
        }
    }
    const std::vector<std::string> crashers = tracker_.gatecrashers();
    set_alarm(AlarmKind::gate_failing, "slurm prolog",
              crashers.empty()
                  ? ""
                  : fmt::format("job {} started without admission; check that PrologSlurmctld runs "
                                "Headroom's prolog on {}",
                                crashers.front(), settings().folder.string()));
    write_terms();
    publish(queue, began);
}

void Adapter::steer_queue(std::span<const QueuedJob> queue, const Outlook& outlook) {
    for (const JobStatus& job : outlook.jobs) {
        const bool throttled = job.gpu_limit && job.phase == JobPhase::running;
        if (job.request.owner == Owner::slurm &&
            (throttled || kit_.notes.all.contains(job.request.id))) {
            kit_.notes.all[job.request.id].set_throttled(throttled);
        }
    }
    const Planner::Plan& plan = planner_.apply(queue, outlook);
    const Time now = hal::monotonic_now();
    // The first is given time to start, and the loss of one is told at once.
    ballast_due_ = plan.ballast_problem.empty() ? now : ballast_due_.value_or(now + ballast_grace);
    const bool is_lost = !plan.ballast_problem.empty() && now >= *ballast_due_;
    set_alarm(AlarmKind::gate_failing, "slurm ballast",
              is_lost ? plan.ballast_problem + "; only the prolog holds the limits" : "");
    set_alarm(AlarmKind::gate_failing, "slurm fence", plan.fence_problem);
}

void Adapter::write_terms() {
    std::error_code error;
    // Without the licences, Slurm would reject every job that the Lua script gave one.
    const bool has_licences = setup_->totals.watts > 0 && setup_->totals.waiting > 0;
    Terms terms{{"format", "1"},
                {"mode", file_->site.mode == Mode::shadow ? "shadow" : "enforce"},
                {"licences", has_licences ? "yes" : "no"},
                {"slurm_uid", std::to_string(setup_->slurm_user)},
                {"default_partition", setup_->default_partition},
                {"headroom", std::filesystem::read_symlink("/proc/self/exe", error).parent_path() /
                                 "headroom"}};
    add_to_terms(settings(), terms);
    planner_.add_to_terms(terms);
    const std::string problem = problem_of(kit_.folder.set_terms(terms));
    // Shadow mode needs no folder, unless an earlier run left the gate shut there.
    const bool matters = file_->site.mode != Mode::shadow || !kit_.folder.terms().empty();
    set_alarm(AlarmKind::gate_failing, "slurm terms", matters ? problem : "");
}

void Adapter::publish(std::span<const QueuedJob> queue, Time read_at) {
    const Planner::Plan plan = stands_aside_ == false ? planner_.plan() : Planner::Plan{unlimited};
    stories_ = {.read_at = read_at, .spare = plan.spare};
    stories_.jobs.reserve(queue.size());
    for (const QueuedJob& job : queue) {
        stories_.jobs.push_back(
            {job, kit_.notes.of(job.id), planner_.estimate(job),
             job.licences.waiting > 0 || plan.steering.withheld.contains(job.id)});
    }
    for (const NodeId node : plan.steering.fence) {
        stories_.fenced_nodes.push_back(file_->site.nodes[node].name);
    }
    mailbox_.publish(stories_);
}

bool Adapter::tell_core() {
    std::vector<Event> events = tracker_.take_events();
    return events.empty() || mailbox_.tell(std::move(events));
}

void Adapter::set_alarm(AlarmKind kind, const std::string& subject, const std::string& text) {
    if (std::exchange(alarms_[{kind, subject}], text) != text) {
        mailbox_.raise({kind, subject, text});
    }
}

}  // namespace headroom::slurm
