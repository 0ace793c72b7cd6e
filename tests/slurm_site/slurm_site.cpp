#include "tests/slurm_site/slurm_site.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <thread>

#include "tests/support/small_nodes.hpp"

namespace headroom::test {
namespace {

constexpr std::string_view slurm_table = R"({}
[slurm]
ballast_partition = "headroom"
folder = "{}"
conf = "{}"
poll = "{}"
gate_wait = "500 ms"
{}
)";

std::string slurm_site_text(const SlurmSiteOptions& options) {
    const auto meter = [&](int unit) {
        return options.metered ? fmt::format(R"(meter = {{ profile = "schneider-pm5100", )"
                                             R"(url = "tcp://127.0.0.1:1502", unit = {}, )"
                                             R"(refresh = "250 ms", stale_after = "30 s" }})",
                                             unit)
                               : "";
    };
    return fmt::format(R"(mode = "{}"
control = {{ peak_window = "300 ms", ramp_up = "100 ms", ramp_down = "300 ms", resume_step = "50 ms", resume_backoff = "100 ms", stop_timeout = "30 s" }}
steps = {{ throttle_timeout = "30 s" }}
nodes = [{{ names = "n[1-2]", type = "small", feeds = ["rack1"] }},
         {{ names = "n[3-4]", type = "small", feeds = ["rack2"] }}]
{}
[[domain]]
name = "room"
limit = "{}"

[[domain]]
name = "rack1"
parent = "room"
limit = "{}"
mode = "{}"
harshest = "kill"
{}

[[domain]]
name = "rack2"
parent = "room"
limit = "{}"
{}
)",
                       options.mode, small_node_type(), options.room, options.rack1,
                       options.rack1_mode.empty() ? options.mode : options.rack1_mode, meter(1),
                       options.rack2, meter(2));
}

std::string last_of(const std::string& log) {
    return log.substr(log.size() - std::min<std::size_t>(log.size(), 3000));
}

}  // namespace

SlurmSite::SlurmSite(const RealSlurm& slurm, SlurmSiteOptions options)
    : slurm_(slurm), options_(std::move(options)) {
    // The build tree may be closed to other users. The prolog runs the headroom beside headroomd.
    permissions(folder_.path(), std::filesystem::perms{0755});
    const std::filesystem::path bin = folder_.path() / "bin";
    create_directory(bin);
    for (const char* program : {"headroom", "headroomd"}) {
        copy_file(program_path(program), bin / program);
    }
    create_directory_symlink(program_path("../share"), folder_.path() / "share");
    const std::string cards = folder_.write("cards/n1/gpus", "4").parent_path();
    const Surroundings rig{
        .environment = {"HEADROOM_RIG=" + folder_.path().string(), "HEADROOM_STANDIN=" + cards}};
    const auto site =
        folder_.write(options_.metered ? "wired.toml" : "site.toml", slurm_site_text(options_));
    if (options_.metered) {
        Words words{program_path("headroom"),    "emulate", site, "--quiet", "--write-site",
                    folder_.path() / "site.toml"};
        if (options_.standin_gpus) {
            words.insert(words.end(), {"--standin-gpus", folder_.path() / "cards"});
        }
        emulator_.emplace(words, rig).await("ready: ");
    }
    folder_.write("site.toml",
                  fmt::format(slurm_table, contents_of(folder_.path() / "site.toml"),
                              slurm.path("gate").string(), slurm.path("slurm.conf").string(),
                              options_.poll, options_.slurm));
    start_controller();
    for (const std::string node : {"n1", "n2", "n3", "n4"}) {
        Words words{program_path("headroom-node"),
                    "--name",
                    node,
                    "--controller",
                    listen_,
                    "--state",
                    folder_.path() / node,
                    "--no-cgroups",
                    "--scheduler",
                    "slurm",
                    "--nvml",
                    "none"};
        if (options_.standin_gpus && node == "n1") {
            words.back() = standin_path("libnvidia-ml.so");
            words.emplace_back("--allow-throttle");
        }
        agents_[node].emplace(words, rig);
    }
    for (auto& [node, agent] : agents_) {
        agent->await("joined the controller");
    }
    if (options_.mode == "enforce") {
        await_ready();
    }
}

void SlurmSite::start_controller() {
    controller_.emplace(Words{folder_.path() / "bin/headroomd", folder_.path() / "site.toml",
                              "--state", folder_.path() / "controller", "--listen", listen_,
                              "--api", api_});
    listen_ = controller_->await("listening for nodes on ");
    api_ = controller_->await("serving the API on ");
}

std::string SlurmSite::exports() const {
    return fmt::format(
        "export HEADROOM_RIG={0} HEADROOM_STANDIN={0}/cards/n1 "
        "HEADROOM_JOB=$SLURM_JOB_ID HEADROOM_NODE=$SLURMD_NODENAME; ",
        folder_.path().string());
}

boost::json::value SlurmSite::json(Words words) const {
    words.insert(words.begin(), program_path("headroom"));
    words.insert(words.end(), {"--json", "--api", api_});
    return boost::json::parse(slurm_.as_root(words));
}

Finished SlurmSite::why(const std::string& job, const Words& flags) const {
    Words words{folder_.path() / "bin/headroom", "why", job, "--api", api_};
    words.insert(words.end(), flags.begin(), flags.end());
    return slurm_.as_user(words);
}

boost::json::value SlurmSite::job(const std::string& id) const { return json({"why", id}); }

boost::json::value SlurmSite::by_hand(const std::string& command) const {
    return boost::json::parse(slurm_.as_root(
        {program_path("headroom"), "slurm", command, "--json", "--folder", slurm_.path("gate")}));
}

double SlurmSite::budget_of(std::string_view domain) const {
    const boost::json::array domains = json({"status"}).at("domains").as_array();
    const auto* found = std::ranges::find_if(
        domains, [&](const auto& one) { return one.at("name").as_string() == domain; });
    return found->at("budget_w").to_number<double>();
}

std::string SlurmSite::alarms(std::string_view kind) const {
    std::string texts;
    const boost::json::value status = json({"status"});
    for (const boost::json::value& alarm : status.at("alarms").as_array()) {
        texts += alarm.at("kind").as_string() == kind ? alarm.at("text").as_string().c_str() : "";
    }
    return texts;
}

void SlurmSite::await(std::string_view what, const std::function<bool()>& condition) const {
    // Each try starts a program, and Slurm's own need the processor more.
    const auto holds = [&] {
        const bool held = condition();
        std::this_thread::sleep_for(std::chrono::milliseconds{held ? 0 : 60});
        return held;
    };
    if (!eventually(holds)) {
        throw std::runtime_error(fmt::format(
            "waited in vain for {}\n{}\n{}\n{}", what,
            controller_ ? last_of(controller_->err()) : "",
            last_of(contents_of(slurm_.path("slurmctld.log"))),
            run({"squeue", "--all", "--format=%i %T %r %N %W"}, slurm_.surroundings()).out));
    }
}

void SlurmSite::await_field(const std::string& job, const std::string& name,
                            const std::string& value) const {
    await(fmt::format("job {} to have {} {}", job, name, value),
          [&] { return slurm_.field(job, name) == value; });
}

void SlurmSite::await_start(const std::string& job) const {
    await("the start of job " + job, [&] { return slurm_.started(job); });
}

void SlurmSite::await_ready() const {
    await("the ballast", [&] {
        return contains(slurm_.as_root({"squeue", "--all", "--name=headroom-ballast",
                                        "--states=running", "--format=%W"}),
                        "waiting_for_power");
    });
    await_looks();
}

// The answer about an unknown job waits for a look that began after the question.
void SlurmSite::await_looks() const {
    for (int look = 0; look < 2; ++look) {
        await("a look", [&] { return contains(why("999999").err, "Slurm has no job"); });
    }
}

}  // namespace headroom::test
