#include "tests/unit/policy/random_books.hpp"

#include "policy/queue/placement.hpp"

namespace headroom::test {

RandomBooks::RandomBooks(unsigned seed) : random_(seed) {
    for (const NodeId node : site.nodes.ids()) {
        ledger.set_connected(node, true);
    }
    for (int job = 0; job < 600; ++job) {
        start_job();
    }
}

Site RandomBooks::make_site() {
    Site made;
    made.node_types.add({"hot", 8, 64, 1000, watts(1000), watts(700), watts(2), watts(40)});
    made.node_types.add({"cool", 8, 64, 1000, watts(800), watts(500), watts(2), watts(40)});
    const DomainId campus = made.domains.add({.name = "campus", .power_limit = watts(900'000)});
    for (int rooms = 0; rooms < 3; ++rooms) {
        const DomainId room =
            made.domains.add({.parent = campus, .power_limit = watts(170'000 + below(100'000))});
        const auto add_rack = [&] {
            return made.domains.add({.parent = room,
                                     .current_limit = watts(4000 + below(5000)) / volts(240),
                                     .voltage = volts(240),
                                     .phases = 3});
        };
        for (int racks = 0; racks < 12; ++racks) {
            Node node{.feeds = {add_rack()}};
            if (racks % 4 == 0) {
                node.feeds.push_back(add_rack());
            }
            for (int slot = 0; slot < 4; ++slot) {
                node.type = static_cast<NodeTypeId>(below(2));
                made.nodes.add(node);
            }
        }
    }
    return made;
}

Job& RandomBooks::invent_job(std::size_t parts, std::vector<NodeId> nodes) {
    Job& job = jobs_.emplace_back();
    job.sequence = jobs_.size();
    job.request.id = JobId{job.sequence};
    job.request.owner = Owner::trace;
    job.request.stops.checkpoint = below(3) == 0;
    job.request.parts.assign(
        parts, {.gpus = 1 << below(4), .threads = 1 + below(20), .memory_mib = 1 + below(350)});
    job.request.nodes = std::move(nodes);
    job.line = job.home_line = &lines_.emplace_back();
    job.line->shape = &shape_;
    job.line->pinned = !job.request.nodes.empty();
    job.line->retry_at = never;
    job.estimate = job.line->least_draw = least_draw(job, site);
    return job;
}

void RandomBooks::start_job() {
    Job& job = invent_job(1, {any_node()});
    const Draft nothing(ledger);
    if (Placer placer(ledger, Fit::first);
        placer.place(job, View::to_start(ledger, nothing, nullptr))) {
        ledger.grant(job, placer.placement());
        running.push_back(&job);
    }
}

void RandomBooks::stir() {
    const int dice = below(12);
    const NodeId node = any_node();
    if (dice == 0) {
        ledger.set_connected(node, below(4) != 0);
    } else if (dice == 1) {
        ledger.set_closed(node, below(4) == 0);
    } else if (dice < 5) {
        const std::vector<Weight>& weights = wiring.node_weights[node];
        const RowId row = weights[static_cast<std::size_t>(below(weights.size()))].row;
        const Power reading = ledger.account(row).held.usual * (90 + below(15)) / 100;
        ledger.observe(row, {.trusted = true, .for_admission = reading, .settled = reading});
    } else if (dice < 7) {
        const auto job = running.begin() + below(running.size());
        const Charge next = below(2) == 0 ? Charge::saving : Charge::none;
        ledger.recharge(**job, (*job)->charge == Charge::full ? next : Charge::none);
        std::erase_if(running, [](const Job* one) { return one->charge == Charge::none; });
    } else {
        start_job();
    }
}

void RandomBooks::keep_some(Draft& kept) {
    kept.clear();
    for (int count = below(4); count > 0; --count) {
        kept.take(any_node(), {{.gpus = below(3)}, watts(below(2000))});
    }
}

}  // namespace headroom::test
