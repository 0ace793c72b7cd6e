#include "policy/jobs/intake.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>

#include "policy/jobs/commands.hpp"
#include "policy/jobs/rights.hpp"
#include "policy/learning/estimates.hpp"
#include "policy/quantity_text.hpp"
#include "policy/queue/prospects.hpp"
#include "policy/reports/explain.hpp"
#include "policy/sleep/berths.hpp"

namespace headroom {
namespace {

/// What it means that a node does not know a job which the books have there.
PartState state_of_unknown(Job& job, NodeId node) {
    if (job.request.owner == Owner::run) {
        return PartState::ended;
    }
    if (job.grant_on(node)->saved && job.phase != JobPhase::killing) {
        return PartState::saved;
    }
    if (job.phase == JobPhase::starting || job.phase == JobPhase::limiting) {
        return job.saved ? PartState::saved : PartState::waiting;
    }
    return job.phase == JobPhase::saving ? PartState::saved : PartState::ended;
}

bool runs_unasked(const Site& site, const JobRequest& request) {
    return request.owner == Owner::run && is_left_alone(site, request.nodes);
}

JobRequest as_it_drew(const KnownPart& found, const NodeType& type) {
    JobRequest request = found.request;
    for (Part& part : request.parts) {
        const Power drew = found.drew + (type.thread_power * part.threads);
        if (found.drew > Power{} && drew > estimated_draw(part, type)) {
            part.power = drew;
        }
    }
    return request;
}

void remember(Job& job, NodeId node, const KnownPart& found) {
    job.last_number = std::max(job.last_number, found.number);
    job.saved = job.saved || found.state == PartState::saved;
    if (found.state == PartState::saved && job.request.stops.same_gpus && job.members.empty() &&
        job.line == nullptr) {
        job.bound_to = {{node, found.gpus}};
    }
}

}  // namespace

Intake::Intake(const Ledger& ledger, Roster& roster, Lifecycle& lifecycle, Fit fit)
    : ledger_(ledger),
      roster_(roster),
      lifecycle_(lifecycle),
      empty_site_(ledger.site(), usual_wiring_),
      file_limits_(empty_site_),
      placer_(empty_site_, fit),
      nothing_(empty_site_) {
    for (const NodeId node : ledger.site().nodes.ids()) {
        empty_site_.set_connected(node, true);
    }
}

Job* Intake::submit(const Moment& moment, JobRequest request, std::optional<NodeId> from,
                    Duration age) {
    return take_waiting(moment, std::move(request), from, age, nullptr);
}

Job& Intake::adopt_listed(const Moment& moment, const Listed& listed) {
    Job& job = enrol(moment.now - listed.age, listed.request, std::nullopt);
    std::ignore = appraise(job);
    lifecycle_.adopt_listed(moment, job, listed);
    note_adoption(moment, job, job.request.name, job.request.nodes[0]);
    return job;
}

void Intake::note_adoption(const Moment& moment, const Job& job, const std::string& name,
                           NodeId node) const {
    moment.log("adopt", name, [&] {
        return fmt::format("found {} on {}", name_of(job.phase), ledger_.site().nodes[node].name);
    });
}

void Intake::take_report(const Moment& moment, NodeId node, const Report& report) {
    pass_on(moment, node, report);
    if (report.state == PartState::ended) {
        queue_remnants(moment);
    }
}

void Intake::queue_remnants(const Moment& moment) {
    for (Job* job : joining_.close_remnants(moment)) {
        std::ignore = appraise(*job);  // It has run, so it is not refused.
        line_up(moment, *job);
    }
}

void Intake::pass_on(const Moment& moment, NodeId node, const Report& report) {
    Job* job = report.state == PartState::ended ? roster_.find(report.job) : nullptr;
    if (job != nullptr && job->request.joint && job->charge != Charge::none &&
        std::cmp_less(job->request.nodes.size(), job->request.joint->nodes)) {
        joining_.note_end(job->request);
    }
    if (job != nullptr && !job->members.empty() &&
        std::ranges::count(job->request.nodes, node) > 0) {
        if (job->phase == JobPhase::limiting) {
            lifecycle_.recall(moment, *job);
        }
        if (job->charge == Charge::none) {
            if (is_left_alone(ledger_.site(), {&node, 1})) {
                joining_.note_end(job->request);  // It has run, so the others need not wait for it.
            }
            joining_.split(moment, *job);
        }
    }
    lifecycle_.on_report(moment, node, report);
}

Job* Intake::take_waiting(const Moment& moment, JobRequest request, std::optional<NodeId> from,
                          Duration age, const KnownPart* found) {
    if (roster_.find(request.id) != nullptr || request.parts.empty() ||
        (from && request.parts.size() > 1)) {
        return nullptr;
    }
    // One that has saved was allowed when it started, and refusing it now would lose its work.
    const bool is_new = found == nullptr || found->state == PartState::waiting;
    std::optional<std::string> objection = objection_to(request, from, is_new, found != nullptr);
    Job* job = &enrol(moment.now - age, std::move(request), from);
    if (found != nullptr) {
        remember(*job, *from, *found);
    }
    if (!objection && is_new && estimates_ != nullptr) {
        objection = estimates_->screen(job->request);
    }
    if (objection) {
        refuse(moment, *job, {HoldReason::not_allowed, *objection});
        return nullptr;
    }
    if (const auto lack = is_new ? lack_of_models(job->request, ledger_.site()) : std::nullopt) {
        refuse(moment, *job, {HoldReason::gpu_model, *lack});
        return nullptr;
    }
    job = job->request.joint ? joining_.join(moment, *job) : job;
    if (job == nullptr) {
        return nullptr;
    }
    if (const std::optional<Refusal> refusal = appraise(*job); refusal && !job->saved) {
        refuse(moment, *job, *refusal);
        return nullptr;
    }
    return line_up(moment, *job);
}

std::optional<std::string> Intake::objection_to(const JobRequest& request,
                                                std::optional<NodeId> from, bool is_new,
                                                bool found) const {
    std::optional<std::string> objection =
        from && is_new ? overreach(ledger_.site(), request, *from) : std::nullopt;
    if (!objection && from && request.joint) {
        objection = joining_.objection(request, *from, found);
    }
    return objection;
}

Job* Intake::line_up(const Moment& moment, Job& job) {
    if (!runs_unasked(ledger_.site(), job.request)) {
        lifecycle_.hold(moment, job);
        return &job;
    }
    lifecycle_.adopt_unasked(moment, job);
    moment.log("adopt", job.request.name, [&] {
        return fmt::format("started on {} without asking, in shadow mode",
                           describe_nodes(job, ledger_.site()));
    });
    return nullptr;
}

void Intake::refuse(const Moment& moment, Job& job, const Refusal& refusal) {
    const auto text = [&] { return refusal.text; };
    if (runs_unasked(ledger_.site(), job.request)) {
        moment.log_shadow("refuse", job.request.name, text, {.hold = refusal.reason});
    } else {
        moment.log("refuse", job.request.name, text, {.hold = refusal.reason});
    }
    tell_user(moment, job, text, true);
    lifecycle_.finish(moment, job, refusal.reason);
}

void Intake::rejoin(const Moment& moment, NodeId node, const Hello& hello) {
    std::vector<JobId> known;
    known.reserve(hello.parts.size());
    for (const KnownPart& part : hello.parts) {
        known.push_back(part.request.id);
    }
    std::ranges::sort(known);
    std::vector<Report> missing;
    for (Job* job : roster_.on_node(node)) {
        if (is_scheduler(job->request.owner)) {
            continue;
        }
        const std::vector<NodeId>& nodes = job->request.nodes;
        const JobId id =
            job->id_of(static_cast<std::size_t>(std::ranges::find(nodes, node) - nodes.begin()));
        if (!std::ranges::binary_search(known, id)) {
            missing.push_back({id, job->last_number, state_of_unknown(*job, node)});
        }
    }
    for (const Report& report : missing) {
        if (report.state == PartState::ended) {
            pass_on(moment, node, report);
        } else {
            lifecycle_.reconcile(moment, *roster_.find(report.job), node, report);
        }
    }
    for (const KnownPart& part : hello.parts) {
        take_part(moment, node, part);
    }
    queue_remnants(moment);
}

Job& Intake::enrol(Time submitted, JobRequest request, std::optional<NodeId> from) {
    if (from) {
        request.owner = Owner::run;
        request.nodes = {*from};
        request.placed = false;
        request.guarantee.clear();
    } else {
        request.joint.reset();
    }
    assert(from || request.owner != Owner::run);
    return lifecycle_.enrol(submitted, std::move(request));
}

tl::expected<Placement, Intake::Refusal> Intake::foresee(JobRequest request,
                                                         std::optional<NodeId> from) {
    const Site& site = ledger_.site();
    std::optional<std::string> objection = objection_to(request, from, true, true);
    if (!objection && estimates_ != nullptr) {
        objection = estimates_->screen(request);
        request.parts = estimates_->predicted_parts(request);
    }
    if (objection) {
        return tl::unexpected(Refusal{HoldReason::not_allowed, *objection});
    }
    request.stops.throttle = request.stops.throttle && site.steps.throttle;
    Job job{.request = std::move(request)};
    Queue apart({}, site.steps.start_throttled);
    apart.enrol(job);
    if (std::optional<Refusal> refusal = appraise(job)) {
        return tl::unexpected(std::move(*refusal));
    }
    return site.sleep && !fits_empty_site(job) ? place_with_others_off(job, empty_site_)
                                               : placer_.placement();
}

std::optional<Intake::Refusal> Intake::appraise(Job& job) {
    const Site& site = ledger_.site();
    Line& line = *job.home_line;
    if (line.estimate) {
        job.estimate = *line.estimate;
        return std::nullopt;
    }
    job.estimate = line.least_draw = least_draw(job, site);
    if (fits_empty_site(job)) {
        job.estimate = {};
        for (std::size_t part = 0; part < job.request.parts.size(); ++part) {
            job.estimate += empty_site_.need_of(job, part, placer_.placement()[part]).power;
        }
        line.estimate = job.estimate;
        return std::nullopt;
    }
    if (!place_with_others_off(job, empty_site_).empty()) {
        return appraise_with_others_off(job);
    }
    if (const Hold& hold = placer_.hold(); hold.row) {
        const Row& row = ledger_.wiring().rows[*hold.row];
        return Refusal{hold.reason,
                       fmt::format("it can never run: {} is limited to {}, and would be {} short "
                                   "even with no other job",
                                   name_of(site, row), to_text(site, row, hold.limit),
                                   to_text(site, row, hold.missing))};
    }
    const HoldReason lacking = name_shortage(job, empty_site_);
    return Refusal{lacking,
                   fmt::format("it can never run: it needs {}, which is more than there is",
                               describe_need(job, lacking))};
}

/// A node's own job keeps it on, so the answer depends on the other nodes' jobs and is not kept.
std::optional<Intake::Refusal> Intake::appraise_with_others_off(Job& job) {
    if (job.request.owner != Owner::run) {
        job.home_line->estimate = job.estimate;
    } else if (const Job* rival = find_deadlock(job, empty_site_, roster_)) {
        return Refusal{
            HoldReason::budget,
            fmt::format("it fits only with other nodes off, and so does {}, which keeps "
                        "its own on: submit it on that node, or once that job has started",
                        rival->request.name)};
    }
    return std::nullopt;
}

bool Intake::fits_empty_site(Job& job) {
    const View view = View::to_start(empty_site_, nothing_, nullptr);
    if (placer_.place(job, view)) {
        return true;
    }
    if (!job.home_line->shape->throttle || !placer_.hold().row) {
        return false;
    }
    for (const NodeId node : ledger_.site().nodes.ids()) {
        empty_site_.set_least_limit(node, ledger_.least_limit(node));
    }
    const bool fits = placer_.place_throttled(job, view);
    job.gpu_limit.reset();
    return fits;
}

void Intake::take_part(const Moment& moment, NodeId node, const KnownPart& part) {
    const JobRequest request = as_it_drew(part, ledger_.site().type_of(node));
    const Report found{request.id, part.number, part.state};
    if (part.state == PartState::ended) {
        if (request.joint && part.gpus != 0 && roster_.find(request.id) == nullptr) {
            joining_.note_end(request);
        }
        return pass_on(moment, node, found);
    }
    Job* job = roster_.find(request.id);
    if (job != nullptr && is_scheduler(job->request.owner)) {
        return;
    }
    if (job != nullptr && job->charge != Charge::none) {
        return lifecycle_.reconcile(moment, *job, node, found);
    }
    if (request.owner != Owner::run || request.parts.size() != 1 ||
        (job != nullptr && std::ranges::count(job->request.nodes, node) == 0)) {
        return;
    }
    // That it runs in shadow is no sign that the other parts of its job were ever admitted.
    const bool ran_ahead = request.joint && is_left_alone(ledger_.site(), {&node, 1});
    if (part.state == PartState::waiting || part.state == PartState::saved || ran_ahead) {
        if (job != nullptr) {
            remember(*job, node, part);
        }
        job = job != nullptr ? job : take_waiting(moment, request, node, part.age, &part);
        if (job != nullptr && job->line != nullptr) {
            job->line->announced = false;
        }
        return;
    }
    adopt(moment, node, request, part);
}

/// Takes a part that was found running or frozen, and that holds no grant.
void Intake::adopt(const Moment& moment, NodeId node, const JobRequest& request,
                   const KnownPart& part) {
    Job* job = roster_.find(request.id);
    if (job != nullptr && !job->members.empty()) {
        joining_.split(moment, *job);
        job = roster_.find(request.id);
    }
    if (job == nullptr) {
        JobRequest kept = request;
        if (kept.joint && joining_.objection(kept, node, true)) {
            kept.joint.reset();
        }
        job = &enrol(moment.now - part.age, std::move(kept), node);
    }
    // It is there, so it is charged even if it should never have been admitted.
    if (job->line == nullptr) {
        std::ignore = appraise(*job);
    }
    lifecycle_.adopt_part(moment, *job, node, part);
    note_adoption(moment, *job, request.name, node);
    if (Job* rest = job->request.joint ? joining_.join(moment, *job) : nullptr) {
        std::ignore = appraise(*rest);  // A part of it runs, so it is not refused.
        line_up(moment, *rest);
    }
}

}  // namespace headroom
