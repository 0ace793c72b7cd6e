#include <fmt/core.h>

#include <list>
#include <random>

#include "tests/e2e/failure/failing_site.hpp"
#include "tests/e2e/failure/relay.hpp"

namespace headroom::test {
namespace {

/// Short jobs, each of which writes a line whenever it is started.
class Errands {
public:
    explicit Errands(const LiveSite& site) : site_(site) {}

    Process& add(const std::string& node) {
        const std::string script = fmt::format("echo '<{}>' >>started; sleep 0.1", runs_.size());
        return runs_.emplace_back(Words{program_path("headroom"), "run", "sh", "-c", script},
                                  site_.on(node));
    }

    void check_each_ran_once() {
        for (Process& run : runs_) {
            const Finished finished = run.wait();
            CHECK_MESSAGE(finished.status == 0, finished.err);
        }
        const std::string started = contents_of(site_.path("started"));
        for (std::size_t errand = 0; errand < runs_.size(); ++errand) {
            CHECK(occurrences(started, fmt::format("<{}>", errand)) == 1);
        }
    }

private:
    const LiveSite& site_;
    std::list<Process> runs_;
};

bool is_connected(const LiveSite& site) {
    return site.json({"status"}).at("nodes").at(0).at("connected") == true;
}

/// Crashes something in each round, while jobs start on both nodes and one on `n1` is being frozen
/// or thawed. One round in five lets that step end first, so that both states are surely met.
void survive(LiveSite& site, int rounds, const std::function<void()>& crash_and_restart) {
    Family job(site, "n1", "job", {"--priority", "5", "--no-kill"});
    job.await_work();
    Errands errands(site);
    std::mt19937 random(6);
    for (int round = 0; round < rounds; ++round) {
        INFO("round ", round);
        const bool freezing = round % 2 == 0;
        const bool settles = round % 5 == 0;
        if (settles || random() % 4 != 0) {
            REQUIRE(eventually([&] { return is_connected(site); }));
        }
        errands.add(round % 4 < 2 ? "n1" : "n2");
        Process order({program_path("headroom"), "limit", "rack1", freezing ? "1.5kW" : "--clear"},
                      site.on("n1"));
        if (settles) {
            order.wait();
            site.await_state("n1.1", freezing ? "frozen" : "running");
        } else {
            // Not a wait for anything: it chooses the moment.
            std::this_thread::sleep_for(std::chrono::microseconds{100 << (random() % 12)});
        }
        crash_and_restart();
        order.wait();
        if (settles && freezing) {
            CHECK(job.stands_still());
        }
    }
    site.limit({"rack1", "--clear"});
    job.await_work();
    job.let_finish();
    CHECK(job.run().wait().status == 0);
    CHECK(job.is_gone());
    CHECK(std::cmp_greater_equal(occurrences(job.run().err(), "is frozen"), rounds / 10));
    errands.check_each_ran_once();
    site.await_no_jobs();
}

}  // namespace

TEST_CASE("no job is lost or started twice or left frozen by 50 crashes of the controller") {
    LiveSite site;
    survive(site, 50, [&] { site.start_controller(); });
}

TEST_CASE("no job is lost or started twice or left frozen by 20 crashes of its agent") {
    const std::optional<SiteOptions> options = each_enclosure();
    if (!options) {
        return;
    }
    LiveSite site(*options);
    survive(site, 20, [&] { site.start_agent("n1"); });
}

TEST_CASE("a partitioned node falls back and all work resumes when it is mended") {
    LiveSite site(riding_site(R"(lease = "2 s",)"));
    Relay relay(site.listen());
    site.start_agent("n1", relay.address());
    site.agent("n1").await("obeying the controller");
    TwoJobs jobs(site);
    Errands errands(site);

    relay.cut();
    const Process& unheard = errands.add("n1");
    jobs.minor.run().await("is frozen");
    CHECK(jobs.minor.stands_still());
    jobs.major.await_work();
    site.controller().await("node n1 is lost");
    CHECK(errands.add("n2").wait().status == 0);
    CHECK(unheard.running());
    CHECK(site.state_of("n1.1") == "running");

    relay.mend();
    errands.check_each_ran_once();
    jobs.finish();
    CHECK_FALSE(contains(jobs.major.run().err(), "frozen"));
    site.await_no_jobs();
}

}  // namespace headroom::test
