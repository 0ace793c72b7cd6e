#include "tests/live_site/live_site.hpp"
#include "tests/support/doctest.hpp"

namespace headroom::test {
namespace {

constexpr const char* two_generations = R"(
queue = { placement = "earliest-finish" }
domain = [{ name = "room", limit = "30 kW" }]
nodes = [{ names = "n1", type = "dgx-a100", feeds = ["room"] },
         { names = "n2", type = "dgx-h100", feeds = ["room"] }]
)";

}  // namespace

TEST_CASE("a host runs only jobs that take its GPU model") {
    const LiveSite site({.text = two_generations});
    CHECK(site.submit("n1", {"--gpu-model", "h100,a100", "--", "true"}).wait().status == 0);
    const Finished refused = site.submit("n1", {"--gpu-model", "H100", "--", "echo", "ran"}).wait();
    CHECK(refused.status != 0);
    CHECK(refused.out.empty());
    CHECK_MESSAGE(contains(refused.err, "it needs the GPU model H100, and n1 has A100"),
                  refused.err);
    CHECK(site.submit("n1", {"--gpu-model", "a/b", "--", "true"}).wait().status == 2);
    CHECK(site.json({"status"}).at("nodes").at(1).at("gpu_model") == "H100");
}

TEST_CASE("where names the host on which a job would end first") {
    LiveSite site({.text = two_generations});
    const auto host_for = [&](const char* length) {
        return site.headroom({"where", "--gpus", "8", "--expected-run", length}).out;
    };
    REQUIRE(eventually([&] { return host_for("10min") == "n2\n"; }));
    const Process job =
        site.submit("n2", {"--gpus", "8", "--expected-run", "1h", "--", "sleep", "600"});
    site.await_state("n2.1", "running");
    CHECK(host_for("10min") == "n1\n");
    CHECK(host_for("10h") == "n2\n");

    site.start_controller();
    site.await_state("n2.1", "running");
    CHECK(eventually([&] { return host_for("10min") == "n1\n"; }));
    CHECK(host_for("10h") == "n2\n");

    const Finished busy = site.headroom({"where", "--gpu-model", "H100"});
    CHECK(busy.status == 1);
    CHECK(busy.out.empty());
    CHECK(busy.err == "headroom: it would be waiting for 1 GPU (GPU model H100)\n");
    CHECK(contains(site.headroom({"where", "--gpu-model", "T4"}).err, "the site has A100, H100"));
}

}  // namespace headroom::test
