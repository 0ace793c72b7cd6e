#include "tests/e2e/gpus/gpu_site.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tests/support/figures.hpp"
#include "tests/support/small_nodes.hpp"

namespace headroom::test {
namespace {

constexpr const char* gpu_site_text = R"(
control = { peak_window = "300 ms", ramp_up = "100 ms", resume_step = "50 ms", resume_backoff = "100 ms" }
steps = { throttle_timeout = "30 s", raise_step = "200 W" }
domain = [{ name = "rack", limit = "4 kW" }]
nodes = [{ names = "n1", type = "small", feeds = ["rack"] }]
)";

}  // namespace

GpuSite::GpuSite(const std::string& mode, Words agent_flags)
    : agent_flags_(std::move(agent_flags)) {
    start_controller(mode);
    start_agent();
    agent->await("joined the controller");
}

// The daemons go before their folder.
GpuSite::~GpuSite() {
    agent.reset();
    controller.reset();
}

void GpuSite::start_controller(const std::string& mode) {
    const auto site = folder_.write(
        "site.toml", fmt::format("mode = '{}'{}{}", mode, gpu_site_text, small_node_type()));
    controller.emplace(Words{program_path("headroomd"), site, "--state",
                             folder_.path() / "controller", "--listen", listen_, "--api", api_});
    listen_ = controller->await("listening for nodes on ");
    api_ = controller->await("serving the API on ");
}

void GpuSite::start_agent() {
    Words words = agent_flags_;
    words.insert(words.begin(), {program_path("headroom-node"), "--name", "n1", "--controller",
                                 listen_, "--state", folder_.path() / "n1", "--no-cgroups",
                                 "--nvml", standin_path("libnvidia-ml.so")});
    agent.emplace(words, surroundings()).await("takes jobs on");
}

std::unique_ptr<Process> GpuSite::start_job(Words flags, const Words& load) const {
    flags.insert(flags.begin(), {program_path("headroom"), "run"});
    flags.insert(flags.end(), {"--", standin_path("gpu-load")});
    flags.insert(flags.end(), load.begin(), load.end());
    auto job = std::make_unique<Process>(flags, surroundings());
    job->await("working");
    return job;
}

void GpuSite::limit(const std::string& watts_or_flag) const {
    std::ignore = json({"limit", "rack", watts_or_flag});
}

boost::json::value GpuSite::job(int number) const {
    return json({"why", fmt::format("n1.{}", number)});
}

boost::json::value GpuSite::card(std::size_t gpu) const {
    const boost::json::value cards = json({"status"}).at("nodes").at(0).at("cards");
    return gpu < cards.as_array().size() ? cards.at(gpu) : boost::json::value();
}

double GpuSite::budget_watts() const {
    return json({"status"}).at("domains").at(0).at("budget_w").to_number<double>();
}

bool GpuSite::has_alarm(std::string_view kind) const {
    const boost::json::value alarms = json({"status"}).at("alarms");
    return std::ranges::any_of(alarms.as_array(), [&](const boost::json::value& alarm) {
        return alarm.at("kind").as_string() == kind;
    });
}

void GpuSite::await(std::string_view what, const std::function<bool()>& condition) const {
    const bool held = eventually(condition);
    REQUIRE_MESSAGE(held, "waited in vain for ", std::string(what), "\n", agent->err(),
                    controller ? controller->err() : "");
}

Surroundings GpuSite::surroundings() const {
    return {.environment = {host.variable(), "HEADROOM_API=" + api_,
                            "HEADROOM_SOCKET=" + (folder_.path() / "n1" / "node.sock").string(),
                            "HEADROOM_RIG=" + folder_.path().string()}};
}

boost::json::value GpuSite::json(Words words) const {
    return headroom_json(std::move(words), surroundings());
}

}  // namespace headroom::test
