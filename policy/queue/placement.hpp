#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "policy/queue/shortlist.hpp"
#include "policy/queue/turns.hpp"

namespace headroom {

/// Finds a node for each part of a job. It only proposes.
class Placer {
public:
    Placer(const Ledger& ledger, Fit fit);

    /// A frozen job is tried where it is. `also` lists nodes where the view supposes more room
    /// than the ledger has; they are tried last. `eased` is as for `Shortlist`.
    bool place(const Job& job, const View& view, std::span<const NodeId> also = {},
               std::span<const Openings::Group> eased = {});
    /// Finds the same nodes more slowly. After failure, `hold` is of the node that comes nearest.
    bool place_without_shortlist(const Job& job, const View& view,
                                 std::span<const NodeId> also = {});
    /// Whether a search for this job goes by the ledger's `Openings`.
    [[nodiscard]] bool shortlists(const Job& job) const {
        return large_ && Shortlist::serves(job, ledger_);
    }

    /// Whether the last `place` failed because too few nodes' bottlenecks had the watts.
    [[nodiscard]] bool ruled_out() const { return ruled_out_; }

    /// Places a held job under the highest limit on its GPUs at which it fits, and gives it that.
    /// After failure, `hold` is as it was.
    bool place_throttled(Job& job, const View& view);

    /// The job has been started where it was placed.
    void note_start() {
        if (fit_ == Fit::proportional) {
            take_turns();
        }
    }

    /// After success.
    [[nodiscard]] const Placement& placement() const { return placement_; }
    /// After failure: a row and its missing watts, or else `gpus` for any lack of room.
    [[nodiscard]] const Hold& hold() const { return hold_; }

private:
    /// A run of identical parts that is being placed.
    struct Search {
        const Job& job;
        const View& view;
        std::size_t end;
        /// What each needs at the least, wherever it goes.
        Room least;
        /// Nodes that had the room but not the watts.
        std::size_t short_of_watts = 0;
    };

    bool passes_common_rows(const Job& job, const View& view);
    bool place_from_shortlist(const Job& job, const View& view, std::span<const NodeId> also,
                              std::span<const Openings::Group> eased);
    bool search_twice(const Job& job, const View& view, std::span<const NodeId> also);
    /// As `Rooms::find_vacancy`, on the shortlist if there is one.
    template <typename Visit>
    [[nodiscard]] bool find_candidate(const Room& least, const Visit& visit) const {
        return shortlisted_ ? std::ranges::any_of(shortlist_.nodes, visit)
                            : ledger_.rooms().find_vacancy(least, visit);
    }
    bool attempt(const Job& job, const View& view, std::span<const NodeId> also, bool frugal);
    bool place_all(const Job& job, const View& view, std::span<const NodeId> also, bool frugal);
    bool place_run(Search& search, std::span<const NodeId> also);
    bool place_best_fit(Search& search);
    bool place_by_cost(Search& search);
    [[nodiscard]] std::int64_t cost_of(const Job& job, NodeId node) const;
    void cost_as_one(const Search& search);
    void take_turns();
    bool place_frugally(Search& search, std::span<const NodeId> also);
    bool place_spread(Search& search);
    /// Places the next part on the node if it fits. Returns whether the run is then complete.
    bool offer(Search& search, NodeId node) {
        return search.view.holds(node, search.least) && offer_in_full(search, node);
    }
    bool offer_in_full(Search& search, NodeId node);
    [[nodiscard]] Power local_spare(const View& view, NodeId node) const;
    void note_shortfall(RowId row, Power missing);

    const Ledger& ledger_;
    Fit fit_;
    bool large_;
    Placement placement_;
    Hold hold_;
    /// What the parts placed so far add to each row, and the nodes that they use.
    Table<RowId, Power> added_;
    Table<NodeId, std::uint8_t> used_;
    std::vector<std::pair<Power, NodeId>> equals_;
    std::vector<std::pair<std::int64_t, Rooms::Vacancy>> costed_;
    bool shortlisted_ = false;
    bool ruled_out_ = false;
    Shortlist shortlist_;
    Turns turns_;
};

}  // namespace headroom
