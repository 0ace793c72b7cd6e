#pragma once

#include <atomic>
#include <filesystem>
#include <memory>

#include "agent/program/address.hpp"
#include "tests/bench/load/plant.hpp"

namespace headroom::test {

/// Jobs of 1 to 4 GPUs from many users. A node submits another whenever one starts.
struct Workload {
    int waiting_on_node = 0;
    Duration shortest_run{};
    Duration longest_run{};
    /// Whether nodes read their GPUs each second, and so report on them.
    bool reads_gpus = true;
};

/// A plant's nodes, on one thread. Each is a real `NodeAgent` with a real link to the controller.
/// Only jobs and GPUs are imagined.
class Fleet {
public:
    struct Counts {
        std::atomic<std::int64_t> joined = 0;
        std::atomic<std::int64_t> links_lost = 0;
        std::atomic<std::int64_t> waiting = 0;
        std::atomic<std::int64_t> started = 0;
        std::atomic<std::int64_t> ended = 0;
    };

    /// `certs` is the folder of `headroom certs`, or empty for no TLS.
    Fleet(Plant& plant, const agent::Address& controller, const std::filesystem::path& certs,
          const Workload& workload);
    Fleet(const Fleet&) = delete;
    Fleet& operator=(const Fleet&) = delete;
    ~Fleet();

    [[nodiscard]] const Counts& counts() const { return counts_; }

private:
    class Nodes;

    Counts counts_;
    std::unique_ptr<Nodes> nodes_;
};

}  // namespace headroom::test
