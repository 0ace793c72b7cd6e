#include "tests/unit/shadow/generated/plant.hpp"

#include <fmt/core.h>

#include "agent/shadow/report/wiring_check.hpp"

namespace headroom::test {
namespace {

using agent::shadow::Plugs;

enum class Cords : std::uint8_t { one_phase, two_lines, spread, two_feeds, six_supplies };

constexpr auto line_pairs = std::to_array<Lines>({0b011, 0b110, 0b101});
constexpr DomainId the_room{};

Cords cords_for(Miswiring miswiring, Dice& dice) {
    if (miswiring == Miswiring::wrong_phase) {
        return static_cast<Cords>(dice.below(2));
    }
    return static_cast<Cords>(miswiring == Miswiring::one_feed ? 3 + dice.below(2) : dice.below(5));
}

Plugs plugs_for(Cords cords, DomainId a, DomainId b, std::size_t turn) {
    switch (cords) {
        case Cords::one_phase:
            return {{a, static_cast<Lines>(1U << (turn % 3))}};
        case Cords::two_lines:
            return {{a, line_pairs.at(turn % 3)}};
        case Cords::spread:
            return {{a}};
        case Cords::two_feeds:
            return {{a}, {b}};
        default:
            return {{a, line_pairs[0]}, {a, line_pairs[1]}, {a, line_pairs[2]},
                    {b, line_pairs[0]}, {b, line_pairs[1]}, {b, line_pairs[2]}};
    }
}

DomainId add_domain(Site& site, const std::string& name, std::optional<Meter> meter) {
    Domain domain{.name = name, .current_limit = amps(1000), .voltage = volts(230), .phases = 3};
    domain.parent = site.domains.empty() ? std::nullopt : std::optional(the_room);
    const DomainId id = site.domains.add(domain);
    if (meter) {
        meter->name = name;
        meter->domain = id;
        site.domains[id].meters.push_back(site.meters.add(*meter));
    }
    return id;
}

Meter random_meter(Miswiring miswiring, Dice& dice) {
    Meter meter;
    meter.refresh =
        std::chrono::milliseconds{std::array{500, 1000, 2000, 5000, 15'000}.at(dice.below(5))};
    meter.averaging = dice.chance(0.5) ? meter.refresh : Duration{};
    meter.reads_current = miswiring == Miswiring::wrong_phase || dice.chance(0.7);
    meter.reads_power = !meter.reads_current || dice.chance(0.7);
    return meter;
}

void miswire(Plant& plant, const PlantOptions& options, Cords cords, Dice& dice) {
    const std::size_t nodes = plant.plugs.size();
    const auto in_rack = static_cast<std::size_t>(options.nodes_in_rack);
    const std::size_t node = dice.below(nodes);
    const std::size_t other = (node + in_rack) % nodes;
    Plugs& plugs = plant.plugs[node];
    const DomainId first = plugs.front().feed;
    switch (options.miswiring) {
        case Miswiring::moved:
            plugs = plant.plugs[other];
            break;
        case Miswiring::swapped:
            std::swap(plugs, plant.plugs[other]);
            break;
        case Miswiring::wrong_phase:
            plugs = plugs_for(cords, first, first, (node % in_rack) + 1 + dice.below(2));
            break;
        case Miswiring::unmetered:
            plugs = plugs_for(cords, the_room, the_room, node % in_rack);
            break;
        case Miswiring::one_feed:
            plugs = plugs_for(cords, first, first, 0);
            break;
        default:
            break;
    }
}

}  // namespace

Plant generate_plant(const PlantOptions& options, Dice& dice) {
    const Cords cords = cords_for(options.miswiring, dice);
    const Meter meter = random_meter(options.miswiring, dice);
    Plant plant;
    Site& site = plant.site;
    site.mode = Mode::shadow;
    site.node_types.add({.name = "dgx", .gpus = 8});
    add_domain(site, "room", dice.chance(0.7) ? std::optional(meter) : std::nullopt);
    for (int rack = 0; rack < options.racks; ++rack) {
        const DomainId a = add_domain(site, fmt::format("rack{}-a", rack), meter);
        const DomainId b =
            cords >= Cords::two_feeds ? add_domain(site, fmt::format("rack{}-b", rack), meter) : a;
        for (int turn = 0; turn < options.nodes_in_rack; ++turn) {
            Node node;
            node.name = fmt::format("n{}", site.nodes.size());
            node.feeds = a == b ? std::vector{a} : std::vector{a, b};
            node.supplies = plugs_for(cords, a, b, static_cast<std::size_t>(turn));
            plant.plugs.push_back(node.supplies);
            site.nodes.add(node);
        }
    }
    miswire(plant, options, cords, dice);
    return plant;
}

void add_trial(const PlantOptions& options, WiringScore& score) {
    using agent::shadow::Finding;
    Dice dice(options.seed);
    const Plant plant = generate_plant(options, dice);
    const agent::shadow::Evidence evidence = run_plant(plant, options, dice);
    score.most_bytes =
        std::max(score.most_bytes, encode_evidence(evidence, evidence.swings).size());
    const agent::shadow::Circuits circuits(evidence);
    const agent::shadow::WiringCheck check = check_wiring(evidence, circuits);
    for (std::size_t at = 0; at < check.nodes.size(); ++at) {
        const agent::shadow::NodeCheck& node = check.nodes[at];
        const std::vector<double> truth = circuits.shares(plant.plugs[at]);
        const int named = node.finding == Finding::elsewhere ? 1 : 0;
        const int confirmed = node.finding == Finding::agrees ? 1 : 0;
        if (truth == circuits.shares(node.declared)) {
            ++score.sound;
            score.confirmed += confirmed;
            score.falsely_named += named;
            continue;
        }
        ++score.miswired;
        score.named += named;
        score.falsely_confirmed += confirmed;
        if (node.seems) {
            ++(truth == circuits.shares(*node.seems) ? score.placed : score.misplaced);
        }
    }
}

}  // namespace headroom::test
