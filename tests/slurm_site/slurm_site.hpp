#pragma once

#include <boost/json/value.hpp>
#include <map>

#include "tests/support/process.hpp"
#include "tests/support/text.hpp"

namespace headroom::test {

/// Marks the test as skipped unless it runs as root, and Slurm is installed.
bool can_run_slurm();

/// By name: "site.lua", "site.sh" or "extra.conf".
using SlurmFiles = std::map<std::string, std::string>;

/// Slurm on loopback, from tools/peers/slurm. What cannot be done throws.
class RealSlurm {
public:
    explicit RealSlurm(const SlurmFiles& files = {}, bool plain = false);
    RealSlurm(const RealSlurm&) = delete;
    RealSlurm& operator=(const RealSlurm&) = delete;
    ~RealSlurm();

    [[nodiscard]] std::filesystem::path path(std::string_view name) const;
    /// In a folder that every user may write to.
    [[nodiscard]] Surroundings surroundings() const;

    /// Must succeed. Returns its output without the last newline.
    std::string as_root(const Words& words) const;  // NOLINT(*-nodiscard)
    [[nodiscard]] Finished as_user(const Words& words) const;
    /// Starts a program as the user, who has no privilege.
    [[nodiscard]] Process start(const Words& words) const;

    /// `sbatch` by the user. Returns the job's id. The script of `submit` marks the job as
    /// `started`, and runs until `finish`.
    [[nodiscard]] std::string submit_script(Words flags, const std::string& script) const;
    [[nodiscard]] std::string submit(Words flags) const;
    [[nodiscard]] bool started(const std::string& job) const;
    void finish(const std::string& job) const;

    /// As `squeue --Format` has it.
    [[nodiscard]] std::string field(const std::string& job, const std::string& name) const;
    void stop_slurmctld();
    void start_slurmctld();

private:
    ScratchFolder folder_;
    std::optional<Process> peer_;
};

/// A room with `rack1` (n1, n2) and `rack2` (n3, n4). A node idles at 1 kW, a GPU adds 622 W and a
/// thread 1 W.
struct SlurmSiteOptions {
    std::string mode = "enforce";
    std::string room = "30 kW";
    std::string rack1 = "8 kW";
    std::string rack2 = "8 kW";
    /// More keys of the `[slurm]` table, each on a line.
    std::string slurm;
    std::string poll = "250 ms";
    /// Each rack has an emulated PDU.
    bool metered = false;
    /// `n1` has stand-in GPUs, which may be throttled.
    bool standin_gpus = false;
    /// If it is not the site's.
    std::string rack1_mode;
};

/// A real controller and four node agents beside a Slurm.
class SlurmSite {
public:
    explicit SlurmSite(const RealSlurm& slurm, SlurmSiteOptions options = {});

    /// Kills the one before, if that still runs. It keeps its ports.
    void start_controller();
    void kill_controller() { controller_.reset(); }
    [[nodiscard]] Process& controller() { return *controller_; }

    /// What a job's script must set for the emulated PDUs and the stand-in GPUs to see it.
    [[nodiscard]] std::string exports() const;
    /// Must succeed.
    boost::json::value json(Words words) const;  // NOLINT(*-nodiscard)
    /// `headroom why`, by a user with no privilege.
    [[nodiscard]] Finished why(const std::string& job, const Words& flags = {}) const;
    [[nodiscard]] boost::json::value job(const std::string& id) const;
    /// `headroom slurm release` or `engage`
    boost::json::value by_hand(const std::string& command) const;  // NOLINT(*-nodiscard)
    [[nodiscard]] double budget_of(std::string_view domain) const;
    /// The texts of the alarms of that kind.
    [[nodiscard]] std::string alarms(std::string_view kind) const;

    /// Throws, with the logs, unless the condition comes to hold.
    void await(std::string_view what, const std::function<bool()>& condition) const;
    void await_field(const std::string& job, const std::string& name,
                     const std::string& value) const;
    void await_start(const std::string& job) const;
    /// Until the ballast holds the licence, and nothing is fenced for want of a node agent.
    void await_ready() const;
    /// Until headroomd has read the whole queue twice more, and acted on it.
    void await_looks() const;

private:
    const RealSlurm& slurm_;
    SlurmSiteOptions options_;
    ScratchFolder folder_;
    std::string listen_ = "127.0.0.1:0";
    std::string api_ = "127.0.0.1:0";
    std::optional<Process> emulator_;
    std::optional<Process> controller_;
    std::map<std::string, std::optional<Process>> agents_;
};

}  // namespace headroom::test
