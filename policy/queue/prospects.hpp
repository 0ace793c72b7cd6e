#pragma once

#include "policy/books/draft.hpp"
#include "policy/gpu_models.hpp"

// What can be said of a waiting job without placing it.

namespace headroom {

/// Whether the node has a GPU model that the job asks for. A node's own job was checked as it was
/// taken in, and neither it nor a frozen one is stranded by a new site file.
inline bool suits(const Job& job, NodeId node, const Site& site) {
    return job.request.gpu_models.empty() || job.request.owner == Owner::run ||
           job.charge == Charge::frozen || has_model(site.type_of(node), job.request.gpu_models);
}

/// For a fixed amount of work. Idle power is left out: it is drawn wherever the job goes.
inline std::int64_t energy_cost(Power draw, Speed speed) {
    return draw.milli * unit_speed.milli / speed.milli;
}

/// The least that a held job could draw, on any type of node that suits it.
Power least_draw(const Job& job, const Site& site);

/// What a job that holds a grant draws unthrottled.
Power appetite_of(const Job& job);

/// Counts nodes with room for the job's smallest part, up to the number that it needs.
std::size_t count_nodes_with_room(const Job& job, const View& view);

/// Only names the cause of a wait, so it may overlook memory and what is kept for others.
bool lacks_room_too(const Job& job, const View& view);

/// The nodes where a job is nearest to fitting: the emptiest that could ever hold its parts.
/// Empty if too few are connected.
Placement nearest_placement(const Job& job, const Ledger& ledger);

}  // namespace headroom
