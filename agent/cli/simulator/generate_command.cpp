#include "agent/cli/simulator/generate_command.hpp"

#include <fmt/core.h>

#include <limits>
#include <memory>

#include "agent/program/json_text.hpp"
#include "config/tables/node_tables.hpp"
#include "sim/experiments/job_mix.hpp"
#include "sim/report/output_file.hpp"

namespace headroom::agent {
namespace {

constexpr int most_generated_days = 3650;

struct GenerateOptions {
    int seed = 1;
    sim::MixSize size;
    std::string output;
    bool json = false;
};

int generate_with(const GenerateOptions& options) {
    const std::vector<sim::MixJob> jobs =
        sim::job_mix(static_cast<std::uint64_t>(options.seed), options.size);
    const std::string csv = sim::csv_of(jobs);
    if (options.output.empty()) {
        if (std::fputs(csv.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
            throw std::system_error(errno, std::generic_category(), "cannot write the jobs");
        }
        return exit_done;
    }
    sim::check_output(options.output, {});
    sim::OutputFile file(options.output);
    file.write(csv);
    file.finish();
    const boost::json::object written{
        {"file", options.output}, {"jobs", jobs.size()}, {"seed", options.seed}};
    fmt::print("{}\n", options.json
                           ? json_text(written)
                           : fmt::format("Wrote {} jobs to {}", jobs.size(), options.output));
    return exit_done;
}

}  // namespace

void add_generate_command(Flags& program) {
    const auto options = std::make_shared<GenerateOptions>();
    Flags flags =
        program.command("generate", "Write a seeded mix of jobs that stage files, as CSV");
    flags.value("--seed", "N", options->seed, whole_number(0, std::numeric_limits<int>::max()),
                "The same seed gives the same jobs (1)");
    flags.value("--nodes", "N", options->size.nodes,
                whole_number(1, static_cast<int>(config::max_nodes)),
                "The size of the system that they fill (9216)");
    flags.value("--days", "N", options->size.days, whole_number(1, most_generated_days),
                "How long they keep arriving (4)");
    flags.text("--output", options->output, "A file to write, in place of standard output");
    flags.toggle("--json", options->json, "Print one JSON object about the file").needs("--output");
    flags.action([options] { return generate_with(*options); });
}

}  // namespace headroom::agent
