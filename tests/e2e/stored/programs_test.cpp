#include <boost/algorithm/string/replace.hpp>
#include <csignal>

#include "tests/e2e/stored/samples.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/process.hpp"

namespace headroom::test {
namespace {

Words controller_on(const ScratchFolder& state) {
    return {program_path("headroomd"),
            sample("site.toml"),
            "--state",
            state.path(),
            "--listen",
            "127.0.0.1:0",
            "--api",
            "127.0.0.1:0"};
}

Words agent_on(const ScratchFolder& state, const std::string& controller) {
    return {program_path("headroom-node"),
            "--name",
            "n1",
            "--controller",
            controller,
            "--state",
            state.path(),
            "--no-cgroups",
            "--nvml",
            "none",
            "--scheduler",
            "kubernetes",
            "--pod-cgroups",
            state.path()};
}

/// A sample, as if its format were 9.
std::string from_later_release(const std::filesystem::path& file) {
    std::string contents = contents_of(file);
    if (file.extension() == ".db") {
        constexpr std::size_t last_byte_of_user_version = 63;
        contents.at(last_byte_of_user_version) = 9;
    }
    for (const std::string before : {R"({"version":)", R"({"format":)", "open runs, format "}) {
        boost::replace_first(contents, before + "1", before + "9");
    }
    return contents;
}

void check_later_is_refused(const std::filesystem::path& file,
                            const std::function<Words(const ScratchFolder&)>& program) {
    const std::string name = file.filename();
    CAPTURE(name);
    ScratchFolder state;
    const std::string later = from_later_release(file);
    state.write(name, later);
    const Finished refused = run(program(state));
    CHECK(refused.status == 2);
    CHECK_MESSAGE(refused.err.find(name + ": it is of format 9, and this") != std::string::npos,
                  refused.err);
    CHECK(contents_of(state.path() / name) == later);
}

}  // namespace

TEST_CASE("the daemons start on the first release's folders and ignore no file") {
    const ScratchFolder controller_state;
    copy(sample("controller"), controller_state.path(), std::filesystem::copy_options::recursive);
    ScratchFolder node_state;
    for (const auto& file : std::filesystem::directory_iterator(sample("node"))) {
        // In another boot than this, so that its pids name no process.
        node_state.write(file.path().filename().string(),
                         boost::replace_all_copy(contents_of(file), "2d41c203", "00000000"));
    }
    Process controller(controller_on(controller_state));
    Process agent(agent_on(node_state, controller.await("listening for nodes on ")));
    agent.await("joined the controller");
    for (Process* daemon : {&agent, &controller}) {
        daemon->signal(SIGTERM);
        const std::string log = daemon->wait().err;
        for (const char* complaint : {"ignoring", "cannot read", "damaged", "store_failing"}) {
            CHECK_MESSAGE(log.find(complaint) == std::string::npos, log);
        }
    }
}

TEST_CASE("a controller refuses a later release's file and leaves it as it is") {
    for (const char* name : {"state.db", "windows.json", "sleep.json", "open-runs"}) {
        check_later_is_refused(sample("controller") / name, controller_on);
    }
}

TEST_CASE("a controller goes on without a later release's history and leaves it as it is") {
    ScratchFolder state;
    const std::string later = from_later_release(sample("controller/history.db"));
    state.write("history.db", later);
    Process controller(controller_on(state));
    controller.await("history.db: it is of format 9, and this headroomd reads format 1");
    controller.signal(SIGTERM);
    CHECK(controller.wait().status == 0);
    CHECK(contents_of(state.path() / "history.db") == later);
}

TEST_CASE("a node agent refuses a later release's file and leaves it as it is") {
    const ScratchFolder controller_state;
    Process controller(controller_on(controller_state));
    const std::string address = controller.await("listening for nodes on ");
    for (const auto& file : std::filesystem::directory_iterator(sample("node"))) {
        check_later_is_refused(
            file, [&](const ScratchFolder& state) { return agent_on(state, address); });
    }
}

}  // namespace headroom::test
