#include "policy/learning/meter_shares.hpp"

#include <algorithm>

#include "policy/learning/job_traits.hpp"
#include "policy/proportion.hpp"

namespace headroom {
namespace {

/// A look goes over every node beneath the meter.
constexpr Duration between_meter_looks = std::chrono::seconds{1};
constexpr int certain_to_one_part_in = 10;

bool is_copy_of(const JobRequest& a, const JobRequest& b) {
    return a.user == b.user && a.title == b.title && a.time_limit == b.time_limit &&
           std::ranges::equal(a.parts, b.parts, {}, as_asked, as_asked);
}

}  // namespace

MeterShares::MeterShares(const Ledger& ledger, const Roster& roster, const Metering& metering,
                         Tallies& tallies)
    : ledger_(ledger),
      roster_(roster),
      metering_(metering),
      tallies_(tallies),
      nearest_(ledger.site().nodes.size()) {
    const Site& site = ledger.site();
    const Wiring& wiring = ledger.wiring();
    for (const DomainId domain : site.domains.ids()) {
        const RowId row = wiring.total_of(domain);
        for (const MeterId meter : site.domains[domain].meters) {
            Duration& settling = watches_[row].settling;
            settling = std::max(settling, site.control.ramp_up + site.meters[meter].lag());
        }
        for (const NodeId node : wiring.nodes_on[row]) {
            std::optional<RowId>& nearest = nearest_[node];
            if (watches_.contains(row) &&
                (!nearest || wiring.nodes_on[row].size() < wiring.nodes_on[*nearest].size())) {
                nearest = row;
            }
        }
    }
    for (const std::optional<RowId>& nearest : nearest_) {
        if (nearest) {
            watches_.at(*nearest).is_nearest = true;
            plan(*nearest);
        }
    }
}

Time MeterShares::run(Time now, std::span<const NodeId> stepped) {
    for (const NodeId node : stepped) {
        for (const Weight& weight : ledger_.wiring().node_weights[node]) {
            if (const auto found = watches_.find(weight.row); found != watches_.end()) {
                found->second.settles_at = now + found->second.settling;
                found->second.due = true;
                plan(weight.row);
            }
        }
    }
    metering_.refreshed().read(refreshes_read_,
                               [&](DomainId domain) { plan(ledger_.wiring().total_of(domain)); });
    std::set<RowId> rows;
    for (; !agenda_.empty() && agenda_.begin()->first <= now; agenda_.erase(agenda_.begin())) {
        rows.insert(agenda_.begin()->second);
    }
    for (const RowId row : rows) {
        Watch& watch = watches_.at(row);
        watch.planned = never;
        look(now, row, watch);
    }
    return agenda_.empty() ? never : agenda_.begin()->first;
}

void MeterShares::plan(RowId row) {
    Watch& watch = watches_.at(row);
    const bool has_news = watch.is_nearest && (watch.due || watch.reading != metering_.latest(row));
    if (const Time at = has_news ? std::max(watch.settles_at, watch.looks_at) : never;
        at != watch.planned) {
        agenda_.erase({std::exchange(watch.planned, at), row});
        if (has_news) {
            agenda_.emplace(at, row);
        }
    }
}

Power MeterShares::gather(RowId row, Sharers& sharers) {
    const Wiring& wiring = ledger_.wiring();
    Power believed = ledger_.account(row).base.usual;
    for (const NodeId node : wiring.nodes_on[row]) {
        const Share share = wiring.weight_of(node, row).usual;
        for (const Job* job : roster_.on_node(node)) {
            if (tallies_.state_of(*job) == Run::State::waiting) {
                continue;
            }
            Run* run = tallies_.find(*job);
            const auto draw = std::ranges::find(run->parts, node, &PartDraw::node);
            if (draw == run->parts.end()) {
                continue;
            }
            believed += draw->rate * share;
            if (nearest_[node] != row || draw->source == PartDraw::Source::cards ||
                run->state() == Run::State::frozen || share == Share{0}) {
                continue;
            }
            const auto part = static_cast<std::size_t>(draw - run->parts.begin());
            Sharer& sharer = sharers.try_emplace(job->sequence, Sharer{run}).first->second;
            sharer.parts.push_back(part);
            sharer.load += draw->rate * share;
            sharer.rating +=
                nameplate_draw(job->request.parts[part], ledger_.site().type_of(node)) * share;
            sharer.is_new = sharer.is_new || draw->source == PartDraw::Source::estimate;
        }
    }
    return believed;
}

void MeterShares::look(Time now, RowId row, Watch& watch) {
    watch.due = false;
    watch.looks_at = now + between_meter_looks;
    watch.reading = metering_.latest(row);
    Sharers sharers;
    const Power believed = gather(row, sharers);
    if (!watch.reading) {
        for (const auto& [sequence, sharer] : sharers) {
            sharer.run->advance(now);
            for (const std::size_t part : sharer.parts) {
                sharer.run->parts[part].source = PartDraw::Source::estimate;
                sharer.run->parts[part].teaches = false;
            }
        }
        return;
    }
    const Power change = *watch.reading - watch.offset - believed;
    watch.offset += sharers.empty() ? change : Power{};
    reckon_doubts(watch, sharers, change);

    const auto is_new = [](const auto& entry) { return entry.second.is_new; };
    const bool any_new = std::ranges::any_of(sharers, is_new);
    Power ratings;
    for (const auto& [sequence, sharer] : sharers) {
        ratings += sharer.is_new == any_new ? sharer.rating : Power{};
    }
    for (const auto& [sequence, sharer] : sharers) {
        const Power own =
            sharer.is_new == any_new ? in_proportion(change, sharer.rating, ratings) : Power{};
        const Power load = std::clamp(sharer.load + own, Power{}, sharer.rating);
        Power& doubt = watch.doubts[sequence].now;
        doubt = std::min(doubt, sharer.rating);
        share_out(now, sharer, load, doubt * certain_to_one_part_in <= load);
    }
}

/// What was wrong in the shares of the jobs that have gone is in the change too.
void MeterShares::reckon_doubts(Watch& watch, const Sharers& sharers, Power change) {
    Power gone;
    std::erase_if(watch.doubts, [&](const auto& entry) {
        const bool left = !sharers.contains(entry.first);
        gone += left ? entry.second.now : Power{};
        return left;
    });
    const JobRequest* first_new = nullptr;
    bool all_alike = true;
    bool new_alike = true;
    for (const auto& [sequence, sharer] : sharers) {
        const JobRequest& request = sharer.run->job().request;
        all_alike = all_alike && is_copy_of(request, sharers.begin()->second.run->job().request);
        if (sharer.is_new) {
            first_new = first_new == nullptr ? &request : first_new;
            new_alike = new_alike && is_copy_of(request, *first_new);
        }
    }
    watch.drift += first_new == nullptr ? change : Power{};
    for (const auto& [sequence, sharer] : sharers) {
        Doubt& doubt = watch.doubts[sequence];
        if (all_alike) {
            doubt = {.drift_then = watch.drift};
        } else if (sharer.is_new) {
            doubt = {new_alike ? gone : sharer.rating, watch.drift};
        }
        const Power drifted = watch.drift - doubt.drift_then;
        doubt.now = doubt.at_first + std::max(drifted, -drifted);
    }
}

void MeterShares::share_out(Time now, const Sharer& sharer, Power load, bool certain) {
    Run& run = *sharer.run;
    run.advance(now);
    for (const std::size_t part : sharer.parts) {
        PartDraw& draw = run.parts[part];
        const Power rating =
            nameplate_draw(run.job().request.parts[part], ledger_.site().type_of(draw.node));
        draw.source = PartDraw::Source::meter;
        draw.rate = in_proportion(rating, load, sharer.rating);
        draw.teaches = certain;
        draw.reported = now;
        if (certain && run.state() == Run::State::steady) {
            draw.peak = std::max(draw.peak, draw.rate);
        }
    }
}

}  // namespace headroom
