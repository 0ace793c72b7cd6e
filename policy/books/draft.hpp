#pragma once

#include <vector>

#include "policy/books/ledger.hpp"
#include "policy/books/row_loads.hpp"

namespace headroom {

/// Pencil marks over the ledger's settled figures: room and watts kept for a job, or supposed
/// given back by one. A draft grants nothing.
class Draft {
public:
    explicit Draft(const Ledger& ledger)
        : ledger_(ledger),
          rooms_(ledger.site().nodes.size()),
          listed_(ledger.site().nodes.size()),
          spare_(ledger.wiring().rows.size()) {}

    void give(NodeId node, const Need& need) {
        if (listed_[node] == 0) {
            listed_[node] = 1;
            nodes_.push_back(node);
        }
        rooms_[node] += need.room;
        for (const Weight& weight : ledger_.wiring().node_weights[node]) {
            spare_[weight.row] += signed_share(need.power, weight.worst);
        }
    }
    void take(NodeId node, const Need& need) { give(node, -need); }

    /// Keeps what a held or frozen job would need there.
    void keep(const Job& job, const Placement& placement) {
        for (std::size_t part = 0; part < placement.size(); ++part) {
            take(placement[part], ledger_.need_of(job, part, placement[part]));
        }
        if (job.request.parts[0].margin) {
            keep_margin(job, placement);
        }
    }

    void clear() {
        for (const NodeId node : nodes_) {
            rooms_[node] = {};
            listed_[node] = 0;
            for (const Weight& weight : ledger_.wiring().node_weights[node]) {
                spare_[weight.row] = {};
            }
        }
        nodes_.clear();
    }

    [[nodiscard]] const Room& room(NodeId node) const { return rooms_[node]; }
    [[nodiscard]] bool takes_room(NodeId node) const {
        const Room& marked = room(node);
        return listed_[node] != 0 &&
               std::min<std::int64_t>({marked.gpus, marked.threads, marked.memory_mib}) < 0;
    }
    [[nodiscard]] Power spare(RowId row) const { return spare_[row]; }

private:
    void keep_margin(const Job& job, const Placement& placement) {
        RowLoads loads;
        for (std::size_t part = 0; part < placement.size(); ++part) {
            loads.add(ledger_.wiring(), placement[part],
                      ledger_.need_of(job, part, placement[part]).power);
        }
        for (const auto& [row, load] : loads) {
            spare_[row] -= ledger_.margin_for(job, placement.back(), row, load);
        }
    }

    const Ledger& ledger_;
    Table<NodeId, Room> rooms_;
    /// Whether each is in `nodes_`. Apart, so that it stays in the cache through a long pass.
    Table<NodeId, std::uint8_t> listed_;
    Table<RowId, Power> spare_;
    std::vector<NodeId> nodes_;
};

/// What a job may count on. This is all that placement sees of the books.
class View {
public:
    /// To start at once: it must fit now, and leave what is kept for others, and leave
    /// `reservation` whole if there is one.
    static View to_start(const Ledger& ledger, const Draft& kept, const Draft* reservation) {
        return {ledger, kept, reservation, true};
    }
    /// To start once stops under way, and those in `supposed`, are done.
    static View once_settled(const Ledger& ledger, const Draft& kept, const Draft& supposed) {
        return {ledger, kept, &supposed, false};
    }
    static View once_settled(const Ledger& ledger, const Draft& kept) {
        return {ledger, kept, nullptr, false};
    }

    [[nodiscard]] const Ledger& ledger() const { return ledger_; }

    [[nodiscard]] bool holds(NodeId node, const Room& need) const {
        const Rooms& rooms = ledger_.rooms();
        const Room settled = rooms.settled(node) + kept_.room(node);
        return (!at_once_ || (rooms.now(node).holds(need) && settled.holds(need))) &&
               (other_ == nullptr || (settled + other_->room(node)).holds(need));
    }

    [[nodiscard]] Power spare(RowId row) const {
        const Account& account = ledger_.account(row);
        const Power settled = account.spare_settled + kept_.spare(row);
        const Power with_other = other_ == nullptr ? settled : settled + other_->spare(row);
        return at_once_ ? std::min({account.spare_now, settled, with_other}) : with_other;
    }

    /// With what its guarantee keeps for a waiting job.
    [[nodiscard]] Power spare_for(const Job& job, RowId row) const {
        return spare(row) + ledger_.pledges().credit(job, row);
    }
    [[nodiscard]] Power spare_for(const Job& job, NodeId node, RowId row) const {
        return spare(row) + ledger_.pledges().credit(job, node, row);
    }

private:
    View(const Ledger& ledger, const Draft& kept, const Draft* other, bool at_once)
        : ledger_(ledger), kept_(kept), other_(other), at_once_(at_once) {}

    const Ledger& ledger_;
    const Draft& kept_;
    const Draft* other_;
    bool at_once_;
};

}  // namespace headroom
