#include <boost/json/parse.hpp>
#include <csignal>

#include "tests/standin_gpus/standin_host.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/small_nodes.hpp"

namespace headroom::test {
namespace {

constexpr const char* predicting_site = R"(
prediction = { shortest_run = "1 s", admit_at = "expected" }
domain = [{ name = "rack", limit = "4 kW" }]
nodes = [{ names = "n1", type = "small", feeds = ["rack"] }]
)";

/// A real controller that predicts, and a node agent on stand-in GPUs.
class PredictingSite {
public:
    PredictingSite() {
        start_controller();
        agent_.emplace(
            Words{program_path("headroom-node"), "--name", "n1", "--controller", listen_, "--state",
                  folder_.path() / "n1", "--no-cgroups", "--nvml", standin_path("libnvidia-ml.so")},
            surroundings());
        agent_->await("joined the controller");
    }

    void restart_controller() {
        controller_->signal(SIGTERM);
        REQUIRE(controller_->wait().status == 0);
        start_controller();
    }

    /// Two GPUs at 378 W, under a shell that then exits with this status.
    [[nodiscard]] std::unique_ptr<Process> start_job(const std::string& load_flags,
                                                     int status = 0) const {
        auto job = std::make_unique<Process>(
            Words{program_path("headroom"), "run", "--gpus", "2", "--name", "train", "--", "sh",
                  "-c", "\"$0\" --watts 378 " + load_flags + "; exit " + std::to_string(status),
                  standin_path("gpu-load")},
            surroundings());
        job->await("working");
        return job;
    }

    [[nodiscard]] Finished headroom(Words words) const {
        return run_headroom(std::move(words), surroundings());
    }
    /// Null until the controller knows the job.
    [[nodiscard]] boost::json::value job(int number) const {
        const Finished why = headroom({"why", "n1." + std::to_string(number), "--json"});
        return why.status == 0 ? boost::json::parse(why.out) : boost::json::value();
    }
    [[nodiscard]] double estimate_of(int number) const {
        REQUIRE(eventually([&] { return !job(number).is_null(); }));
        return job(number).at("estimate_w").to_number<double>();
    }
    void await_end(int number) const {
        REQUIRE(eventually([&] { return job(number).is_null(); }));
    }

private:
    void start_controller() {
        controller_.emplace(Words{program_path("headroomd"), site_, "--state",
                                  folder_.path() / "controller", "--listen", listen_, "--api",
                                  api_});
        listen_ = controller_->await("listening for nodes on ");
        api_ = controller_->await("serving the API on ");
    }
    [[nodiscard]] Surroundings surroundings() const {
        return {.environment = {host_.variable(), "HEADROOM_API=" + api_,
                                "HEADROOM_SOCKET=" + (folder_.path() / "n1" / "node.sock").string(),
                                "HEADROOM_RIG=" + folder_.path().string()}};
    }

    StandinHost host_{4};
    ScratchFolder folder_;
    std::filesystem::path site_ = folder_.write(
        "site.toml", predicting_site + small_node_type({.thread = 0, .frozen_gpu = 0}));
    std::string listen_ = "127.0.0.1:0";
    std::string api_ = "127.0.0.1:0";
    std::optional<Process> controller_;
    std::optional<Process> agent_;
};

}  // namespace

TEST_CASE("a second run is admitted at what the first drew even after a restart") {
    PredictingSite site;
    const auto failing = site.start_job("--seconds 2", 3);
    CHECK(failing->wait().status == 3);
    site.await_end(1);

    const auto first = site.start_job("--seconds 3");
    CHECK(site.estimate_of(2) == 2 * 622);
    CHECK(first->wait().status == 0);
    site.await_end(2);

    site.restart_controller();
    const auto second = site.start_job("");
    const double estimate = site.estimate_of(3);
    CHECK(estimate == doctest::Approx(2 * 300).epsilon(0.05));

    site.restart_controller();
    CHECK(site.estimate_of(3) >= estimate);
    CHECK(site.estimate_of(3) == doctest::Approx(2 * 300).epsilon(0.05));

    const boost::json::value rack =
        boost::json::parse(site.headroom({"forecast", "--json"}).out).at("domains").at(0);
    CHECK(rack.at("power_w").to_number<double>() == doctest::Approx(1600).epsilon(0.05));
    CHECK(rack.at("forecasts").at(1).at("ahead_s") == 3600);
    CHECK(rack.at("forecasts").at(1).at("limit_w") == 4000);
    CHECK(site.headroom({"forecast"}).out.find("30 min") != std::string::npos);
}

}  // namespace headroom::test
