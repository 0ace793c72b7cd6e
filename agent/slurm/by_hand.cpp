#include "agent/slurm/by_hand.hpp"

namespace headroom::slurm {
namespace {

std::string whole_seconds(Duration span) {
    return std::to_string(std::chrono::ceil<std::chrono::seconds>(span).count());
}

void release_job(Kit& kit, const QueuedJob& job, Released& released) {
    kit.steps.follow(job);
    if (job.state == State::suspended && kit.steps.confirm_suspension(job)) {
        if (const Result<void> resumed = kit.steps.resume(job)) {
            ++released.resumed;
        } else {
            released.problems.push_back("job " + job.handle + ": " + resumed.error());
        }
    }
    if (job.state == State::pending && job.licences.waiting > 0) {
        const Licences licences{job.licences.watts, 0, job.licences.others};
        // It is free even if this fails, once the ballast has gone.
        std::ignore = kit.client.update(job.handle, {"Licenses=" + licences.text()});
        ++released.pending_freed;
    }
}

}  // namespace

void add_to_terms(const config::SlurmSettings& settings, Terms& terms) {
    terms["conf"] = settings.conf;
    terms["programs"] = settings.programs;
    terms["park_after_s"] = whole_seconds(settings.park_after);
    terms["unattended_s"] = whole_seconds(settings.unattended_after);
}

config::SlurmSettings settings_in(const std::filesystem::path& folder, Terms terms) {
    return {.folder = folder,
            .conf = terms["conf"],
            .programs = terms["programs"],
            .park_after = std::chrono::seconds{number_in(terms["park_after_s"])}};
}

Released release_everything(Kit& kit) {
    Released released;
    for (const auto& [id, ask] : kit.folder.asks()) {
        kit.folder.let_pass(ask);
        ++released.let_through;
    }
    kit.notes.refresh();
    for (const QueuedJob& job : kit.client.queue()) {
        release_job(kit, job, released);
    }
    kit.notes.save();
    if (!kit.notes.problem().empty()) {
        released.problems.push_back(kit.notes.problem());
    }
    released.ballast = kit.ballast.cancel();
    released.fence = kit.fence.remove();
    return released;
}

void close_queue(const Kit& kit) {
    if (Terms terms = kit.folder.terms(); terms["shadow_nodes"].empty()) {
        kit.ballast.close_queue(Licences::parse(terms["totals"]));
    }
}

void protect_unattended(Kit& kit, JobId id) {
    const Asks asks = kit.folder.asks();
    if (kit.folder.released() || !asks.contains(id)) {
        return;
    }
    close_queue(kit);
    kit.notes.refresh();
    const std::optional<QueuedJob> job = kit.client.job(id);
    const bool is_off_the_gate = !job || job->state != State::configuring ||
                                 (job->movable() && kit.steps.move(*job, job->licences.watts)) ||
                                 kit.steps.preserve(*job);
    kit.notes.save(true);
    if (is_off_the_gate) {
        kit.steps.let_pass(asks, id);
    }
}

}  // namespace headroom::slurm
