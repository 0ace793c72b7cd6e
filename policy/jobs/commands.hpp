#pragma once

#include "policy/job.hpp"
#include "policy/moment.hpp"

// What the controller says to a job's nodes and users.

namespace headroom {

inline void command(const Moment& moment, Job& job, Grant& grant, Step step) {
    grant.number = ++job.last_number;
    const auto part = static_cast<std::uint32_t>(&grant - job.grants.data());
    moment.effects.messages.push_back(
        {grant.node, Command{job.id_of(part), grant.number, step, grant.gpus, part}});
}

inline void send_errand(const Moment& moment, Job& job, Step step) {
    Errand& errand = moment.effects.errands.emplace_back(
        Errand{job.request.owner, job.id(), ++job.last_number, step});
    for (Grant& grant : job.grants) {
        grant.confirmed = false;
        errand.nodes.push_back(grant.node);
    }
}

inline void command_all(const Moment& moment, Job& job, Step step) {
    if (is_scheduler(job.request.owner)) {
        return send_errand(moment, job, step);
    }
    job.unconfirmed_parts = 0;
    for (Grant& grant : job.grants) {
        grant.confirmed = grant.ended;
        if (!grant.ended) {
            ++job.unconfirmed_parts;
            command(moment, job, grant, grant.saved && step == Step::thaw ? Step::restore : step);
        }
    }
}

/// Sends a line of text to the user of a job, if it has one who listens.
template <typename Text>
void tell_user(const Moment& moment, const Job& job, const Text& text, bool refused = false) {
    if (is_scheduler(job.request.owner)) {
        moment.effects.notices.push_back({job.id(), refused, text()});
    }
    if (job.request.owner != Owner::run) {
        return;
    }
    for (std::size_t part = 0; part < job.request.nodes.size(); ++part) {
        moment.effects.messages.push_back(
            {job.request.nodes[part], Notice{job.id_of(part), refused, text()}});
    }
}

}  // namespace headroom
