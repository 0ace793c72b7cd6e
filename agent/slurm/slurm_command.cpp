#include "agent/slurm/slurm_command.hpp"

#include <fmt/core.h>

#include <limits>
#include <memory>

#include "agent/program/json_text.hpp"
#include "agent/slurm/by_hand.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

struct SlurmOptions {
    std::string folder = config::SlurmSettings{}.folder;
    int job = 0;
    bool json = false;

    /// Throws unless headroomd has run there, since a wrong folder would release nothing.
    [[nodiscard]] config::SlurmSettings settings() const {
        const slurm::Terms terms = slurm::Folder(folder).terms();
        if (terms.empty()) {
            throw InputError(fmt::format(
                "headroomd has left no terms in {}; give --folder the [slurm] table's folder",
                folder));
        }
        return slurm::settings_in(folder, terms);
    }
};

void set_slurm_released(const slurm::Folder& folder, bool released) {
    if (const Result<void> set = folder.set_released(released); !set) {
        throw std::runtime_error(set.error());
    }
}

void print_slurm_release(const slurm::Released& released, bool json) {
    for (const std::string& problem : released.problems) {
        fmt::print(stderr, "headroom: {}\n", problem);
    }
    if (json) {
        return print_json(boost::json::object{{"ok", released.problems.empty()},
                                              {"let_through", released.let_through},
                                              {"resumed", released.resumed},
                                              {"pending_freed", released.pending_freed},
                                              {"ballast_cancelled", released.ballast},
                                              {"fence_removed", released.fence}});
    }
    fmt::print(
        "Headroom is out of Slurm's path, and NO POWER LIMIT HOLDS ITS JOBS.\n"
        "It let {} through the gate, resumed {} and freed {} pending. The ballast and the fence "
        "are gone.\nTo put it back: headroom slurm engage\n",
        counted(released.let_through, "job"), released.resumed, released.pending_freed);
}

int release_slurm(const SlurmOptions& options) {
    const hal::Stop never_requested;
    slurm::Kit kit(options.settings(), never_requested);
    // First, since it opens the gate even if Slurm or headroomd is stuck.
    set_slurm_released(kit.folder, true);
    const auto lock_if_free = kit.folder.lock(std::chrono::seconds{5});
    try {
        const slurm::Released released = slurm::release_everything(kit);
        print_slurm_release(released, options.json);
        return released.problems.empty() ? exit_done : exit_failed;
    } catch (const slurm::SlurmError& error) {
        throw std::runtime_error(fmt::format(
            "the gate is open, but the rest needs Slurm; run this again once it answers ({})",
            error.what()));
    }
}

int engage_slurm(const SlurmOptions& options) {
    set_slurm_released(slurm::Folder(options.settings().folder), false);
    if (options.json) {
        print_json(boost::json::object{{"ok", true}});
    } else {
        fmt::print(
            "Headroom is in Slurm's path. While it enforces, jobs start only if headroomd "
            "admits them.\n");
    }
    return exit_done;
}

int protect_slurm_job(const SlurmOptions& options) {
    const hal::Stop never_requested;
    slurm::Kit kit(options.settings(), never_requested);
    const std::optional<hal::Descriptor> lock = kit.folder.lock(std::chrono::seconds{10});
    if (!lock) {
        return exit_failed;
    }
    slurm::protect_unattended(kit, static_cast<JobId>(options.job));
    return exit_done;
}

}  // namespace

void add_slurm_command(Flags& program) {
    const auto options = std::make_shared<SlurmOptions>();
    Flags parent = program.command("slurm", "Take Headroom out of Slurm's path, or put it back");
    const auto add = [&](const char* name, const char* help, int (*run)(const SlurmOptions&)) {
        Flags flags = parent.command(name, help);
        flags.text("--folder", options->folder, "The [slurm] table's folder");
        flags.action([options, run] { return run(*options); });
        return flags;
    };
    add("release", "Open the gate and undo all that Headroom holds, even with headroomd down",
        release_slurm)
        .toggle("--json", options->json, "Print one JSON object");
    add("engage", "Undo a release", engage_slurm)
        .toggle("--json", options->json, "Print one JSON object");
    add("unattended", "For the prolog: protect a job that waits while headroomd is down",
        protect_slurm_job)
        .value("JOB", "ID", options->job, whole_number(1, std::numeric_limits<int>::max()),
               "Its Slurm job id")
        .required();
}

}  // namespace headroom::agent
