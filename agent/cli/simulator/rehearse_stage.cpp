#include "agent/cli/simulator/rehearse_stage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "agent/cli/api_client.hpp"
#include "agent/cli/simulator/emulate_shared.hpp"
#include "agent/program/flags.hpp"
#include "agent/run/job_plan.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

using rig::JobState;

constexpr Duration start_patience = std::chrono::seconds{60};
/// A scenario may well start with a meter that is not to be trusted.
constexpr Duration meter_patience = std::chrono::seconds{5};
constexpr Duration submit_patience = std::chrono::seconds{5};
constexpr Duration await_pause = std::chrono::milliseconds{10};

bool all_have(const boost::json::value& list, std::string_view flag) {
    return std::ranges::all_of(
        list.as_array(), [&](const boost::json::value& item) { return item.at(flag).as_bool(); });
}

std::string text_in(const boost::json::value& object, std::string_view key) {
    return std::string(object.at(key).as_string());
}

}  // namespace

LiveStage::LiveStage(rig::Rig& rig, const rig::RedirectedSite& site, const rig::Scenario& scenario,
                     const std::filesystem::path& log)
    : site_(&rig.site()),
      scenario_(&scenario),
      server_(rig, rig::Placement::anywhere_free),
      jobs_(scenario.jobs.size()) {
    start_controller(site, log.empty() ? folder_.path() / "headroomd.log" : log);
    start_nodes(controller_->logged_after("listening for nodes on ").value());
    const auto status = [&] { return call_api(api_, "GET", {"status"}); };
    if (!await(start_patience, [&] { return all_have(status().at("nodes"), "connected"); })) {
        throw std::runtime_error("the node agents did not all reach headroomd");
    }
    await(meter_patience, [&] { return all_have(status().at("meters"), "trusted"); });
    start_ = hal::monotonic_now();
}

void LiveStage::start_controller(const rig::RedirectedSite& site,
                                 const std::filesystem::path& log) {
    const std::filesystem::path copy = folder_.path() / "site.toml";
    write_text_file(copy, site.text(server_.urls()));
    controller_ = std::make_unique<RehearsalChild>(
        std::vector<std::string>{"headroomd", copy, "--state", folder_.path() / "controller",
                                 "--listen", "127.0.0.1:0", "--api", "127.0.0.1:0"},
        log);
    std::optional<std::string> api;
    const auto serving = [&] {
        api = controller_->logged_after("serving the API on ");
        return api.has_value();
    };
    if (!await(start_patience, serving)) {
        throw std::runtime_error("headroomd did not start");
    }
    api_.address = parse_address(*api).value();
}

// Without cgroups or GPUs, so that a rehearsal leaves no mark on the host.
void LiveStage::start_nodes(const std::string& controller) {
    for (const NodeId node : site_->nodes.ids()) {
        nodes_.add(std::make_unique<RehearsalChild>(
            std::vector<std::string>{"headroom-node", "--name", site_->nodes[node].name, "--state",
                                     state_of(node), "--controller", controller, "--no-cgroups",
                                     "--nvml", "none"},
            state_of(node).concat(".log")));
    }
}

bool LiveStage::await(Duration patience, const std::function<bool()>& condition) {
    for (const Time end = hal::monotonic_now() + patience; hal::monotonic_now() < end;
         std::this_thread::sleep_for(await_pause)) {
        expect_no_mishap();
        if (condition()) {
            return true;
        }
    }
    return false;
}

void LiveStage::expect_no_mishap() {
    if (interrupted()) {
        throw std::runtime_error("the rehearsal was interrupted");
    }
    if (controller_->status()) {
        controller_->report_failure();
    }
    for (const Child& node : nodes_) {
        if (node && node->status()) {
            node->report_failure();
        }
    }
}

rig::Observation LiveStage::run_until(Time time) {
    std::this_thread::sleep_for(time - clock());
    expect_no_mishap();
    rig::Observation seen{.now = clock(), .controller = controller_view()};
    processes_ = rig::find_job_processes(folder_.path());
    for (std::size_t job = 0; job < jobs_.size(); ++job) {
        follow_job(job, seen.now - observed_);
        seen.jobs.push_back(jobs_[job].state);
    }
    observed_ = seen.now;
    return seen;
}

void LiveStage::follow_job(std::size_t index, Duration elapsed) {
    Job& job = jobs_[index];
    const rig::ScriptedJob& scripted = scenario_->jobs[index];
    if (!job.run) {
        return;
    }
    if (const std::optional<int> status = job.run->status()) {
        if (*status == exit_killed) {
            job.state = JobState::killed;
        } else if (*status == exit_done || *status == exit_bad_input) {
            job.state = *status == exit_done ? JobState::finished : JobState::refused;
        } else {
            job.run->report_failure();
        }
        job.run.reset();
        return;
    }
    job.ran += job.state == JobState::running ? elapsed : Duration{};
    for (auto& [name, process] : processes_[site_->nodes[scripted.node].name]) {
        if (process.parents.contains(job.run->pid())) {
            job.state = process.running ? JobState::running : JobState::frozen;
            process.level = scripted.shape ? scripted.shape->at(job.ran) : process.level;
        }
    }
    if (job.state == JobState::running && job.ran >= scripted.length) {
        job.run->end_input();
    }
}

rig::ControllerView LiveStage::controller_view() const {
    const boost::json::object status = call_api(api_, "GET", {"status"});
    rig::ControllerView view;
    for (const boost::json::value& meter : status.at("meters").as_array()) {
        view.meters.add({meter.at("trusted").as_bool(), text_in(meter, "problem")});
    }
    for (const boost::json::value& alarm : status.at("alarms").as_array()) {
        view.alarms.push_back(
            {text_in(alarm, "kind"), text_in(alarm, "subject"), text_in(alarm, "text")});
    }
    return view;
}

Table<NodeId, Power> LiveStage::node_power() const { return rig::power_of(*site_, processes_); }

void LiveStage::submit(std::size_t job) {
    const rig::ScriptedJob& scripted = scenario_->jobs[job];
    const std::string& title = scripted.name;
    jobs_[job].state = JobState::held;
    jobs_[job].run = std::make_unique<RehearsalChild>(
        std::vector<std::string>{"headroom", "run", "--name", title,
                                 fmt::format("--gpus={}", scripted.gpus),
                                 fmt::format("--threads={}", scripted.threads),
                                 fmt::format("--priority={}", scripted.priority), "--socket",
                                 state_of(scripted.node) / "node.sock", "--", "cat"},
        folder_.path() / fmt::format("job{}.log", job),
        std::vector{fmt::format("{}={}", rig::rig_variable, folder_.path().string())});
    // Jobs of one moment should reach the queue in the order written, as on virtual time.
    await(submit_patience, [&] {
        const boost::json::object queue = call_api(api_, "GET", {"jobs"});
        return jobs_[job].run->status() ||
               std::ranges::any_of(queue.at("jobs").as_array(), [&](const boost::json::value& one) {
                   return text_in(one, "title") == title;
               });
    });
}

void LiveStage::set_limit(const SetLimit& change) {
    boost::json::object request;
    if (change.power) {
        request["power_w"] = change.power->real();
    } else {
        request["current_a"] = change.current.value().real();
    }
    if (change.until != never) {
        request["for_s"] = in_seconds(std::max(change.until - clock(), rig::rehearsal_tick));
    }
    call_api(api_, "PUT", {"domains", site_->domains[change.domain].name, "limit"}, request);
}

void LiveStage::cut_power(NodeId node) {
    nodes_[node].reset();
    for (std::size_t job = 0; job < jobs_.size(); ++job) {
        if (scenario_->jobs[job].node == node) {
            jobs_[job].run.reset();
        }
    }
}

// By number, since the path of a socket must be short.
std::filesystem::path LiveStage::state_of(NodeId node) const {
    return folder_.path() / fmt::format("node{}", index_of(node));
}

Time LiveStage::clock() const { return Time{hal::monotonic_now() - start_}; }

}  // namespace headroom::agent
