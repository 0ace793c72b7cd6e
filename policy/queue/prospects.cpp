#include "policy/queue/prospects.hpp"

#include <algorithm>
#include <tuple>

namespace headroom {

Power least_draw(const Job& job, const Site& site) {
    const auto suited = [&](const NodeType& type) {
        return has_model(type, job.request.gpu_models);
    };
    const bool any =
        job.request.owner == Owner::run || std::ranges::none_of(site.node_types, suited);
    Power total;
    for (const Part& part : job.request.parts) {
        Power least = max_power;
        for (const NodeType& type : site.node_types) {
            if (any || suited(type)) {
                least = std::min(least, estimated_draw(part, type));
            }
        }
        total += least;
    }
    return total;
}

Power appetite_of(const Job& job) {
    Power total;
    for (const Grant& grant : job.grants) {
        total += grant.draw.appetite;
    }
    return total;
}

std::size_t count_nodes_with_room(const Job& job, const View& view) {
    const Rooms& rooms = view.ledger().rooms();
    const Part& smallest = job.request.parts.back();
    std::size_t count = 0;
    const auto enough = [&](NodeId node) {
        if (rooms.connected(node) && view.holds(node, rooms.taken_by(node, smallest)) &&
            suits(job, node, view.ledger().site())) {
            ++count;
        }
        return count == job.request.parts.size();
    };
    if (job.request.nodes.empty()) {
        std::ignore =
            rooms.find_vacancy(rooms.least_for(smallest),
                               [&](const Rooms::Vacancy& vacancy) { return enough(vacancy.node); });
    } else {
        std::ignore = std::ranges::any_of(job.request.nodes, enough);
    }
    return count;
}

bool lacks_room_too(const Job& job, const View& view) {
    const std::size_t parts = job.request.parts.size();
    if (!job.request.nodes.empty() || !job.request.gpu_models.empty() ||
        (parts == 1 && view.ledger().any_leaving())) {
        return count_nodes_with_room(job, view) < parts;
    }
    const Rooms& rooms = view.ledger().rooms();
    const Part& largest = job.request.parts.front();
    const Part& smallest = job.request.parts.back();
    return !rooms.has_vacancies(rooms.least_for(smallest), parts) ||
           (largest != smallest && !rooms.has_vacancies(rooms.least_for(largest),
                                                        static_cast<std::size_t>(std::ranges::count(
                                                            job.request.parts, largest))));
}

Placement nearest_placement(const Job& job, const Ledger& ledger) {
    Placement nodes;
    const Rooms& rooms = ledger.rooms();
    const auto connected = [&](NodeId node) {
        return rooms.connected(node) && (!ledger.closed(node) || job.charge == Charge::frozen);
    };
    if (job.fixed_node(0)) {
        for (std::size_t part = 0; part < job.request.parts.size(); ++part) {
            nodes.push_back(*job.fixed_node(part));
        }
        return std::ranges::all_of(nodes, connected) ? nodes : Placement{};
    }
    const Part& largest = job.request.parts.front();
    const std::vector<NodeId>& allowed = job.request.nodes;
    if (allowed.size() == job.request.parts.size()) {
        return std::ranges::all_of(allowed, connected) ? allowed : Placement{};
    }
    for (const Rooms::Vacancy& vacancy : rooms.vacancies()) {
        const NodeType& type = ledger.site().type_of(vacancy.node);
        if (Room{type.gpus, type.threads, type.memory_mib}.holds(
                {largest.gpus, largest.threads, largest.memory_mib}) &&
            connected(vacancy.node) && suits(job, vacancy.node, ledger.site()) &&
            (allowed.empty() || std::ranges::find(allowed, vacancy.node) != allowed.end())) {
            nodes.push_back(vacancy.node);
        }
    }
    std::ranges::reverse(nodes);
    nodes.resize(nodes.size() < job.request.parts.size() ? 0 : job.request.parts.size());
    return nodes;
}

}  // namespace headroom
