#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "policy/books/journal.hpp"
#include "policy/books/pledges.hpp"
#include "policy/books/rooms.hpp"
#include "policy/books/wiring.hpp"
#include "policy/estimator.hpp"
#include "policy/job.hpp"
#include "policy/learning/margins.hpp"
#include "policy/queue/openings.hpp"

namespace headroom {

/// Watts on a row, by each of a `Weight`'s two shares.
struct Load {
    Power usual;
    Power worst;

    static Load of(Power power, const Weight& weight) {
        return {power * weight.usual, power * weight.worst};
    }
    Load operator*(int sign) const { return {usual * sign, worst * sign}; }
    Load& operator+=(const Load& other) {
        return *this = {usual + other.usual, worst + other.worst};
    }
    Load& operator-=(const Load& other) {
        return *this = {usual - other.usual, worst - other.worst};
    }
};

/// What a part's fall from one charge to another takes off a row: by the meter, which sees what
/// it really draws, and by the budget.
inline Load relief_of(const Draw& draw, Power from, Power to, const Weight& weight) {
    return {(draw.likely(from) - draw.likely(to)) * weight.usual, (from - to) * weight.worst};
}

/// A share of a change, rounded by magnitude so that a fall exactly undoes a rise.
inline Power signed_share(Power change, Share share) {
    return change < Power{} ? -(-change * share) : change * share;
}

/// What the meters show of a row.
struct Observed {
    /// Whether the row has a meter that is trusted now. If not, the next five are zero.
    bool trusted = false;
    /// The recent peak, plus jobs that have not ramped up.
    Power for_admission;
    /// Those jobs alone.
    Power ramping;
    /// The recent peak, less stops that it cannot show yet.
    Power settled;
    /// The latest reading, less the same, and as it is.
    Power present;
    Power reading;
    /// Load beyond the books: as measured here, as last measured, or as measured beneath.
    Power unexplained;
    /// Its meter was lost so lately that nothing is shed on account of `unexplained`.
    bool in_grace = false;

    bool operator==(const Observed&) const = default;
};

/// What is in question on a node that is not heard.
struct Absent {
    /// The part of its charge that a meter may disprove.
    Power lost;
    /// Beyond its charge: a controller's coarse last figure for it, from before a crash, and what
    /// more it might draw, which counts where no meter would show it.
    Power recalled;
    Power unseen;

    bool operator==(const Absent&) const = default;
};

struct Account {
    Power limit;
    /// Idle nodes and declared other load.
    Load base;
    /// That, and every job that holds power.
    Load held;
    /// What will come back as nodes confirm, and the part of it that is quick: all but saves.
    Load leaving;
    Load falling;
    /// What frozen jobs keep drawing.
    Load frozen;
    /// For nodes that are not heard. See `Absent`.
    Load lost;
    Load recalled;
    Load unseen;
    Observed observed;
    /// In case jobs draw more than predicted: their pooled margins, and while a lost meter is in
    /// its grace, what they lack of nameplate. Both are kept from new jobs, and shed nothing.
    Power margin;
    Power unproven;

    /// Derived. What can be granted now, and once all that is leaving has left.
    Power spare_now;
    Power spare_settled;
    /// Nothing is granted beyond this, since the limit is about to fall. Nothing is shed for it.
    Power ceiling = unlimited;
    /// A row that is only watched has its limit and ceiling here, where they decide nothing.
    Power watched_limit = unlimited;
    Power watched_ceiling = unlimited;

    /// These hold for a row of either kind.
    [[nodiscard]] Power stated_limit() const { return std::min(limit, watched_limit); }
    [[nodiscard]] Power stated_ceiling() const { return std::min(ceiling, watched_ceiling); }
    [[nodiscard]] Power stated_limit_for_grants() const {
        return std::min(stated_limit(), stated_ceiling());
    }

    [[nodiscard]] Power limit_for_grants() const { return std::min(limit, ceiling); }
    /// Kept from new jobs. Nothing is shed for it.
    [[nodiscard]] Power doubt() const {
        return recalled.worst + (observed.trusted ? Power{} : unseen.worst);
    }
    [[nodiscard]] Power budget() const {
        if (!observed.trusted) {
            return held.worst + observed.unexplained;
        }
        // Lost nodes are excused only if the meter lacks all of their load: a part could be a
        // trough.
        const bool disproved = held.usual - observed.for_admission >= lost.usual;
        return disproved ? held.worst - lost.worst : held.worst;
    }
};

/// The books: who holds which watts, GPUs, threads and memory. Nothing else grants them.
class Ledger {
public:
    Ledger(const Site& site, const Wiring& wiring);

    void set_limit(RowId row, Power limit, Power ceiling = unlimited);
    void observe(RowId row, const Observed& observed);
    void set_connected(NodeId node, bool connected);

    /// The lowest limit that a node's GPUs may be given, if they may be given one.
    void set_least_limit(NodeId node, std::optional<Power> limit);

    /// Charges a node for jobs that only an earlier controller knew. Each call replaces the last.
    void charge_unheard(NodeId node, Power charge);
    void set_absent(NodeId node, const Absent& absent);
    /// A closed node keeps its jobs, and gets no more.
    void set_closed(NodeId node, bool closed);
    /// `resting` is what the node is counted at without jobs. It is closed unless it is on.
    void set_power_state(NodeId node, PowerState state, Power resting);
    /// On a node whose meter is lost, predictions count for nothing.
    void set_blind(NodeId node, bool blind);
    void set_unproven(RowId row, Power unproven);
    /// Takes a node and its tenants off the rows (−1), or puts them back (+1) once its weights
    /// have changed.
    void plug(NodeId node, std::span<Job* const> tenants, int sign);

    /// Charges a held job in full. It must fit.
    void grant(Job& job, const Placement& placement);
    /// Charges a job where it was found, whether it fits or not.
    void adopt(Job& job, std::span<const Seat> seats, Charge charge);
    void redraw(Job& job, std::size_t part, const Draw& draw);
    /// Moves a job that holds a grant to another standing. `Charge::none` releases it.
    void recharge(Job& job, Charge charge);

    [[nodiscard]] const Site& site() const { return site_; }
    [[nodiscard]] const Wiring& wiring() const { return wiring_; }
    [[nodiscard]] const Rooms& rooms() const { return rooms_; }
    [[nodiscard]] const Pledges& pledges() const { return pledges_; }
    [[nodiscard]] const Account& account(RowId row) const { return accounts_[row]; }
    /// Above idle.
    [[nodiscard]] Power charged_on(NodeId node) const { return nodes_[node].charged; }
    [[nodiscard]] std::optional<Power> least_limit(NodeId node) const {
        return nodes_[node].least_limit;
    }
    [[nodiscard]] bool closed(NodeId node) const {
        return nodes_[node].closed || nodes_[node].power_state != PowerState::on;
    }
    [[nodiscard]] PowerState power_state(NodeId node) const { return nodes_[node].power_state; }
    /// Its idle power, unless it is off or boots.
    [[nodiscard]] Power resting(NodeId node) const { return nodes_[node].resting; }
    [[nodiscard]] bool blind(NodeId node) const { return nodes_[node].blind; }
    /// Changes with any figure of any row.
    [[nodiscard]] std::uint64_t entries() const { return entries_; }
    /// The nodes whose room, grants, link, state or weights have changed, and the rows whose
    /// `spare_settled` has.
    [[nodiscard]] const Journal<NodeId>& node_changes() const { return node_changes_; }
    [[nodiscard]] const Journal<RowId>& spare_changes() const { return spare_changes_; }
    /// Up to date until the books next change.
    [[nodiscard]] const Openings& openings() const {
        openings_.catch_up(*this);
        return openings_;
    }
    /// The rows that a job loads alike wherever it is placed.
    [[nodiscard]] const std::vector<Weight>& common_rows() const { return common_rows_; }
    [[nodiscard]] bool has_local_rows() const { return has_local_rows_; }
    /// Changes whenever a job that did not fit might now.
    [[nodiscard]] std::uint64_t epoch() const { return epoch_; }
    void advance_epoch() { ++epoch_; }
    [[nodiscard]] bool any_running() const { return jobs_running_ > 0 || any_leaving(); }
    [[nodiscard]] bool any_leaving() const { return jobs_leaving_ > 0; }
    /// Whether anything is charged now that will not be once nodes confirm and meters catch up.
    [[nodiscard]] bool unsettled() const { return any_leaving() || !site_.meters.empty(); }
    [[nodiscard]] bool all_connected(const Job& job) const;

    /// What a held job's part would take on a node, or a frozen one's to thaw.
    [[nodiscard]] Need need_of(const Job& job, std::size_t part, NodeId node) const {
        if (job.charge == Charge::frozen) {
            return {{}, job.grants[part].draw.running - job.grants[part].draw.frozen};
        }
        const Part& asked = job.request.parts[part];
        return {job.request.placed ? Room{} : rooms_.taken_by(node, asked),
                job.gpu_limit ? draw_of(job, part, node).running : estimate_on(node, asked)};
    }
    /// What must be free on a row beyond the `load` that a waiting job would put there, if its
    /// prediction has a margin. `node` is one of those that it would go on.
    [[nodiscard]] Power margin_for(const Job& job, NodeId node, RowId row, Power load) const {
        return job.request.parts[0].margin ? rise_of_margin(job, node, row, load) : Power{};
    }
    /// What a held job's part would draw on a node, under the job's limit if the node can hold it.
    [[nodiscard]] Draw draw_of(const Job& job, std::size_t part, NodeId node) const;
    /// What a running job's part would give back by `Step::freeze` or `Step::save`.
    [[nodiscard]] Need yield_of(const Job& job, std::size_t part, Step stop,
                                int supposed_gone = 0) const;

    /// Hands over the rows that may have gone over their limits since the last call.
    void take_tightened(std::vector<RowId>& rows);

private:
    struct NodeAccount {
        Power charged;
        /// The part of that which no known job holds.
        Power unheard;
        std::optional<Power> least_limit;
        Absent absent;
        bool closed = false;
        PowerState power_state = PowerState::on;
        Power resting;
        bool blind = false;
    };

    [[nodiscard]] Power estimate_on(NodeId node, const Part& part) const {
        const NodeType& type = site_.type_of(node);
        return part.margin && blind(node) ? nameplate_draw(part, type) : estimated_draw(part, type);
    }
    [[nodiscard]] Power rise_of_margin(const Job& job, NodeId node, RowId row, Power load) const;
    void repool(const Job& job);
    void place(Job& job, std::size_t part, const Seat& seat);
    void repost(NodeId node, const Draw& before, Charge from, const Draw& after, Charge to);
    void post_absent(NodeId node, int sign);
    void rebalance(RowId row);

    const Site& site_;
    const Wiring& wiring_;
    Rooms rooms_;
    Pledges pledges_{site_, wiring_};
    Margins margins_{site_, wiring_};
    Table<RowId, Account> accounts_;
    Table<NodeId, NodeAccount> nodes_{site_.nodes.size()};
    std::vector<Weight> common_rows_;
    bool has_local_rows_ = false;
    std::vector<RowId> tightened_;
    Journal<NodeId> node_changes_{site_.nodes.size()};
    Journal<RowId> spare_changes_{wiring_.rows.size()};
    /// Costs nothing until it is asked for.
    mutable Openings openings_;
    std::uint64_t epoch_ = 1;
    std::uint64_t entries_ = 0;
    int jobs_running_ = 0;
    int jobs_leaving_ = 0;
};

}  // namespace headroom
