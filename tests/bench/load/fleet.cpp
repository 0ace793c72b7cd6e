#include "tests/bench/load/fleet.hpp"

#include <fmt/core.h>

#include <bit>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "agent/daemon/channel.hpp"
#include "agent/protocol/messages.hpp"
#include "agent/tls/credentials.hpp"
#include "hal/system/clock.hpp"
#include "policy/node/node_agent.hpp"
#include "policy/overloaded.hpp"

namespace headroom::test {
namespace {

using namespace std::chrono_literals;
using boost::asio::steady_timer;
using boost::asio::ip::tcp;

constexpr std::size_t gpus_on_node = 8;
constexpr Power idle_gpu_power = watts(80);
constexpr int user_count = 5000;
/// One thread stands for all hosts here, and shakes one hand at a time.
constexpr Duration between_first_calls = 2ms;

/// What the nodes share.
struct Campus {
    boost::asio::io_context& io;
    Plant& plant;
    Fleet::Counts& counts;
    tcp::endpoint controller;
    Workload workload;
    std::mt19937_64 random{1};
    std::uint64_t jobs_made = 0;

    std::int64_t draw(std::int64_t least, std::int64_t most) {
        return std::uniform_int_distribution(least, most)(random);
    }
};

void after(steady_timer& timer, Duration pause, std::function<void()> then) {
    timer.expires_after(pause);
    timer.async_wait([then = std::move(then)](boost::system::error_code cancelled) {
        if (!cancelled) {
            then();
        }
    });
}

class ImaginedNode {
public:
    ImaginedNode(Campus& campus, std::size_t index, agent::Credentials::Shared keys)
        : campus_(campus),
          index_(index),
          keys_(std::move(keys)),
          retry_(campus.io),
          look_(campus.io) {
        apply(Started{});
        for (int job = 0; job < campus.workload.waiting_on_node; ++job) {
            submit();
        }
        if (campus.workload.reads_gpus) {
            look_after(Duration{campus.draw(0, 1'000'000)});
        }
        after(retry_, between_first_calls * static_cast<int>(index), [this] { connect(); });
    }

private:
    struct RunningJob {
        steady_timer end;
        GpuSet gpus = 0;
        /// On each of its GPUs, above idle.
        Power busy_power;
        Power power;
    };

    void connect() {
        const auto stream = std::make_shared<agent::Stream>(agent::Socket(campus_.io));
        stream->socket().async_connect(campus_.controller, [this, stream](auto error) {
            if (error) {
                return reconnect();
            }
            stream->socket().set_option(tcp::no_delay(true));
            if (!keys_) {
                return greet(std::move(*stream));
            }
            stream->shake_hands(keys_->client_session(campus_.controller.address().to_string()),
                                [this, stream](const Result<std::size_t>& shaken) {
                                    shaken ? greet(std::move(*stream)) : reconnect();
                                });
        });
    }

    void reconnect() {
        after(retry_, 500ms, [this] { connect(); });
    }

    void greet(agent::Stream stream) {
        channel_ = std::make_shared<agent::Channel>(std::move(stream), agent::longest_link_line);
        channel_->start({.on_line = [this](std::string_view line) { hear(line); },
                         .on_lost =
                             [this](const std::string& /*why*/) {
                                 ++campus_.counts.links_lost;
                                 apply(LinkDown{});
                                 reconnect();
                             }});
        channel_->start_heartbeats();
        channel_->send(agent::encode(agent::Uplink{agent::Greeting{Plant::name_of_node(index_)}}));
        apply(LinkUp{});
    }

    void hear(std::string_view line) {
        std::visit(Overloaded{[](const agent::Refusal& /*refusal*/) {},
                              [](const agent::FreezePods& /*order*/) {},
                              [&](agent::RollCall /*call*/) { apply(LinkUp{}); },
                              [&](const auto& message) { apply(ToNode{message}); }},
                   agent::decode<agent::Downlink>(line).value());
    }

    void apply(const NodeEvent& event) {
        NodeEffects effects;
        const int was_joined = core_.under_controller() ? 1 : 0;
        core_.apply(hal::monotonic_now(), event, effects);
        campus_.counts.joined += (core_.under_controller() ? 1 : 0) - was_joined;
        for (const ToController& message : effects.messages) {
            std::visit([&](const auto& one) { channel_->send(agent::encode(agent::Uplink{one})); },
                       message);
        }
        for (const Perform& step : effects.steps) {
            perform(step);
        }
    }

    void submit() {
        const std::uint64_t number = ++campus_.jobs_made;
        const auto draw = [&](int least, int most) {
            return static_cast<int>(campus_.draw(least, most));
        };
        JobRequest request{.id = JobId{number},
                           .name = fmt::format("{}.{}", Plant::name_of_node(index_), number)};
        request.user = fmt::format("user{}", draw(1, user_count));
        request.title = fmt::format("train-{}", number);
        request.parts = {
            {.gpus = 1 << draw(0, 2), .threads = draw(1, 16), .memory_mib = draw(1024, 65'536)}};
        ++campus_.counts.waiting;
        apply(Submit{std::move(request)});
    }

    void perform(const Perform& step) {
        if (step.step == Step::kill) {
            return end(step.job);
        }
        if (step.step == Step::start) {
            start(step);
        } else if (step.step == Step::freeze) {
            campus_.plant.note_freeze(index_);
        }
        RunningJob& job = running_.at(step.job);
        set_power(job, step.step == Step::freeze ? watts(40) : job.busy_power);
        apply(StepDone{step.job});
    }

    void start(const Perform& step) {
        const Workload& workload = campus_.workload;
        RunningJob job{steady_timer(campus_.io), step.gpus, watts(campus_.draw(450, 600))};
        after(running_.emplace(step.job, std::move(job)).first->second.end,
              Duration{campus_.draw(workload.shortest_run.count(), workload.longest_run.count())},
              [this, id = step.job] { end(id); });
        ++campus_.counts.started;
        --campus_.counts.waiting;
        submit();
    }

    void end(JobId job) {
        set_power(running_.at(job), {});
        running_.erase(job);
        ++campus_.counts.ended;
        campus_.plant.note_end(index_);
        apply(JobGone{job});
    }

    void set_power(RunningJob& job, Power power) {
        const Power change = power - std::exchange(job.power, power);
        campus_.plant.add_load(index_, change * std::popcount(job.gpus));
    }

    void look_after(Duration pause) {
        after(look_, pause, [this] {
            GpusRead read;
            for (std::size_t gpu = 0; gpu < gpus_on_node; ++gpu) {
                read.gpus.push_back(sample_of(gpu));
            }
            apply(read);
            // Hosts keep their own time, so a stall of this thread must not bring them into step.
            const auto late = std::chrono::steady_clock::now() - look_.expiry();
            look_after(std::chrono::ceil<Duration>(1s - (late % 1s)));
        });
    }

    GpuSample sample_of(std::size_t gpu) {
        GpuSample sample{
            .known = true, .mean = idle_gpu_power, .limits = {watts(700), watts(200), watts(700)}};
        for (const auto& [id, job] : running_) {
            if (has_gpu(job.gpus, gpu)) {
                sample.jobs.push_back(id);
                sample.mean += job.power + watts(campus_.draw(-5, 5));
            }
        }
        sample.instant = sample.mean;
        return sample;
    }

    Campus& campus_;
    std::size_t index_;
    agent::Credentials::Shared keys_;
    steady_timer retry_;
    steady_timer look_;
    std::shared_ptr<agent::Channel> channel_;
    NodeAgent core_;
    std::map<JobId, RunningJob> running_;
};

}  // namespace

class Fleet::Nodes {
public:
    Nodes(Plant& plant, Counts& counts, const agent::Address& controller,
          const std::filesystem::path& certs, const Workload& workload)
        : campus_{io_, plant, counts,
                  tcp::endpoint(boost::asio::ip::make_address(controller.host), controller.port),
                  workload} {
        std::vector<agent::Credentials::Shared> keys(plant.nodes());
        for (std::size_t node = 0; node < keys.size() && !certs.empty(); ++node) {
            keys[node] =
                agent::Credentials::load(certs / "nodes" / (Plant::name_of_node(node) + ".pem"));
        }
        for (const agent::Credentials::Shared& own : keys) {
            all_.emplace_back(campus_, all_.size(), own);
        }
        thread_ = std::thread([this] { io_.run(); });
    }
    Nodes(const Nodes&) = delete;
    Nodes& operator=(const Nodes&) = delete;
    ~Nodes() {
        io_.stop();
        thread_.join();
    }

private:
    boost::asio::io_context io_;
    Campus campus_;
    std::deque<ImaginedNode> all_;
    std::thread thread_;
};

Fleet::Fleet(Plant& plant, const agent::Address& controller, const std::filesystem::path& certs,
             const Workload& workload)
    : nodes_(std::make_unique<Nodes>(plant, counts_, controller, certs, workload)) {}

Fleet::~Fleet() = default;

}  // namespace headroom::test
