#include "agent/cli/simulator/plan_command.hpp"

#include <fmt/core.h>

#include <memory>

#include "agent/cli/simulator/simulate_flags.hpp"
#include "agent/cli/simulator/simulate_gpus.hpp"
#include "agent/cli/simulator/simulate_output.hpp"
#include "agent/program/json_text.hpp"
#include "policy/quantity_text.hpp"
#include "sim/plan/advice.hpp"
#include "sim/plan/flat_site.hpp"
#include "sim/plan/plan_page.hpp"
#include "sim/report/output_file.hpp"

namespace headroom::agent {
namespace {

struct PlanFlags {
    ReplayFlags replay;
    sim::PlanQuestion question;
};

boost::json::value json_option(const sim::Option& option) {
    boost::json::object object = json_of(option.summary);
    if (option.gpu_limit) {
        object["gpu_limit_w"] = option.gpu_limit->real();
        object["gpu_slowdown"] = option.gpu_slowdown;
    }
    return object;
}

boost::json::value json_best(const std::vector<sim::Option>& options) {
    return options.empty() ? boost::json::value() : json_option(options[sim::best_of(options)]);
}

void print_plan_as_json(const sim::Plan& plan, const sim::Advice& advice) {
    boost::json::array runs;
    for (const sim::Curve& curve : sim::curves_of(plan)) {
        for (const sim::Option* option : curve.options) {
            runs.push_back(json_option(*option));
        }
    }
    print_json(boost::json::object{
        {"cap_w", plan.question.cap.real()},
        {"node_type", plan.question.type.name},
        {"advice", advice.headline},
        {"reasons", json_of(advice.reasons)},
        {"warnings", json_of(advice.warnings)},
        {"assumptions", json_of(advice.assumptions)},
        {"recommended", json_option(plan.recommendation())},
        {"nameplate", plan.nameplate ? json_option(*plan.nameplate) : boost::json::value()},
        {"static_limit", json_best(plan.static_limits)},
        {"with_checkpoints", json_best(plan.checkpointing)},
        {"runs", std::move(runs)}});
}

void print_plan_as_text(const sim::Plan& plan, const sim::Advice& advice) {
    fmt::print("{}.\n", advice.headline);
    print_sentences("", advice.reasons);
    print_grid(sim::choices_of(plan));
    fmt::print("\nMean turnaround:");
    print_grid(sim::sweep_of(plan));
    print_sentences("", advice.assumptions);
    print_sentences("Warning: ", advice.warnings);
}

int run_plan(const ReplayFlags& flags, sim::PlanQuestion question) {
    question.type = flags.node_type();
    question.cap = flags.cap;
    question.queue = flags.queue({});
    question.costs = flags.costs;
    question.policies = flags.policies;
    const std::filesystem::path file = flags.trace;
    if (!flags.report.empty()) {
        sim::check_output(flags.report, {&file, 1});
    }
    const sim::Trace trace = sim::read_trace(file, flags.reading);
    const sim::Plan plan = sim::make_plan(trace, question, progress_on_stderr());
    if (!flags.report.empty()) {
        write_report(flags.report, sim::plan_page(file.filename().string(), trace, plan));
    }
    (flags.json ? print_plan_as_json : print_plan_as_text)(plan, sim::advice_of(trace, plan));
    return exit_done;
}

}  // namespace

void add_plan_command(Flags& program) {
    Flags flags = program.command("plan", "Find how many nodes a cap should feed, for a job trace");
    const auto values = std::make_shared<PlanFlags>();
    sim::PlanQuestion& question = values->question;
    values->replay.declare(flags, "");
    flags.value("--max-nodes", "N", question.most_nodes, whole_number(1, sim::max_flat_nodes),
                "The most nodes that you could install");
    declare_gpu_model(flags, question.gpus);
    flags.action([values] { return run_plan(values->replay, values->question); });
}

}  // namespace headroom::agent
