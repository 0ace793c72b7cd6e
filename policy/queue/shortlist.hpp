#pragma once

#include <optional>
#include <span>
#include <vector>

#include "policy/books/draft.hpp"

namespace headroom {

/// On a large site, leaves out of a search the nodes that surely lack the watts. The others are
/// tried in the usual order, so a job goes where it would have gone.
class Shortlist {
public:
    /// Whether a job is free to go anywhere, and its parts are alike and need whole GPUs.
    static bool serves(const Job& job, const Ledger& ledger);

    /// Returns false if too few nodes could take a part each, even with `extra` more. `eased` are
    /// the openings whose bottlenecks the view supposes to have more watts than the ledger has.
    bool may_fit(const Job& job, const View& view, std::span<const Openings::Group> eased,
                 std::size_t extra);
    /// After that: why the job waits, should it not fit.
    [[nodiscard]] Hold hold() const;
    /// After that, if it may: lists the nodes, in no order. Returns false if they are too many to
    /// be worth it.
    bool draw_up(std::span<const Openings::Group> eased);

    std::vector<Rooms::Vacancy> nodes;

private:
    /// The parts counted on the nodes that have one bottleneck, and the least that each loads it.
    struct Tally {
        RowId row{};
        int parts = 0;
        Power load;
    };

    [[nodiscard]] bool has_room(NodeId node) const;
    [[nodiscard]] bool has_watts(const Weight& bottleneck) const;
    /// Returns false if its bottleneck can carry no more parts.
    bool count(NodeId node, const Weight& bottleneck);
    void count_tier(const std::vector<Openings::Opening>& tier);
    void count_eased(const Openings::Group& group);

    const Job* job_ = nullptr;
    const View* view_ = nullptr;
    const Openings* openings_ = nullptr;
    /// What each part needs at the least.
    Room room_;
    Power draw_;
    /// Parts for which no node has been counted yet, and those for which none has even the room.
    std::ptrdiff_t unplaced_ = 0;
    std::ptrdiff_t roomless_ = 0;
    std::vector<Tally> tallies_;
    /// The least that a bottleneck lacks for such a part, and a node that has it.
    std::optional<Hold> shortfall_;
    NodeId nearest_{};
};

}  // namespace headroom
