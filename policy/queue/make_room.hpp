#pragma once

#include <map>
#include <utility>
#include <vector>

#include "policy/queue/placement.hpp"

namespace headroom {

/// Works out which running jobs would have to stop for a blocked one to fit. The caller supposes
/// them stopped one by one, in its order of preference, until `fits`.
class RoomMaker {
public:
    explicit RoomMaker(const Ledger& ledger)
        : ledger_(ledger), placer_(ledger, Fit::best), supposed_(ledger) {}

    /// `job` and `kept` must outlast the search.
    void begin(const Job& job, const Draft& kept);
    void suppose_stopped(const Job& running, Step stop);
    bool fits();
    /// Whether a job that may go anywhere on a large site has too few nodes with room, so that only
    /// saves can bring it nearer.
    [[nodiscard]] bool lacks_nodes() const {
        return roomy_nodes_ < job_->request.parts.size() && placer_.shortlists(*job_);
    }
    /// For a job that can go in only one place: the nodes whose jobs could still help it by
    /// stopping, if they are few. Others would be spared again in the end.
    const std::vector<NodeId>* nodes_that_matter();

    /// After `fits`: the jobs that must really stop. Those supposed last are spared first.
    const std::vector<const Job*>& needed_victims();

    /// After that: whether the job had no choice of nodes, and needs each victim for its room. No
    /// supposed freeze would then have changed the plan.
    [[nodiscard]] bool room_decided() const {
        return roomy_nodes_ == job_->request.parts.size() && needed_for_room_ == needed_.size();
    }

    [[nodiscard]] const Placement& placement() const { return placer_.placement(); }
    /// The jobs supposed stopped, as marks over the ledger.
    [[nodiscard]] Draft& supposed() { return supposed_; }

private:
    struct Victim {
        const Job* job;
        Step stop;
    };

    /// The groups in `eased_` that have a row as their bottleneck, if `search` is this one.
    struct EasedRow {
        std::uint64_t search = 0;
        std::size_t first = 0;
        std::size_t count = 0;
    };

    [[nodiscard]] View view() const { return View::once_settled(ledger_, *kept_, supposed_); }
    [[nodiscard]] bool has_room(NodeId node) const;
    /// Returns whether the new victims' rows hold back a node that may now take a part.
    bool find_eased_nodes();
    [[nodiscard]] bool may_take_part(const Openings::Group& group) const;
    void find_short_rows();
    Need shift(const Victim& victim, std::size_t part, int sign);
    bool try_to_spare(const Victim& victim);

    const Ledger& ledger_;
    Placer placer_;
    Draft supposed_;
    const Job* job_ = nullptr;
    const Draft* kept_ = nullptr;
    std::vector<Victim> victims_;
    /// Thousandths of each shared GPU that they hold.
    std::map<std::pair<NodeId, GpuSet>, int> shares_gone_;
    std::vector<const Job*> needed_;
    std::size_t needed_for_room_ = 0;
    /// Nodes that had room from the start, and those that have gained it.
    std::size_t roomy_nodes_ = 0;
    std::vector<NodeId> opened_;
    /// The rows of the first so many victims, and the nodes whose bottlenecks those are.
    std::size_t victims_followed_ = 0;
    Table<RowId, EasedRow> eased_rows_{ledger_.wiring().rows.size()};
    std::uint64_t searches_ = 0;
    std::vector<Openings::Group> eased_;
    /// The size of `opened_` at the last try, if the shortlist ruled the job out then.
    std::optional<std::size_t> ruled_out_with_;
    /// For `nodes_that_matter`: where the job must go, and what it needs of the rows that lack it.
    Placement fixed_;
    std::vector<RowLoads::Entry> short_rows_;
    bool knows_short_rows_ = false;
    std::vector<NodeId> matter_;
    Table<NodeId, std::uint8_t> chosen_{ledger_.site().nodes.size()};
    Table<RowId, std::uint8_t> loaded_{ledger_.wiring().rows.size()};
};

}  // namespace headroom
