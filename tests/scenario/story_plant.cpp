#include "tests/scenario/story_plant.hpp"

#include <algorithm>

#include "policy/books/supplies.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::test {

void StoryPlant::set_dead(DomainId feed, bool dead) {
    if (dead) {
        dead_.insert(feed);
    } else {
        dead_.erase(feed);
    }
}

void StoryPlant::script_meter(DomainId domain, std::span<const std::string> words) {
    std::optional<Scripted>& scripted = scripted_[site_.domains[domain].meters.at(0)];
    scripted = words[0] == "true" ? std::nullopt : std::optional(Scripted{});
    if (!scripted || words[0] == "silent") {
        return;
    }
    const bool negative = words[0].starts_with('-');
    const Power size = parse_power(words[0].substr(negative ? 1 : 0)).value();
    scripted->reading = {.power = negative ? -size : size};
    for (std::size_t phase = 0; phase + 1 < words.size(); ++phase) {
        scripted->reading->current.at(phase) = parse_current(words[phase + 1]).value();
    }
}

Power StoryPlant::load_on(DomainId domain) const {
    Power load;
    for (const DomainId id : site_.domains.ids()) {
        load += is_at_or_beneath(site_, id, domain) ? foreign_[id] + site_.domains[id].other_load
                                                    : Power{};
    }
    for (const NodeId node : site_.nodes.ids()) {
        std::vector<DomainId> feeds = site_.nodes[node].feeds;
        std::erase_if(feeds, [&](DomainId feed) { return dead_.contains(feed); });
        const auto here = std::ranges::count_if(
            feeds, [&](DomainId feed) { return is_at_or_beneath(site_, feed, domain); });
        load += here > 0 ? cluster_.node_power(node) * here / std::ssize(feeds) : Power{};
    }
    return load;
}

void StoryPlant::poll_meters() {
    for (const MeterId meter : site_.meters.ids()) {
        const DomainId id = site_.meters[meter].domain;
        const Domain& measured = site_.domains[id];
        Reading truth{.power = load_on(id)};
        if (measured.voltage) {
            truth.current.fill(load_on(id) / measured.phases / *measured.voltage);
        }
        if (const std::optional<Reading> reading =
                scripted_[meter].value_or(Scripted{truth}).reading) {
            cluster_.tell(MeterRead{meter, *reading, cluster_.now()});
        }
    }
}

}  // namespace headroom::test
