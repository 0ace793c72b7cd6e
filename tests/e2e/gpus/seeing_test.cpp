#include <csignal>

#include "hal/system/clock.hpp"
#include "tests/e2e/gpus/gpu_site.hpp"

namespace headroom::test {

TEST_CASE("a stranger's GPU is busy and charged and throttled before any job") {
    const GpuSite site;
    auto stranger = site.host.load("0");
    site.await("the alarm", [&] { return site.has_alarm("gpu_stranger"); });
    CHECK(site.budget_watts() >= 1622);

    const auto job = site.start_job({"--gpus", "3"});
    CHECK(site.host.loads_on(0).size() == 1);

    site.limit("3.2kW");
    site.await("relief", [&] { return site.draw() <= watts(3200) && site.budget_watts() <= 3200; });
    CHECK(site.host.limit(0) < watts(700));
    CHECK_FALSE(site.host.touched(1));

    stranger.reset();
    site.limit("--clear");
    site.await("all to be as it was",
               [&] { return !site.has_alarm("gpu_stranger") && site.host.limit(0) == watts(700); });
}

TEST_CASE("a process that the driver lists after its end is a stranger only if it lingers") {
    const GpuSite site;
    Process ended({"true"});
    ended.wait();
    const Time listed = hal::monotonic_now();
    site.host.write("ghost-1", std::to_string(ended.pid()));

    site.await("the alarm", [&] { return site.has_alarm("gpu_stranger"); });
    CHECK(hal::monotonic_now() - listed >= std::chrono::seconds{10});
}

TEST_CASE("a job that draws more than it declared is charged for what it draws") {
    const GpuSite site;
    const auto job = site.start_job({"--gpus", "2", "--power", "200W"}, {"--watts", "600"});
    const auto charged = [&] { return site.job(1).at("charged_w").to_number<double>(); };
    site.await("the charge", [&] { return charged() >= 2 * (600 - 78); });
    CHECK(charged() < 2 * 622);
    CHECK(site.job(1).at("estimate_w") == 200);
}

TEST_CASE("a GPU that vanishes or hangs is unknown and gets no job") {
    GpuSite site;
    site.host.write("fault-0", "lost");
    site.host.write("fault-1", "hang");
    site.await("both to be unknown", [&] {
        return site.card(0).at("known") == false && site.card(1).at("known") == false;
    });
    CHECK(site.has_alarm("gpu_unknown"));
    CHECK(site.budget_watts() >= 1000 + (2 * 622));

    const auto job = site.start_job({"--gpus", "2"});
    CHECK(site.host.loads_on(2).size() == 1);
    CHECK(site.host.loads_on(3).size() == 1);

    site.host.remove("fault-0");
    site.await("the first to be back", [&] { return site.card(0).at("known") == true; });
    site.agent->signal(SIGTERM);
    CHECK(site.agent->wait().status == 0);
}

}  // namespace headroom::test
