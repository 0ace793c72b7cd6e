#include "policy/jobs/listings.hpp"

#include <algorithm>
#include <cassert>
#include <tuple>

namespace headroom {
namespace {

bool stands_on(const Job& job, const std::vector<NodeId>& nodes) {
    const auto has_part = [&](const Grant& grant) {
        return std::ranges::find(nodes, grant.node) != nodes.end();
    };
    return job.grants.size() == nodes.size() && std::ranges::all_of(job.grants, has_part);
}

/// Watts are left out, since the controller may have predicted them.
bool asks_the_same(const JobRequest& known, const JobRequest& listed) {
    const auto size_of = [](const Part& part) {
        return std::tuple{part.gpus, part.gpu_milli, part.threads, part.memory_mib};
    };
    return known.aliases == listed.aliases &&
           std::ranges::equal(known.parts, listed.parts, {}, size_of, size_of);
}

bool was_requeued(const Job& job, const Listed& listed) {
    return listed.state == PartState::waiting && job.charge != Charge::none &&
           job.phase != JobPhase::starting;
}

/// Such as a system pod, which no gate would have held.
bool is_beyond_reach(const JobRequest& request) {
    return !request.stops.throttle && !request.stops.freeze && !request.stops.kill;
}

}  // namespace

Job* Listings::take(const Moment& moment, const Listed& listed) {
    const JobRequest& request = listed.request;
    Job* job = roster_.find(request.id);
    if (job != nullptr && !is_scheduler(job->request.owner)) {
        return nullptr;
    }
    if (listed.state == PartState::ended) {
        if (job != nullptr) {
            job->failed = listed.failed;
            lifecycle_.finish(moment, *job);
        }
        return nullptr;
    }
    assert(is_scheduler(request.owner) && !request.parts.empty());
    assert(request.placed ? request.nodes.size() == request.parts.size()
                          : listed.state == PartState::waiting);
    if (job == nullptr) {
        return take_new(moment, listed);
    }
    if (site_.mode != Mode::shadow) {
        return take_known(moment, *job, listed);
    }
    const bool same = job->request.nodes == request.nodes && asks_the_same(job->request, request);
    return same ? nullptr : replace(moment, *job, listed);
}

Job* Listings::take_new(const Moment& moment, const Listed& listed,
                        std::optional<std::uint64_t> turn) {
    const bool waits = listed.state == PartState::waiting;
    if (site_.mode != Mode::shadow && waits) {
        Job* job = intake_.submit(moment, listed.request, std::nullopt, listed.age);
        if (job != nullptr) {
            lifecycle_.backdate(*job, turn.value_or(job->sequence));
        }
        return job;
    }
    if (waits) {
        return nullptr;
    }
    // In shadow mode a job is judged as its scheduler starts it.
    if (site_.mode == Mode::shadow && complete() && !is_beyond_reach(listed.request)) {
        return intake_.submit(moment, listed.request, std::nullopt);
    }
    intake_.adopt_listed(moment, listed);
    return nullptr;
}

Job* Listings::take_known(const Moment& moment, Job& job, const Listed& listed) {
    lifecycle_.restate(job, listed.request);
    if (listed.number < job.last_number) {
        return nullptr;
    }
    const bool waits = listed.state == PartState::waiting;
    const bool same_place =
        waits ? job.request.nodes == listed.request.nodes : stands_on(job, listed.request.nodes);
    if (!same_place || !asks_the_same(job.request, listed.request) || was_requeued(job, listed)) {
        return replace(moment, job, listed);
    }
    if (!waits) {
        lifecycle_.take_word(moment, job, listed.state == PartState::frozen);
    } else if (job.charge != Charge::none) {
        lifecycle_.recall(moment, job);
    }
    return nullptr;
}

Job* Listings::replace(const Moment& moment, Job& job, const Listed& listed) {
    const std::uint32_t last_number = job.last_number;
    // One that was adopted has never had a ticket.
    const std::uint64_t turn = job.ticket.sequence != 0 ? job.ticket.sequence : job.sequence;
    const std::optional<Power> gpu_limit = job.gpu_limit;
    const Time rests_until = job.rests_until;
    if (was_requeued(job, listed)) {
        job.failed = true;
        lifecycle_.finish(moment, job);
    } else {
        lifecycle_.retire(moment, job);
    }
    Job* queued = take_new(moment, listed, turn);
    if (Job* successor = roster_.find(listed.request.id)) {
        successor->last_number = last_number;
        if (successor->charge != Charge::none && successor->request.stops.throttle) {
            successor->gpu_limit = gpu_limit;
            successor->rests_until = rests_until;
        }
    }
    return queued;
}

bool Listings::pretend(const Moment& moment) {
    if (site_.mode != Mode::shadow || moment.effects.errands.empty()) {
        return false;
    }
    for (const Errand& errand : std::exchange(moment.effects.errands, {})) {
        Job* job = roster_.find(errand.job);
        if (job != nullptr && job->last_number == errand.number && !job->grants.empty()) {
            lifecycle_.take_word(moment, *job, errand.step == Step::freeze);
        }
    }
    return true;
}

}  // namespace headroom
