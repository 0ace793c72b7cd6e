// No test here knows a real engine's socket, or runs a real client.

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "hal/processes/enclosure.hpp"
#include "tests/live_site/live_site.hpp"

namespace headroom::test {
namespace {

/// A process outside every job, in a cgroup named as Docker would name it where that can be done.
class MockContainer {
public:
    explicit MockContainer(const Words& words = {"sleep", "300"},
                           const Surroundings& surroundings = {})
        : process_(words, surroundings),
          id_(fmt::format("{:064x}", process_.pid())),
          cgroup_(
              hal::move_to_new_cgroup(process_.pid(), "docker-" + id_ + ".scope").value_or("")) {}
    MockContainer(const MockContainer&) = delete;
    MockContainer& operator=(const MockContainer&) = delete;
    ~MockContainer() {
        if (!cgroup_.empty()) {
            std::ignore = eventually([&] { return hal::cgroup_enclosure(cgroup_)->kill(); });
        }
    }

    [[nodiscard]] const std::string& id() const { return id_; }
    [[nodiscard]] pid_t pid() const { return process_.pid(); }
    [[nodiscard]] bool running() const { return process_.running(); }
    [[nodiscard]] bool frozen() const {
        return hal::is_stopped(pid()) ||
               (!cgroup_.empty() && hal::cgroup_enclosure(cgroup_)->frozen());
    }

private:
    Process process_;
    std::string id_;
    std::filesystem::path cgroup_;
};

/// An engine on a socket of its own, and a `docker` that prints its arguments and waits.
class MockEngine {
public:
    MockEngine() {
        create_directory(folder_.path() / "running");
        permissions(folder_.write("docker", "#!/bin/sh\necho \"docker $*\"\nexec sleep 300\n"),
                    std::filesystem::perms::owner_all);
        server_.await("ready");
    }

    [[nodiscard]] SiteOptions named_in(SiteOptions options) const {
        options.node_flags.insert(options.node_flags.end(),
                                  {"--container-engine", folder_.path() / "engine.sock"});
        return options;
    }
    [[nodiscard]] std::string client() const { return folder_.path() / "docker"; }
    [[nodiscard]] Words labelled_run() const {
        return {"--gpus", "2", client(), "run", "--gpus", "all", "--label", "headroom.job"};
    }
    void list(const std::string& id, const std::string& label, pid_t pid) {
        rename(folder_.write("new", fmt::format("{} {}", label, pid)),
               folder_.path() / "running" / id);
    }
    void list(const MockContainer& container, const std::string& label) {
        list(container.id(), label, container.pid());
    }
    void hang() const { server_.signal(SIGSTOP); }

private:
    ScratchFolder folder_;
    Process server_{{"python3", source_path("tests/e2e/live/mock_engine.py"),
                     folder_.path() / "engine.sock", folder_.path() / "running"}};
};

}  // namespace

TEST_CASE("a labelled container is frozen and thawed and ended with its job across a restart") {
    const std::optional<SiteOptions> options = each_enclosure();
    if (!options) {
        return;
    }
    MockEngine engine;
    LiveSite site(engine.named_in(*options));
    Process job = site.submit("n1", engine.labelled_run());
    const std::string label = job.await(R"(docker run --gpus "device=0,1" --label headroom.job=)");
    const MockContainer container;
    engine.list(container, label);
    site.agent("n1").await("n1.1 adopts container");

    site.limit({"rack1", "1.5kW"});
    site.await_state("n1.1", "frozen");
    CHECK(container.frozen());

    // From here on the agent has only its own record to go by.
    engine.hang();
    site.start_agent("n1");
    site.limit({"rack1", "4.5kW"});
    site.await_state("n1.1", "running");
    CHECK_FALSE(container.frozen());

    job.signal(SIGKILL);
    site.await_no_jobs();
    CHECK_FALSE(container.running());
}

TEST_CASE("a container's GPUs are a stranger's until it is adopted") {
    MockEngine engine;
    LiveSite site(engine.named_in({.node_flags = {"--no-cgroups"}, .standin_gpus = true}));
    Process job = site.submit("n1", engine.labelled_run());
    const std::string label = job.await("headroom.job=");
    const MockContainer container(
        {standin_path("gpu-load"), "--watts", "500", "--seconds", "300"},
        {.environment = {"CUDA_VISIBLE_DEVICES=0,1",
                         "HEADROOM_STANDIN=" + site.path("cards").string()}});
    const auto second_card = [&] { return site.json({"status"}).at_pointer("/nodes/0/cards/1"); };
    CHECK(eventually([&] { return second_card().at("stranger") == true; }));
    CHECK(contains(site.headroom({"status"}).out, "700 W  stranger\n"));

    engine.list(container, label);
    CHECK(eventually([&] {
        const boost::json::value card = second_card();
        return card.at("stranger") == false && card.at("job") == "n1.1" && card.at("peak_w") == 500;
    }));
}

TEST_CASE("a job adopts nothing that it did not start") {
    const std::optional<SiteOptions> options = each_enclosure();
    if (!options) {
        return;
    }
    MockEngine engine;
    const MockContainer older;
    LiveSite site(engine.named_in(*options));
    Process job = site.submit("n1", engine.labelled_run());
    const std::string label = job.await("headroom.job=");
    const MockContainer guessed;
    const MockContainer misnamed;
    engine.list(guessed, "n1.1");
    engine.list(older, label);
    CHECK(contains(site.agent("n1").await("n1.1 does not adopt"), "older than the job"));
    if (options->node_flags.empty()) {
        engine.list(std::string(64, 'f'), label, misnamed.pid());
        site.agent("n1").await("is not in a cgroup named after it");
    }

    site.limit({"rack1", "1.5kW"});
    site.await_state("n1.1", "frozen");
    job.signal(SIGKILL);
    site.await_no_jobs();
    for (const MockContainer* other : {&older, &guessed, &misnamed}) {
        CHECK(other->running());
        CHECK_FALSE(other->frozen());
    }
}

TEST_CASE("a container that starts as its script ends does not outlive the job") {
    MockEngine engine;
    LiveSite site(engine.named_in({.node_flags = {"--no-cgroups"}}));
    Process job = site.submit("n1", {"sh", "-c", "echo $HEADROOM_LABEL; exec sleep 300"});
    const std::string label = job.await("headroom.job=");
    const MockContainer container;
    engine.list(container, label);
    job.signal(SIGTERM);
    site.await_no_jobs();
    CHECK_FALSE(container.running());
}

TEST_CASE("a container that nobody would adopt is refused before it starts") {
    const MockEngine engine;
    const LiveSite site;
    const Finished bare = site.submit("n1", {engine.client(), "run", "image"}).wait();
    CHECK(bare.status == 2);
    CHECK(contains(bare.err, "docker run --label headroom.job --gpus all IMAGE"));
    const Finished unwatched = site.submit("n1", engine.labelled_run()).wait();
    CHECK(unwatched.status == 2);
    CHECK(contains(unwatched.err, "--container-engine"));
    CHECK((bare.out + unwatched.out).empty());
    site.await_no_jobs();
}

}  // namespace headroom::test
