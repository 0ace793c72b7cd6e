#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "policy/books/wiring.hpp"
#include "policy/job.hpp"

namespace headroom {

/// What a job puts on each row's budget, in ascending order of row.
class RowLoads {
public:
    using Entry = std::pair<RowId, Power>;

    RowLoads() = default;
    /// For a job that holds a grant, if each part drew `power(part)`.
    template <typename PowerOf>
    RowLoads(const Wiring& wiring, const Job& job, const PowerOf& power) {
        for (std::size_t part = 0; part < job.grants.size(); ++part) {
            add(wiring, job.grants[part].node, power(part));
        }
    }

    void add(const Wiring& wiring, NodeId node, Power power) {
        const std::vector<Weight>& weights = wiring.node_weights[node];
        entries_.reserve(weights.size());
        for (const Weight& weight : weights) {
            auto at = std::ranges::lower_bound(entries_, weight.row, {}, &Entry::first);
            if (at == entries_.end() || at->first != weight.row) {
                at = entries_.insert(at, {weight.row, {}});
            }
            at->second += power * weight.worst;
        }
    }

    [[nodiscard]] Power on(RowId row) const {
        const auto found = std::ranges::find(entries_, row, &Entry::first);
        return found == entries_.end() ? Power{} : found->second;
    }
    [[nodiscard]] auto begin() const { return entries_.begin(); }
    [[nodiscard]] auto end() const { return entries_.end(); }

private:
    std::vector<Entry> entries_;
};

}  // namespace headroom
