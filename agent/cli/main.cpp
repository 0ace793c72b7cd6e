#include "agent/cli/certs_command.hpp"
#include "agent/cli/check/check_command.hpp"
#include "agent/cli/forecast_command.hpp"
#include "agent/cli/history/energy_command.hpp"
#include "agent/cli/history/predict_command.hpp"
#include "agent/cli/history/screen_command.hpp"
#include "agent/cli/init_command.hpp"
#include "agent/cli/jobs_command.hpp"
#include "agent/cli/meters/calibrate_command.hpp"
#include "agent/cli/meters/probe_command.hpp"
#include "agent/cli/orders/limit_command.hpp"
#include "agent/cli/orders/mark_command.hpp"
#include "agent/cli/orders/wake_command.hpp"
#include "agent/cli/replay_command.hpp"
#include "agent/cli/run_command.hpp"
#include "agent/cli/shadow_report_command.hpp"
#include "agent/cli/simulator/commands.hpp"
#include "agent/cli/status/status_command.hpp"
#include "agent/cli/where_command.hpp"
#include "agent/cli/why_command.hpp"
#include "agent/kubernetes/kubernetes_command.hpp"
#include "agent/program/flags.hpp"
#include "agent/slurm/slurm_command.hpp"
#include "config/features.hpp"

int main(int argc, char** argv) {
    using namespace headroom::agent;
    const auto declare = [](Flags& flags) {
        flags.add_to_version(headroom::config::all_left_out_text());
        add_init_command(flags);
        add_check_command(flags);
        add_run_command(flags);
        add_status_command(flags);
        add_jobs_command(flags);
        add_why_command(flags);
        add_where_command(flags);
        add_forecast_command(flags);
        add_limit_command(flags);
        add_shadow_report_command(flags);
        add_replay_command(flags);
        add_mark_command(flags);
        add_wake_command(flags);
        add_slurm_command(flags);
        add_certs_command(flags);
        add_kubernetes_command(flags);
        add_probe_command(flags);
        add_calibrate_command(flags);
        add_predict_command(flags);
        add_screen_command(flags);
        add_energy_command(flags);
        add_simulator_commands(flags);
    };
    return run_program(argc, argv, "headroom", "Run more GPU servers on the power that you have.",
                       declare);
}
