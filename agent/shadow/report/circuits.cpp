#include "agent/shadow/report/circuits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "policy/books/supplies.hpp"

namespace headroom::agent::shadow {
namespace {

// What a meter shows of a node's GPUs, as a multiple of its share. Supplies and fans add to it.
// A line's current rises by less when the node's is out of phase with the rest.
constexpr double least_gain = 0.85;
constexpr double least_gain_on_phase = 0.65;
constexpr double most_gain = 1.45;

/// By how much a change must lessen the misfit, and beat a simpler one.
constexpr double least_improvement = 9;
constexpr double most_errors_off = 4;
constexpr int most_changes = 8;

DomainId domain_named(const Site& site, const std::string& name) {
    const std::optional<DomainId> domain = find_by_name(site.domains, name);
    if (!domain) {
        throw InputError(fmt::format(R"(the evidence is damaged: it has no domain "{}")", name));
    }
    return *domain;
}

Site tree_of(const Evidence& evidence) {
    Site site;
    for (const DomainRecord& record : evidence.domains) {
        Domain domain{.name = record.name, .phases = record.phases, .lines = record.lines};
        if (std::ranges::any_of(record.limits,
                                [](const auto& row) { return row.phase.has_value(); })) {
            domain.current_limit = amps(1);
            domain.voltage = volts(1);
        }
        site.domains.add(std::move(domain));
    }
    for (const DomainId id : site.domains.ids()) {
        if (const std::optional<std::string>& name = evidence.domains[index_of(id)].parent) {
            const DomainId parent = domain_named(site, *name);
            if (is_at_or_beneath(site, parent, id)) {
                throw InputError(
                    fmt::format(R"(the evidence is damaged: "{}" is beneath itself)", *name));
            }
            site.domains[id].parent = parent;
        }
    }
    site.domains.add({});
    return site;
}

/// `plugs` with those that are `chosen` put in another place.
Plugs replugged(Plugs plugs, const auto& chosen, DomainId feed, std::optional<Lines> lines) {
    for (std::size_t at = 0; at < plugs.size(); ++at) {
        if (chosen(at)) {
            plugs[at] = {feed, lines.value_or(plugs[at].lines)};
        }
    }
    return plugs;
}

}  // namespace

Circuits::Circuits(const Evidence& evidence)
    : site_(tree_of(evidence)), wiring_(site_), channel_of_(wiring_.rows.size()) {
    std::map<std::string, RowId> rows;
    for (const RowId row : wiring_.rows.ids()) {
        rows.emplace(name_of(site_, wiring_.rows[row]), row);
    }
    for (const std::string& name : evidence.channels) {
        const auto found = rows.find(name);
        if (found == rows.end() || name.empty()) {
            throw InputError(fmt::format(R"(the evidence is damaged: it has no limit "{}")", name));
        }
        const Row& row = wiring_.rows[found->second];
        channel_of_[found->second] = channels_.size();
        channels_.push_back({row.domain.value(), row.phase.has_value()});
    }
}

DomainId Circuits::nowhere() const { return static_cast<DomainId>(site_.domains.size() - 1); }

Plugs Circuits::plugs_of(const NodeRecord& node) const {
    Plugs plugs;
    for (const SupplyRecord& supply : node.supplies) {
        plugs.push_back({domain_named(site_, supply.feed), supply.lines});
    }
    return plugs;
}

std::vector<double> Circuits::shares(const Plugs& plugs) const {
    std::vector<double> shares(channels_.size());
    for (const auto& [row, share] : shares_of(site_, wiring_, plugs)) {
        if (const std::optional<std::size_t> channel = channel_of_[row]) {
            shares[*channel] = static_cast<double>(share.parts) / Share::whole;
        }
    }
    return shares;
}

std::optional<DomainId> Circuits::nearest_metered(DomainId feed) const {
    std::optional at = feed;
    while (at && !channel_of_[wiring_.total_of(*at)]) {
        at = site_.domains[*at].parent;
    }
    return at;
}

bool Circuits::is_on(const Plugs& plugs, DomainId domain) const {
    return std::ranges::any_of(
        plugs, [&](const PowerSupply& plug) { return is_at_or_beneath(site_, plug.feed, domain); });
}

bool Circuits::has_meters_beneath(DomainId domain) const {
    return std::ranges::any_of(channels_, [&](const Channel& channel) {
        return channel.domain != domain && is_at_or_beneath(site_, channel.domain, domain);
    });
}

std::optional<Plugs> Circuits::explain(const Plugs& declared, Slopes slopes) const {
    const std::vector<DomainId> feeds = likely_feeds(declared, slopes);
    Plugs best = declared;
    Misfit least = misfit(best, slopes);
    int changes = 0;
    for (; changes < most_changes; ++changes) {
        const double before = least.total;
        for (const Plugs& tried : variations(Plugs(best), feeds)) {
            if (const Misfit off = misfit(tried, slopes);
                off.total < least.total - least_improvement) {
                least = off;
                best = tried;
            }
        }
        if (least.total == before) {
            break;
        }
    }
    return changes > 0 && least.worst <= most_errors_off ? std::optional(best) : std::nullopt;
}

Circuits::Misfit Circuits::misfit(const Plugs& plugs, Slopes slopes) const {
    const std::vector<double> expected = shares(plugs);
    Misfit misfit;
    for (std::size_t at = 0; at < channels_.size(); ++at) {
        if (const std::optional<Slope>& slope = slopes[at]) {
            const double least = channels_[at].is_phase ? least_gain_on_phase : least_gain;
            const double errors = std::max({(expected[at] * least) - slope->share,
                                            slope->share - (expected[at] * most_gain), 0.0}) /
                                  slope->error;
            // Noise on the many meters that it is not on must not count against every place.
            const bool is_noise = expected[at] == 0 && slope->share < 0.15;
            misfit.total += is_noise ? 0 : errors * errors;
            misfit.worst = std::max(misfit.worst, is_noise ? 0 : errors);
        }
    }
    return misfit;
}

std::vector<DomainId> Circuits::likely_feeds(const Plugs& declared, Slopes slopes) const {
    std::vector<DomainId> feeds{nowhere()};
    const auto consider = [&](DomainId feed) {
        if (std::ranges::find(feeds, feed) == feeds.end()) {
            feeds.push_back(feed);
        }
    };
    for (const PowerSupply& plug : declared) {
        consider(plug.feed);
    }
    for (std::size_t at = 0; at < channels_.size(); ++at) {
        if (slopes[at] && slopes[at]->at_least(2) > 0.1) {
            consider(channels_[at].domain);
        }
    }
    return feeds;
}

/// The simplest come first: all of a feed's cords moved as they are, then moved to other lines,
/// then one cord moved, then one more cord.
std::vector<Plugs> Circuits::variations(const Plugs& plugs, std::span<const DomainId> feeds) const {
    std::vector<PowerSupply> sockets;
    for (const DomainId feed : feeds) {
        for (const Lines lines : lines_of(feed)) {
            sockets.push_back({feed, lines});
        }
    }
    std::vector<Plugs> all;
    for (const PowerSupply& plug : plugs) {
        const auto on_feed = [&](std::size_t at) { return plugs[at].feed == plug.feed; };
        for (const DomainId feed : feeds) {
            const bool alike = site_.domains[feed].phases == site_.domains[plug.feed].phases;
            all.push_back(
                replugged(plugs, on_feed, feed, alike ? std::nullopt : std::optional(Lines{0})));
        }
        for (const PowerSupply& socket : sockets) {
            all.push_back(replugged(plugs, on_feed, socket.feed, socket.lines));
        }
    }
    for (std::size_t one = 0; plugs.size() > 1 && one < plugs.size(); ++one) {
        for (const PowerSupply& socket : sockets) {
            all.push_back(replugged(
                plugs, [one](std::size_t at) { return at == one; }, socket.feed, socket.lines));
        }
    }
    for (const PowerSupply& socket : sockets) {
        all.emplace_back(plugs).push_back(socket);
    }
    return all;
}

std::vector<Lines> Circuits::lines_of(DomainId feed) const {
    switch (site_.domains[feed].phases) {
        case 1:
            return {0};
        case 2:
            return {0, 0b01, 0b10};
        default:
            return {0, 0b001, 0b010, 0b100, 0b011, 0b110, 0b101};
    }
}

}  // namespace headroom::agent::shadow
