#pragma once

#include <boost/json/value.hpp>
#include <map>
#include <memory>
#include <optional>

#include "tests/support/doctest.hpp"
#include "tests/support/process.hpp"
#include "tests/support/text.hpp"

namespace headroom::test {

/// A room of 20 kW. In it are `rack1` with node `n1`, and `rack2` with `n2`. A rack is allowed
/// 4.5 kW. A node idles at 1 kW, and has four GPUs of 1 kW each.
struct SiteOptions {
    std::string mode = "enforce";
    std::string room_limit = "20 kW";
    /// More lines for rack1's table.
    std::string rack1;
    Words node_flags;
    /// Keys of the `[control]` table, each followed by a comma, and of `[steps]`.
    std::string control;
    std::string steps;
    std::string min_run = "10 min";
    /// `n1` has stand-in GPUs, whose folder is "cards".
    bool standin_gpus = false;
    /// So has `n2`, in "cards2".
    bool standin_gpus_on_n2 = false;
    bool allow_throttle = false;
    /// A site file to use instead, with the nodes `n1` and `n2`.
    std::string text;
};

std::string site_text(const SiteOptions& options);

/// A real controller and two real node agents. Declare it before its jobs.
class LiveSite {
public:
    explicit LiveSite(SiteOptions options = {});
    LiveSite(const LiveSite&) = delete;
    LiveSite& operator=(const LiveSite&) = delete;
    /// Gives the agents time to clear up after the jobs.
    ~LiveSite();

    /// Each kills the one before, if that still runs. The controller keeps its ports.
    void start_controller();
    /// `through` is an address to call instead of the controller's.
    void start_agent(const std::string& node, const std::string& through = "");

    [[nodiscard]] Process& controller() { return *controller_; }
    [[nodiscard]] Process& agent(const std::string& node) { return *agents_.at(node); }
    [[nodiscard]] const std::string& listen() const { return listen_; }
    [[nodiscard]] const std::string& api() const { return api_; }
    [[nodiscard]] std::filesystem::path path(std::string_view name) const;
    [[nodiscard]] Words agent_words(const std::string& node, std::string_view state) const;

    /// In the scratch folder, with the variables that lead to this site.
    [[nodiscard]] Surroundings on(const std::string& node) const;
    /// Starts `headroom run`.
    [[nodiscard]] Process submit(const std::string& node, Words words) const;
    [[nodiscard]] Finished headroom(Words words) const;
    /// Must succeed.
    [[nodiscard]] boost::json::value json(Words words) const;
    /// `headroom limit`, which must succeed.
    void limit(Words words) const;

    /// Empty if the controller has no such job.
    [[nodiscard]] std::string state_of(const std::string& job) const;
    void await_state(const std::string& job, std::string_view state) const;
    void await_no_jobs() const;
    [[nodiscard]] bool has_alarm(std::string_view kind) const;

private:
    SiteOptions options_;
    ScratchFolder folder_;
    std::string listen_ = "127.0.0.1:0";
    std::string api_ = "127.0.0.1:0";
    std::optional<Process> controller_;
    std::map<std::string, std::optional<Process>> agents_;
};

/// Both ways of holding a job's processes, as subcases. Absent where there are no cgroups.
std::optional<SiteOptions> each_enclosure();

/// A job of three processes that each keep adding to a file: the command, a child, and an orphan
/// in a session of its own. Each first writes its pid there.
class Family {
public:
    Family(const LiveSite& site, const std::string& node, const std::string& name,
           Words flags = {});

    [[nodiscard]] Process& run() { return run_; }
    /// Waits until each has added to its file.
    void await_work() const;
    /// Whether none adds to its file while a process outside the job takes many steps.
    [[nodiscard]] bool stands_still() const;
    [[nodiscard]] bool is_gone() const;
    /// Lets the command exit with status 0. The other two would go on for ever.
    void let_finish() const;

private:
    [[nodiscard]] std::vector<std::uintmax_t> sizes() const;

    std::filesystem::path stem_;
    Process run_;
};

/// Sends bytes to a socat address, and returns all that comes back.
std::string converse(const std::string& address, const std::string& bytes);

}  // namespace headroom::test
