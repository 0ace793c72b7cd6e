#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "policy/messages.hpp"
#include "policy/room.hpp"
#include "policy/site.hpp"

namespace headroom {

/// The ledger's book of GPUs, threads and memory. "Settled" is once the saves under way are done.
class Rooms {
public:
    /// A connected node, by its settled room. In ascending order, the tightest fit comes first.
    struct Vacancy {
        int gpus;
        int threads;
        NodeId node;

        auto operator<=>(const Vacancy&) const = default;
    };

    explicit Rooms(const Site& site);

    void set_connected(NodeId node, bool connected);
    /// The GPUs that a part would get: fewer than it asks for, if it does not fit.
    [[nodiscard]] GpuSet pick_gpus(NodeId node, const Part& part) const;
    void occupy(NodeId node, const Part& part, GpuSet gpus);
    /// A part gives up its settled room when it begins to save, or else just before it vacates.
    /// It takes that room again if the save comes to nothing.
    void expect_back(NodeId node, const Part& part, GpuSet gpus, bool expected);
    void vacate(NodeId node, const Part& part, GpuSet gpus);

    /// A part that can join a GPU in use takes no free one.
    [[nodiscard]] Room taken_by(NodeId node, const Part& part) const {
        const bool joins = shares(part) && gpu_to_share(node, part) != 0;
        return {joins ? 0 : part.gpus, part.threads, part.memory_mib};
    }
    /// A shared GPU comes free only with its last tenant, not counting the thousandths of it that
    /// are `supposed_gone`.
    [[nodiscard]] Room freed_by(NodeId node, const Part& part, GpuSet gpus,
                                int supposed_gone) const;
    /// The thousandths of a GPU that a part shares, or zero if it takes its GPUs whole.
    [[nodiscard]] int share_of(const Part& part) const { return shares(part) ? use_of(part) : 0; }
    /// What a part needs at the least, on any node.
    [[nodiscard]] Room least_for(const Part& part) const {
        return {shares(part) ? 0 : part.gpus, part.threads, part.memory_mib};
    }

    [[nodiscard]] bool connected(NodeId node) const { return nodes_[node].connected; }
    [[nodiscard]] bool idle(NodeId node, GpuSet gpus) const {
        return (nodes_[node].idle_gpus & gpus) == gpus;
    }
    [[nodiscard]] const Room& now(NodeId node) const { return nodes_[node].now; }
    [[nodiscard]] const Room& settled(NodeId node) const { return nodes_[node].settled; }
    [[nodiscard]] const std::vector<Vacancy>& vacancies() const { return vacancies_; }
    [[nodiscard]] Vacancy vacancy_of(NodeId node) const;

    /// Whether that many connected nodes have the settled GPUs and threads.
    [[nodiscard]] bool has_vacancies(const Room& need, std::size_t count) const;

    /// Visits the connected nodes whose settled GPUs and threads would do, tightest first, until
    /// `visit` returns true.
    template <typename Visit>
    [[nodiscard]] bool find_vacancy(const Room& need, const Visit& visit) const {
        const auto first_with = [&](auto from, int gpus) {
            return std::lower_bound(from, vacancies_.end(), Vacancy{gpus, need.threads, {}});
        };
        for (auto at = first_with(vacancies_.begin(), need.gpus); at != vacancies_.end();) {
            if (at->threads < need.threads) {
                at = first_with(at, at->gpus);
            } else if (visit(*at++)) {
                return true;
            }
        }
        return false;
    }

private:
    struct NodeRooms {
        Room now;
        Room settled;
        GpuSet idle_gpus = 0;
        /// Thousandths in use of each GPU.
        std::vector<int> gpu_use;
        std::vector<int> settled_gpu_use;
        bool connected = false;
    };

    [[nodiscard]] bool shares(const Part& part) const {
        return share_gpus_ && part.gpus == 1 && part.gpu_milli < whole_gpu;
    }
    [[nodiscard]] int use_of(const Part& part) const {
        return shares(part) ? std::max(part.gpu_milli, 1) : whole_gpu;
    }
    [[nodiscard]] GpuSet gpu_to_share(NodeId node, const Part& part) const;
    void change_now(NodeId node, const Part& part, GpuSet gpus, int sign);
    void change_settled(NodeId node, const Part& part, GpuSet gpus, int sign);

    bool share_gpus_;
    Table<NodeId, NodeRooms> nodes_;
    std::vector<Vacancy> vacancies_;
};

}  // namespace headroom
