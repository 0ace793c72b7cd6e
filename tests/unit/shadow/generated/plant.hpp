#pragma once

#include <random>

#include "agent/shadow/report/circuits.hpp"

// Random sites for the wiring check, with physics of their own.

namespace headroom::test {

enum class Miswiring : std::uint8_t { none, moved, swapped, unmetered, wrong_phase, one_feed };
inline constexpr auto miswiring_names = std::to_array<std::string_view>(
    {"none", "moved", "swapped", "unmetered", "wrong phase", "both cords on one feed"});

struct PlantOptions {
    std::uint32_t seed = 0;
    Miswiring miswiring = Miswiring::none;
    int racks = 4;
    int nodes_in_rack = 4;
    /// So many nodes in a row are always in one job.
    int gang = 1;
    Duration spell = std::chrono::hours{4};
    /// Of a job, and of the pause after it.
    Duration usual_run = std::chrono::minutes{5};
};

struct Plant {
    /// As its file has it.
    Site site;
    /// By node, as they really are.
    std::vector<agent::shadow::Plugs> plugs;
};

class Dice {
public:
    explicit Dice(std::uint32_t seed) : engine_(seed) {}

    double between(double least, double most) {
        return least + ((most - least) * static_cast<double>(engine_()) / std::mt19937::max());
    }
    bool chance(double odds) { return between(0, 1) < odds; }
    std::size_t below(std::size_t count) { return engine_() % count; }

private:
    std::mt19937 engine_;
};

Plant generate_plant(const PlantOptions& options, Dice& dice);

/// Runs jobs on it for the spell, and gathers what a controller would.
agent::shadow::Evidence run_plant(const Plant& plant, const PlantOptions& options, Dice& dice);

struct WiringScore {
    int sound = 0;
    int confirmed = 0;
    int falsely_named = 0;
    int miswired = 0;
    int named = 0;
    int placed = 0;
    int misplaced = 0;
    int falsely_confirmed = 0;
    /// Of any site's stored evidence.
    std::size_t most_bytes = 0;
};

/// Generates a site, runs it and checks its wiring.
void add_trial(const PlantOptions& options, WiringScore& score);

}  // namespace headroom::test
