#include <fmt/core.h>

#include <set>
#include <sstream>

#include "tests/e2e/state/controller_state.hpp"

namespace headroom::test {
namespace {

std::set<std::filesystem::path> recordings_of(const LiveSite& site) {
    std::error_code none_yet;
    return {std::filesystem::directory_iterator(site.path("controller/recordings"), none_yet), {}};
}

/// A log's decisions, each without its date and level.
std::string decisions_in(const std::string& log) {
    std::istringstream lines(log);
    std::string decisions;
    for (std::string date, level, rest;
         lines >> date >> level >> std::ws && std::getline(lines, rest);) {
        if (rest.starts_with("action=")) {
            decisions.append(rest).push_back('\n');
        }
    }
    return decisions;
}

}  // namespace

TEST_CASE("a replay gives the log's decisions and shows where another site would differ") {
    ScratchFolder folder;
    folder.write("answer.json", R"({"power_w": 1000})");
    const SiteOptions options{
        .rack1 = fmt::format("meter = {{ url = 'command:/bin/cat', args = ['{}'] }}",
                             (folder.path() / "answer.json").string())};
    LiveSite site(options);
    Family job(site, "n1", "job", {"--gpus", "2"});
    job.await_work();
    site.limit({"rack1", "2kW"});
    job.run().await("is frozen");
    site.limit({"rack1", "--clear"});
    job.await_work();
    job.let_finish();
    site.await_no_jobs();
    stop_controller(site);

    const std::string file = *recordings_of(site).begin();
    const Finished replayed = site.headroom({"replay", file});
    CHECK(replayed.status == 0);
    CHECK(contains(replayed.out, "action=shed subject=n1.1"));
    CHECK(replayed.out == decisions_in(site.controller().err()));
    CHECK(contains(replayed.err, "byte for byte"));
    CHECK(site.json({"replay", file}).at("cut_short") == false);

    const std::string reordered = with_nodes_swapped(site_text(options));
    CHECK(contains(site.headroom({"replay", file, "--site", folder.write("a.toml", reordered)}).out,
                   "would have decided alike"));
    const std::string tighter = folder.write("b.toml", replaced(reordered, "4.5 kW", "2.5 kW"));
    const boost::json::value difference =
        site.json({"replay", file, "--site", tighter}).at("difference");
    CHECK(difference.at("recorded").at(0).as_string().starts_with("action=admit subject=n1.1"));
    CHECK(difference.at("instead").at(0).as_string().starts_with("action=refuse subject=n1.1"));
}

TEST_CASE("the recording of a killed controller replays as far as it goes") {
    LiveSite site;
    CHECK(site.headroom({"run", "true"}).status == 0);
    REQUIRE(eventually([&] { return !recordings_of(site).empty(); }));
    const std::string file = *recordings_of(site).begin();
    REQUIRE(eventually([&] {
        return contains(site.headroom({"replay", file}).out, "action=end subject=n1.1");
    }));
    site.controller().signal(SIGKILL);
    site.controller().wait();
    const Finished replayed = site.headroom({"replay", file});
    CHECK(replayed.status == 0);
    CHECK(contains(replayed.out, "action=admit subject=n1.1"));
    CHECK(contains(replayed.err, "cut short"));
    CHECK(site.headroom({"replay", site.path("site.toml")}).status == 2);
}

TEST_CASE("a full recording gives way to the next and no job notices") {
    LiveSite site;
    Family job(site, "n1", "job");
    job.await_work();
    stop_controller(site);
    std::ofstream(site.path("load.csv")) << "time_s,power_w\n0,25\n";
    std::string meters;
    for (int meter = 0; meter < 60; ++meter) {
        meters += "{ url = 'trace:load.csv', poll = '10 ms', stale_after = '1 min' },";
    }
    std::ofstream(site.path("site.toml")) << site_text({.rack1 = "meter = [" + meters + "]"});
    Process controller(controller_words(site, {"--recording-size", "1MiB"}));
    controller.await("starting a new recording");
    REQUIRE(eventually([&] { return recordings_of(site).size() >= 3; }));
    site.await_state("n1.1", "running");
    CHECK(job.run().err().empty());
    controller.signal(SIGTERM);
    REQUIRE(controller.wait().status == 0);
    for (const std::filesystem::path& file : recordings_of(site)) {
        CHECK(file_size(file) <= 128 << 10);
        CHECK(site.json({"replay", file}).at("same") == true);
    }
}

TEST_CASE("a recording that cannot be written raises an alarm and catches up") {
    LiveSite site;
    stop_controller(site);
    const std::filesystem::path folder = site.path("controller/recordings");
    remove_all(folder);
    std::ofstream(folder) << "in the way";
    site.start_controller();
    site.controller().await("action=alarm subject=recording shadow=false kind=store_failing");
    CHECK(site.headroom({"run", "true"}).status == 0);
    remove(folder);
    site.controller().await("action=clear subject=recording");
    stop_controller(site);
    CHECK(site.headroom({"replay", *recordings_of(site).begin()}).out ==
          decisions_in(site.controller().err()));
}

}  // namespace headroom::test
