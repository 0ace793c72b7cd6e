#include "tests/live_site/live_site.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <fstream>

#include "hal/processes/proc.hpp"
#include "tests/support/figures.hpp"
#include "tests/support/small_nodes.hpp"

namespace headroom::test {
namespace {

constexpr auto family_members = std::to_array<std::string_view>({".command", ".child", ".orphan"});

// The loops also end with the scratch folder, in case a failing test leaves them behind.
constexpr const char* family_script = R"(
    work='echo $$ >"$0"; until [ -e "$1" ]; do echo step >>"$0" || exit; sleep 0.02; done'
    sh -c "$work" "$0.child" "$0.never" &
    setsid --fork sh -c "$work" "$0.orphan" "$0.never"
    exec sh -c "$work" "$0.command" "$0.finish")";

bool has_job_records(const std::filesystem::path& state) {
    return std::any_of(std::filesystem::directory_iterator(state), {}, [](const auto& entry) {
        return entry.path().filename().string().starts_with("job-");
    });
}

}  // namespace

std::string site_text(const SiteOptions& options) {
    return fmt::format(R"(mode = "{}"
queue = {{ min_run = "{}" }}
steps = {{ {} }}
control = {{ {} peak_window = "300 ms", ramp_up = "100 ms", resume_step = "50 ms", resume_backoff = "100 ms" }}
nodes = [{{ names = "n1", type = "small", feeds = ["rack1"] }},
         {{ names = "n2", type = "small", feeds = ["rack2"] }}]
{}
[[domain]]
name = "room"
limit = "{}"

[[domain]]
name = "rack1"
parent = "room"
limit = "4.5 kW"
{}

[[domain]]
name = "rack2"
parent = "room"
limit = "20 A"
voltage = "225 V"
phases = 1
)",
                       options.mode, options.min_run, options.steps, options.control,
                       small_node_type({.gpu = 1000, .thread = 10, .frozen_gpu = 50}),
                       options.room_limit, options.rack1);
}

LiveSite::LiveSite(SiteOptions options) : options_(std::move(options)) {
    folder_.write("site.toml", options_.text.empty() ? site_text(options_) : options_.text);
    if (options_.standin_gpus) {
        folder_.write("cards/gpus", "4");
    }
    if (options_.standin_gpus_on_n2) {
        folder_.write("cards2/gpus", "4");
    }
    start_controller();
    for (const std::string node : {"n1", "n2"}) {
        start_agent(node);
        agent(node).await("joined the controller");
    }
}

LiveSite::~LiveSite() {
    for (const auto& [node, agent] : agents_) {
        std::ignore = eventually([&, &state = node, &process = *agent] {
            return !process.running() || !has_job_records(path(state));
        });
    }
}

void LiveSite::start_controller() {
    controller_.emplace(Words{program_path("headroomd"), path("site.toml"), "--state",
                              path("controller"), "--listen", listen_, "--api", api_});
    listen_ = controller_->await("listening for nodes on ");
    api_ = controller_->await("serving the API on ");
}

void LiveSite::start_agent(const std::string& node, const std::string& through) {
    Words words = agent_words(node, node);
    std::ranges::replace(words, listen_, through.empty() ? listen_ : through);
    agents_[node].emplace(words, on(node)).await("takes jobs on");
}

std::filesystem::path LiveSite::path(std::string_view name) const { return folder_.path() / name; }

Words LiveSite::agent_words(const std::string& node, std::string_view state) const {
    const Words gpus =
        (node == "n1" ? options_.standin_gpus : options_.standin_gpus_on_n2)
            ? Words{"--nvml", standin_path("libnvidia-ml.so"), "--cuda", standin_path("libcuda.so")}
            : Words{"--nvml", "none"};
    const bool throttles = options_.allow_throttle && gpus[1] != "none";
    return followed_by({program_path("headroom-node"), "--name", node, "--controller", listen_,
                        "--state", path(state)},
                       followed_by(followed_by(gpus, options_.node_flags),
                                   throttles ? Words{"--allow-throttle"} : Words{}));
}

Surroundings LiveSite::on(const std::string& node) const {
    return {.environment = {"HEADROOM_API=" + api_,
                            "HEADROOM_SOCKET=" + (path(node) / "node.sock").string(),
                            "HEADROOM_STANDIN=" + path(node == "n1" ? "cards" : "cards2").string(),
                            "HEADROOM_RIG=" + folder_.path().string()},
            .folder = folder_.path()};
}

Process LiveSite::submit(const std::string& node, Words words) const {
    words.insert(words.begin(), {program_path("headroom"), "run"});
    return Process(words, on(node));
}

Finished LiveSite::headroom(Words words) const { return run_headroom(std::move(words), on("n1")); }

boost::json::value LiveSite::json(Words words) const {
    return headroom_json(std::move(words), on("n1"));
}

void LiveSite::limit(Words words) const {
    words.insert(words.begin(), "limit");
    std::ignore = json(std::move(words));
}

std::string LiveSite::state_of(const std::string& job) const {
    const Finished why = headroom({"why", job, "--json"});
    return why.status == 0 ? boost::json::parse(why.out).at("state").as_string().c_str() : "";
}

void LiveSite::await_state(const std::string& job, std::string_view state) const {
    INFO(job, " should be ", state, "\n", controller_->err());
    REQUIRE(eventually([&] { return state_of(job) == state; }));
}

void LiveSite::await_no_jobs() const {
    INFO(controller_->err());
    REQUIRE(eventually([&] { return json({"jobs"}).at("jobs").as_array().empty(); }));
}

bool LiveSite::has_alarm(std::string_view kind) const {
    const boost::json::value alarms = json({"status"}).at("alarms");
    return std::ranges::any_of(alarms.as_array(), [&](const boost::json::value& alarm) {
        return alarm.at("kind").as_string() == kind;
    });
}

std::optional<SiteOptions> each_enclosure() {
    std::optional<SiteOptions> options;
    SUBCASE("in a process group") { options = SiteOptions{.node_flags = {"--no-cgroups"}}; }
    SUBCASE("in a cgroup") {
        const Result<std::filesystem::path> own = hal::cgroup_folder_of(getpid());
        if (own && access(own->c_str(), W_OK) == 0) {
            options.emplace();
        } else {
            skip("the cgroup half of this test, since this user cannot make cgroups");
        }
    }
    return options;
}

Family::Family(const LiveSite& site, const std::string& node, const std::string& name, Words flags)
    : stem_(site.path(name)),
      run_(site.submit(node,
                       followed_by(std::move(flags), {"--", "sh", "-c", family_script, stem_}))) {}

std::vector<std::uintmax_t> Family::sizes() const {
    std::vector<std::uintmax_t> sizes;
    sizes.reserve(family_members.size());
    for (const std::string_view member : family_members) {
        sizes.push_back(contents_of(stem_.string().append(member)).size());
    }
    return sizes;
}

void Family::await_work() const {
    const std::vector<std::uintmax_t> before = sizes();
    INFO(run_.err());
    const auto all_grew = [&] { return std::ranges::equal(sizes(), before, std::greater{}); };
    REQUIRE(eventually([&] { return all_grew() || !run_.running(); }));
    REQUIRE(run_.running());
}

bool Family::stands_still() const {
    const std::vector<std::uintmax_t> before = sizes();
    test::run({"sh", "-c", "for step in $(seq 15); do sleep 0.02; done"});
    return sizes() == before;
}

bool Family::is_gone() const {
    return std::ranges::none_of(family_members, [&](std::string_view member) {
        return hal::process_info(std::stoi(contents_of(stem_.string().append(member)))).has_value();
    });
}

void Family::let_finish() const { std::ofstream(stem_.string() + ".finish") << ""; }

std::string converse(const std::string& address, const std::string& bytes) {
    return run({"socat", "-t", "30", "-", address}, {.input = bytes}).out;
}

}  // namespace headroom::test
