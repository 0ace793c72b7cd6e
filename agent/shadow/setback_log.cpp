#include "agent/shadow/setback_log.hpp"

#include <algorithm>

namespace headroom::agent::shadow {
namespace {

/// In the order of `Setback`.
constexpr auto setback_actions =
    std::to_array<std::string_view>({"hold", "throttle", "shed", "preempt", "kill", "refuse"});

std::optional<Setback> setback_of(const Decision& decision) {
    const auto* action = std::ranges::find(setback_actions, decision.action);
    if (!decision.shadow || action == setback_actions.end() ||
        decision.grounds.hold == HoldReason::starting) {
        return std::nullopt;
    }
    return static_cast<Setback>(action - setback_actions.begin());
}

bool lifts(const Decision& decision) {
    return decision.shadow && (decision.action == "admit" || decision.action == "resume" ||
                               (decision.action == "raise" && !decision.grounds.gpu_limit));
}

/// What no domain's limit called for goes to the job's own feed.
DomainId domain_behind(const Decision& decision, const JobRequest* job,
                       const Controller& controller) {
    std::optional<NodeId> node;
    if (decision.grounds.row) {
        const Row& row = controller.wiring().rows[*decision.grounds.row];
        if (row.domain) {
            return *row.domain;
        }
        node = row.node;
    } else if (job != nullptr && !job->nodes.empty()) {
        node = job->nodes.front();
    } else if (job == nullptr) {
        // A refused job is gone at once, but `headroom run` names it after its node.
        const std::string_view name = decision.subject;
        node = find_by_name(controller.site().nodes, name.substr(0, name.rfind('.')));
    }
    return node ? controller.site().nodes[*node].feeds.front() : DomainId{};
}

/// "rack1 L2: budget", "rack1" or "gpus".
std::string cause_of(const Grounds& grounds, const Controller& controller) {
    std::string cause =
        grounds.row ? name_of(controller.site(), controller.wiring().rows[*grounds.row]) : "";
    if (grounds.hold) {
        cause += cause.empty() ? "" : ": ";
        cause += name_of(*grounds.hold);
    }
    return cause;
}

void add_to(Subtotal& sum, const Subtotal& more) {
    sum.jobs += more.jobs;
    sum.milliseconds += more.milliseconds;
}

void add_by_name(std::vector<Subtotal>& sums, const std::string& name, const Subtotal& more) {
    if (const auto found = std::ranges::find(sums, name, &Subtotal::name); found != sums.end()) {
        add_to(*found, more);
    } else if (!name.empty() && sums.size() < most_subtotals) {
        sums.push_back({name, more.jobs, more.milliseconds});
    }
}

}  // namespace

void SetbackLog::take(Time now, const Decision& decision, const Controller& controller,
                      bool carried_over) {
    std::optional<Setback> kind = setback_of(decision);
    auto job = jobs_.find(decision.subject);
    if (!kind) {
        if (job != jobs_.end() && (decision.action == "end" || lifts(decision))) {
            end(now, *job);
        }
        if (job != jobs_.end() && decision.action == "end") {
            jobs_.erase(job);
        }
        return;
    }
    const JobRequest* request = controller.request_of(decision.subject);
    if (job == jobs_.end()) {
        job = jobs_.try_emplace(decision.subject).first;
        job->second.user = request != nullptr ? request->user : "";
    }
    // A job that has been stopped is also told why it waits, and a throttled one is slowed again.
    if (const std::optional<Stretch>& stretch = job->second.stretch;
        stretch &&
        (kind == stretch->kind || (kind == Setback::held && stretch->kind != Setback::throttled))) {
        return;
    }
    if (carried_over && kind != Setback::refused) {
        // A fresh core finds running what the last one only held, and sheds it or another.
        const auto& counted = job->second.counted;
        kind = counted.empty() ? Setback::held : counted.back().first;
    }
    end(now, *job);
    begin(*job,
          {*kind, domain_behind(decision, request, controller),
           cause_of(decision.grounds, controller), decision.text, now, now},
          !carried_over);
}

void SetbackLog::begin(Entry& job, Stretch stretch, bool counts) {
    Followed& followed = job.second;
    const std::pair key{stretch.kind, domains_[index_of(stretch.domain)].name};
    const bool is_new = std::erase(followed.counted, key) == 0;
    followed.counted.push_back(key);
    const Time now = stretch.began;
    followed.stretch = std::move(stretch);
    add(now, job, counts && is_new ? 1 : 0);
    if (key.first == Setback::killed || key.first == Setback::refused) {
        followed.stretch.reset();
    }
}

void SetbackLog::add(Time now, Entry& job, int jobs) {
    Stretch& stretch = job.second.stretch.value();
    std::vector<Setbacks>& kinds = domains_[index_of(stretch.domain)].setbacks;
    const auto found = std::ranges::find(kinds, stretch.kind, &Setbacks::kind);
    Setbacks& sums = found != kinds.end() ? *found : kinds.emplace_back(Setbacks{stretch.kind});
    const auto span = std::chrono::floor<std::chrono::milliseconds>(now - stretch.added_until);
    stretch.added_until += span;
    const Subtotal more{{}, jobs, span.count()};
    add_to(sums.all, more);
    add_by_name(sums.users, job.second.user, more);
    add_by_name(sums.causes, stretch.cause, more);
    if (now - stretch.began >= sums.longest.lasted) {
        sums.longest = {job.first, job.second.user, stretch.why, now - stretch.began};
    }
}

void SetbackLog::end(Time now, Entry& job) {
    if (job.second.stretch) {
        add(now, job, 0);
        job.second.stretch.reset();
    }
}

bool SetbackLog::catch_up(Time now) {
    bool any = false;
    for (Entry& job : jobs_) {
        if (job.second.stretch) {
            add(now, job, 0);
            any = true;
        }
    }
    return any;
}

void SetbackLog::end_all(Time now) {
    for (Entry& job : jobs_) {
        end(now, job);
    }
}

void SetbackLog::drop_absent(Time now, const Controller& controller) {
    for (auto job = jobs_.begin(); job != jobs_.end();) {
        if (controller.request_of(job->first) != nullptr) {
            ++job;
        } else {
            end(now, *job);
            job = jobs_.erase(job);
        }
    }
}

void SetbackLog::count_again(Time now, DomainId domain) {
    const std::string& name = domains_[index_of(domain)].name;
    for (Entry& job : jobs_) {
        std::erase_if(job.second.counted, [&](const auto& key) { return key.second == name; });
        if (std::optional<Stretch> stretch = job.second.stretch;
            stretch && stretch->domain == domain) {
            stretch->began = stretch->added_until = now;
            begin(job, std::move(*stretch), true);
        }
    }
}

}  // namespace headroom::agent::shadow
