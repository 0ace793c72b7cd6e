// How often the wiring check is right, over generated sites. The same flags give the same table.

#include <fmt/core.h>

#include "agent/program/flags.hpp"
#include "agent/program/text_table.hpp"
#include "policy/quantity_text.hpp"
#include "tests/unit/shadow/generated/plant.hpp"

namespace headroom::test {
namespace {

int score_sites(PlantOptions options, int sites) {
    agent::TextTable table({"MISWIRING", "MISWIRED", "NAMED", "PLACED", "MISPLACED", "PASSED",
                            "SOUND", "CONFIRMED", "ACCUSED"});
    std::size_t most_bytes = 0;
    for (std::size_t kind = 0; kind < miswiring_names.size(); ++kind) {
        options.miswiring = static_cast<Miswiring>(kind);
        WiringScore score;
        for (int site = 0; site < sites; ++site, ++options.seed) {
            add_trial(options, score);
        }
        std::vector cells{std::string(miswiring_names.at(kind))};
        for (const int count :
             {score.miswired, score.named, score.placed, score.misplaced, score.falsely_confirmed,
              score.sound, score.confirmed, score.falsely_named}) {
            cells.push_back(std::to_string(count));
        }
        table.add(cells);
        most_bytes = std::max(most_bytes, score.most_bytes);
    }
    fmt::print("{}The largest evidence was {} kB.\n", table.text(), most_bytes / 1000);
    return agent::exit_done;
}

}  // namespace
}  // namespace headroom::test

int main(int argc, char** argv) {
    using namespace headroom;
    using agent::whole_number;
    test::PlantOptions options;
    int sites = 100;
    // Tune with other seeds, so that these stay a fair test.
    int seed = 731'000'000;
    const auto declare = [&](agent::Flags& flags) {
        flags.value("--sites", "N", sites, whole_number(1, 100'000), "For each miswiring");
        flags.value("--seed", "N", seed, whole_number(0, 1'000'000'000), "Of the first site");
        flags.value("--racks", "N", options.racks, whole_number(2, 1000), "Of four nodes");
        flags.value("--gang", "N", options.gang, whole_number(1, 1000), "Nodes in lockstep");
        flags.value("--spell", "TIME", options.spell, parse_duration, "How long each site runs");
        flags.value("--run", "TIME", options.usual_run, parse_duration, "A job's mean length");
        flags.action([&] {
            options.seed = static_cast<std::uint32_t>(seed);
            return test::score_sites(options, sites);
        });
    };
    return agent::run_program(argc, argv, "wiring_bench",
                              "Scores the wiring check on generated sites.", declare);
}
