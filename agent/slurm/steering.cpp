#include "agent/slurm/steering.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "policy/estimator.hpp"

namespace headroom::slurm {
namespace {

/// Where a job could start, and where Slurm would find it GPUs that cannot be fed.
struct Prospect {
    std::vector<NodeId> seats;
    std::vector<NodeId> traps;
};

/// The watts and GPUs that are left, as pending jobs are supposed to start in turn.
class Leeway {
public:
    /// If `emptied`, as they would be once every running job had ended.
    Leeway(const Site& site, const Outlook& outlook, bool emptied)
        : site_(site),
          wiring_(outlook.wiring),
          spare_(wiring_.rows.size()),
          nodes_(site.nodes.size()) {
        for (const RowId row : wiring_.rows.ids()) {
            spare_[row] = wiring_.rows[row].limit - wiring_.rows[row].base_load();
        }
        for (const NodeStatus& node : outlook.status.nodes) {
            nodes_[node.node] = {emptied ? site.type_of(node.node).gpus : node.free_gpus,
                                 node.connected};
        }
        for (const DomainStatus& domain : outlook.status.domains) {
            for (const RowStatus& row : domain.rows) {
                spare_[row.row] = row.spare;
            }
        }
        for (const DomainStatus& domain : outlook.status.domains) {
            for (const NodeId node : domain.closed_nodes) {
                // One that is closed though it has the watts is marked off, or asleep.
                nodes_[node].in_service &= !feeds(node, least_on(node), true);
            }
        }
        for (const JobStatus& job : outlook.jobs) {
            count(job, emptied);
        }
        for (const RowId row : wiring_.rows.ids()) {
            spare_[row] = wiring_.rows[row].only_watched ? unlimited : spare_[row];
        }
        for (const NodeId node : site.nodes.ids()) {
            nodes_[node].in_service |= is_left_alone(site, {&node, 1});
        }
    }

    [[nodiscard]] int free_gpus(NodeId node) const { return nodes_[node].free_gpus; }

    /// Rows that carry every node are left to the licence, with which backfill can plan.
    [[nodiscard]] bool is_shut(NodeId node) const {
        return !nodes_[node].in_service || !feeds(node, least_on(node), false);
    }

    [[nodiscard]] Prospect prospect_of(const Candidate& job, bool counts_common_rows) const {
        Prospect prospect;
        std::map<RowId, std::pair<std::size_t, Power>> taken;
        for (const NodeId node : job.nodes) {
            if (free_gpus(node) < job.part.gpus) {
                continue;
            }
            const Power need = nameplate_draw(job.part, site_.type_of(node));
            // A row that can feed the whole job is no bar, however many nodes it has.
            const auto fits = [&](const Weight& weight) {
                const auto [parts, power] = taken[weight.row];
                return is_skipped(weight.row, counts_common_rows) || parts >= job.count ||
                       power + (need * weight.worst) <=
                           spare_[weight.row] + credit(job, weight.row);
            };
            if (!nodes_[node].in_service || !std::ranges::all_of(weights_of(node), fits)) {
                prospect.traps.push_back(node);
                continue;
            }
            prospect.seats.push_back(node);
            for (const Weight& weight : weights_of(node)) {
                ++taken[weight.row].first;
                taken[weight.row].second += need * weight.worst;
            }
        }
        return prospect;
    }

    void seat(const Candidate& job, std::span<const NodeId> seats) {
        for (const NodeId node : seats.first(job.count)) {
            nodes_[node].free_gpus -= job.part.gpus;
            const Power need = nameplate_draw(job.part, site_.type_of(node));
            for (const Weight& weight : weights_of(node)) {
                spare_[weight.row] -= need * weight.worst;
            }
        }
    }

    /// Adds the nodes that load the rows where `job` lacks watts on `seats`, and those seats.
    void add_rivals(const Candidate& job, std::span<const NodeId> seats,
                    std::set<NodeId>& fence) const {
        Table<RowId, Power> left = spare_;
        for (const NodeId node : seats) {
            fence.insert(node);
            for (const Weight& weight : weights_of(node)) {
                left[weight.row] -= nameplate_draw(job.part, site_.type_of(node)) * weight.worst;
                if (left[weight.row] < Power{} && !is_skipped(weight.row, false)) {
                    fence.insert(wiring_.nodes_on[weight.row].begin(),
                                 wiring_.nodes_on[weight.row].end());
                }
            }
        }
    }

    /// The least spare of the rows that could not feed all of the free GPUs of these nodes.
    [[nodiscard]] Power tightest(std::span<const NodeId> open) const {
        Table<RowId, Power> left = spare_;
        Power least = max_power;
        for (const NodeId node : open) {
            for (const Weight& weight : weights_of(node)) {
                left[weight.row] -=
                    (site_.type_of(node).gpu_power * free_gpus(node)) * weight.worst;
                if (left[weight.row] < Power{} && !is_skipped(weight.row, false)) {
                    least = std::min(least, spare_[weight.row]);
                }
            }
        }
        return std::max(least, Power{});
    }

private:
    struct NodeLeeway {
        int free_gpus = 0;
        bool in_service = false;
    };

    /// A node's own limit is not published, and a shed job gets its watts back before any other.
    void count(const JobStatus& job, bool emptied) {
        used_[job.request.guarantee] += job.charged;
        const bool is_shed = job.phase == JobPhase::frozen || job.gpu_limit;
        const Power owed = is_shed ? std::max(job.estimate - job.charged, Power{}) : Power{};
        for (const NodeId node : job.nodes) {
            for (const Weight& weight : weights_of(node)) {
                const Power charged = (job.charged / std::ssize(job.nodes)) * weight.worst;
                spare_[weight.row] -= wiring_.rows[weight.row].node ? charged : Power{};
                spare_[weight.row] +=
                    emptied ? charged : -((owed / std::ssize(job.nodes)) * weight.worst);
            }
        }
    }

    [[nodiscard]] Power credit(const Candidate& job, RowId row) const {
        const auto terms = std::ranges::find(site_.guarantees, job.guarantee, &Guarantee::name);
        if (terms == site_.guarantees.end()) {
            return {};
        }
        const std::vector<Weight>& rows = wiring_.domain_weights[terms->domain];
        const auto weight = std::ranges::find(rows, row, &Weight::row);
        const auto used = used_.find(job.guarantee);
        const Power unused = terms->power - (used == used_.end() ? Power{} : used->second);
        return weight == rows.end() ? Power{} : std::max(unused, Power{}) * weight->worst;
    }

    [[nodiscard]] bool feeds(NodeId node, Power need, bool counts_common_rows) const {
        return std::ranges::all_of(weights_of(node), [&](const Weight& weight) {
            return is_skipped(weight.row, counts_common_rows) ||
                   need * weight.worst <= spare_[weight.row];
        });
    }
    [[nodiscard]] bool is_skipped(RowId row, bool counts_common_rows) const {
        return !counts_common_rows && wiring_.rows[row].carries_every_node;
    }
    [[nodiscard]] Power least_on(NodeId node) const {
        const NodeType& type = site_.type_of(node);
        return type.gpus > 0 ? type.gpu_power : type.thread_power;
    }
    [[nodiscard]] const std::vector<Weight>& weights_of(NodeId node) const {
        return wiring_.node_weights[node];
    }

    const Site& site_;
    const Wiring& wiring_;
    Table<RowId, Power> spare_;
    Table<NodeId, NodeLeeway> nodes_;
    /// By guarantee.
    std::map<std::string, Power> used_;
};

class Helm {
public:
    Helm(const Site& site, const Outlook& outlook, std::span<const NodeId> nodes)
        : site_(site), outlook_(outlook), leeway_(site, outlook, false) {
        for (const NodeId node : nodes) {
            if (leeway_.is_shut(node)) {
                steering.fence.insert(node);
            }
        }
    }

    void consider(const Candidate& job) {
        const bool is_guaranteed = !job.guarantee.empty();
        Prospect prospect = leeway_.prospect_of(job, is_guaranteed);
        if (is_guaranteed && prospect.seats.size() >= job.count && promised_.empty()) {
            std::ranges::for_each(prospect.seats, [&](NodeId node) { steering.fence.erase(node); });
        }
        const auto is_fenced = [&](NodeId node) { return steering.fence.contains(node); };
        if (prospect.seats.size() < job.count) {
            return keep_waiting(job, prospect);
        }
        std::erase_if(prospect.seats, is_fenced);
        if (prospect.seats.size() < job.count ||
            (!promised_.empty() && !std::ranges::all_of(prospect.traps, is_fenced))) {
            steering.withheld.insert(job.id);
            return;
        }
        steering.fence.insert(prospect.traps.begin(), prospect.traps.end());
        if (is_guaranteed) {
            steering.guaranteed.insert(job.id);
        }
        leeway_.seat(job, prospect.seats);
        promised_.insert(prospect.seats.begin(), prospect.seats.end());
    }

    Steering steering;

private:
    void keep_waiting(const Candidate& job, const Prospect& prospect) {
        if (!prospect.traps.empty()) {
            steering.lacking.insert(job.id);
        }
        // With too few GPUs it is Slurm's to keep waiting, and to plan for.
        if (prospect.seats.size() + prospect.traps.size() >= job.count) {
            steering.withheld.insert(job.id);
        }
        if (!job.overdue || draining_) {
            return;
        }
        // Emptying nodes gains nothing for a job that would not fit even then.
        Candidate nearest_first = job;
        std::ranges::stable_sort(nearest_first.nodes, std::greater{},
                                 [&](NodeId node) { return leeway_.free_gpus(node); });
        const Prospect emptied = Leeway(site_, outlook_, true).prospect_of(nearest_first, true);
        if (emptied.seats.size() >= job.count) {
            draining_ = true;
            leeway_.add_rivals(job, std::span(emptied.seats).first(job.count), steering.fence);
            std::erase_if(steering.fence, [&](NodeId node) { return promised_.contains(node); });
        }
    }

    const Site& site_;
    const Outlook& outlook_;
    Leeway leeway_;
    /// Where jobs that go first may start. Fencing these for a later one would stop both.
    std::set<NodeId> promised_;
    bool draining_ = false;
};

}  // namespace

Power spare_for(const Site& site, const Outlook& outlook, std::span<const NodeId> nodes) {
    Table<DomainId, Power> beneath(site.domains.size());
    for (const NodeId node : nodes) {
        for (const DomainId feed : site.nodes[node].feeds) {
            beneath[feed] = unlimited;
        }
    }
    Table<DomainId, std::vector<DomainId>> children(site.domains.size());
    std::vector<DomainId> top_down;
    for (const DomainId domain : site.domains.ids()) {
        const std::optional<DomainId> parent = site.domains[domain].parent;
        (parent ? children[*parent] : top_down).push_back(domain);
    }
    for (std::size_t at = 0; at < top_down.size(); ++at) {
        std::ranges::copy(children[top_down[at]], std::back_inserter(top_down));
    }
    Power all;
    for (const DomainId domain : top_down | std::views::reverse) {
        const std::optional<DomainId> parent = site.domains[domain].parent;
        Power& above = parent ? beneath[*parent] : all;
        const Power own = outlook.status.domains[index_of(domain)].spare;
        above = std::min(above + std::min(beneath[domain], own), unlimited);
    }
    return all;
}

std::int64_t ballast_watts(std::int64_t total, std::int64_t held, Power spare) {
    return std::clamp<std::int64_t>(total - held - (spare.milli / 1000), 0, total);
}

Steering steer(const Site& site, const Outlook& outlook, std::span<const NodeId> nodes,
               std::span<const Candidate> queue) {
    std::vector<const Candidate*> in_turn;
    in_turn.reserve(queue.size());
    for (const Candidate& job : queue) {
        in_turn.push_back(&job);
    }
    std::ranges::stable_sort(in_turn, {}, [](const Candidate* job) {
        return std::pair{job->guarantee.empty(), !job->overdue};
    });
    Helm helm(site, outlook, nodes);
    for (const Candidate* job : in_turn) {
        helm.consider(*job);
    }
    Steering& steering = helm.steering;
    // A drain can reach nodes that Slurm does not have, and those in shadow mode.
    const std::set<NodeId> slurm_nodes(nodes.begin(), nodes.end());
    std::erase_if(steering.fence, [&](NodeId node) {
        return !slurm_nodes.contains(node) || is_left_alone(site, {&node, 1});
    });
    std::vector<NodeId> open;
    std::ranges::set_difference(slurm_nodes, steering.fence, std::back_inserter(open));
    steering.sure = Leeway(site, outlook, false).tightest(open);
    return std::move(steering);
}

}  // namespace headroom::slurm
