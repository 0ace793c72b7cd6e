#pragma once

#include "hal/files/time_zones.hpp"
#include "sim/job.hpp"
#include "tests/support/small_nodes.hpp"
#include "tests/unit/config/site_text.hpp"

namespace headroom::test {

/// Four nodes that idle at 1 kW, each with four GPUs of 700 W, in a metered room in Berlin.
/// `terms` are the rest of its contract's table.
inline std::string contract_site_text(const std::string& terms) {
    return R"(time_zone = "Europe/Berlin"
queue = { policy = "fifo" }
nodes = [{ names = "n[1-4]", type = "small", feeds = ["room"] }]
)" + small_node_type({.gpu = 700, .thread = 0, .frozen_gpu = 0}) +
           R"(
[[domain]]
name = "room"
limit = "50 kW"
meter = { profile = "schneider-pm5100", url = "tcp://127.0.0.1:1502" }

[[domain.also]]
name = "contract"
)" + terms;
}

inline Site contract_site(const std::string& terms) {
    return config::site_from(contract_site_text(terms)).site;
}

inline sim::SimJob whole_nodes(std::size_t id, std::size_t nodes, Duration length) {
    sim::SimJob job{.length = length};
    job.request.id = JobId{id};
    job.request.owner = Owner::trace;
    job.request.name = std::to_string(id);
    job.request.parts.assign(nodes, {.gpus = 4});
    return job;
}

inline UnixTime utc(const std::string& text) { return hal::parse_local_time({}, text).value(); }

inline constexpr RowId contract_row{1};

inline const std::string solar_table = R"(
[[domain.also.generation]]
name = "solar"
rating = "6 kW"
profile = "sunspec"
url = "tcp://127.0.0.1:1503"
)";

}  // namespace headroom::test
