#include "agent/recording/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "agent/recording/renaming.hpp"

namespace headroom::agent {
namespace {

struct ReplayedCore {
    ReplayedCore(const Site& site, Time at) : controller(site, at) {}

    Effects decide(Time at) {
        controller.decide(at, effects);
        return std::exchange(effects, {});
    }

    Controller controller;
    Effects effects;
};

/// What a cycle did to whom. Its reasons quote the site's figures, and so would always differ.
std::multiset<std::string> deeds_of(const Effects& effects, const Site& site) {
    std::multiset<std::string> deeds;
    for (const Decision& decision : effects.decisions) {
        deeds.insert(fmt::format("{} {}", decision.action, decision.subject));
    }
    for (const auto& [node, message] : effects.messages) {
        std::vector<std::int64_t> figures;
        if (const auto* command = std::get_if<Command>(&message)) {
            figures = {static_cast<std::int64_t>(command->job),
                       static_cast<std::int64_t>(command->step), command->gpus};
        } else if (const auto* throttle = std::get_if<Throttle>(&message)) {
            for (const std::optional<Power>& limit : throttle->limits) {
                figures.push_back(limit.value_or(unlimited).milli);
            }
        }
        if (!figures.empty()) {
            deeds.insert(fmt::format("{}: {}", site.nodes[node].name, fmt::join(figures, " ")));
        }
    }
    return deeds;
}

/// The core of another site, which is fed the same events.
class Rival {
public:
    Rival(const Site& site, Time at, const Controller& recorded)
        : core_(site, at), recorded_site_(recorded.site()), renaming_(recorded, core_.controller) {}

    [[nodiscard]] const Renaming& renaming() const { return renaming_; }

    void apply(const Told& told) {
        if (const std::optional<Event> event = renaming_(told.event)) {
            core_.controller.apply(told.at, *event, core_.effects);
        }
    }

    std::optional<Departure> decide(const Cycle& recorded, const Effects& recorded_effects) {
        const Site& site = core_.controller.site();
        const Effects effects = core_.decide(recorded.at);
        if (deeds_of(effects, site) == deeds_of(recorded_effects, recorded_site_)) {
            return std::nullopt;
        }
        return Departure{recorded.at, recorded.decisions,
                         cycle_of(recorded.at, core_.controller, effects).decisions};
    }

private:
    ReplayedCore core_;
    const Site& recorded_site_;
    Renaming renaming_;
};

}  // namespace

Replayed replay(SegmentReader& reader, const std::optional<Site>& other,
                const std::function<void(const Cycle&)>& on_cycle) {
    const Opening& opening = reader.opening();
    Replayed result{.until = opening.at};
    ReplayedCore core(opening.site, opening.at);
    std::optional<Rival> rival;
    if (other) {
        rival.emplace(*other, opening.at, core.controller);
        result.removed = rival->renaming().removed();
        result.added = rival->renaming().added();
    }
    while (const std::optional<Entry> entry = reader.next()) {
        if (const auto* told = std::get_if<Told>(&*entry)) {
            ++result.events;
            core.controller.apply(told->at, told->event, core.effects);
            if (rival) {
                rival->apply(*told);
            }
            continue;
        }
        const auto* recorded = std::get_if<Cycle>(&*entry);
        if (recorded == nullptr) {
            return result;
        }
        result.until = recorded->at;
        const Effects effects = core.decide(recorded->at);
        const Cycle cycle = cycle_of(recorded->at, core.controller, effects);
        if (cycle != *recorded) {
            result.mismatch = {cycle.at, recorded->decisions, cycle.decisions};
            return result;
        }
        result.difference = rival ? rival->decide(cycle, effects) : std::nullopt;
        if (result.difference) {
            return result;
        }
        ++result.cycles;
        result.decisions += std::ssize(cycle.decisions);
        on_cycle(cycle);
    }
    result.cut_short = true;
    return result;
}

}  // namespace headroom::agent
