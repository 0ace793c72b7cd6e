#include "tests/e2e/failure/failing_site.hpp"

#include <fmt/core.h>

#include <boost/json/parse.hpp>
#include <csignal>

#include "tests/support/small_nodes.hpp"

namespace headroom::test {

SiteOptions riding_site(std::string_view control, bool can_throttle) {
    constexpr std::string_view text = R"(
control = {{ {0} feed_loss = "ride-through", peak_window = "300 ms", ramp_up = "100 ms", resume_step = "50 ms", resume_backoff = "100 ms" }}
steps = {{ throttle_timeout = "30 s", raise_step = "500 W" }}
domain = [{{ name = "a", limit = "2.2 kW", meter = {{ url = "trace:{1}", stale_after = "30 s" }} }},
          {{ name = "b", limit = "2.2 kW", meter = {{ url = "trace:{1}", stale_after = "30 s" }} }},
          {{ name = "c", limit = "4 kW" }}]
nodes = [{{ names = "n1", type = "small", feeds = ["a", "b"] }},
         {{ names = "n2", type = "small", feeds = ["c"] }}]
)";
    static ScratchFolder folder;
    const auto load = folder.write("feed.csv", "time_s,power_w\n0,500\n1,500\n");
    return {.standin_gpus = can_throttle,
            .allow_throttle = can_throttle,
            .text = fmt::format(text, control, load.string()) + small_node_type()};
}

Power stored_allowance(const LiveSite& site, const std::string& node) {
    const std::string text = contents_of(site.path(node) / "fallback.json");
    const boost::json::value fallback =
        text.empty() ? boost::json::value() : boost::json::parse(text).at("fallback");
    return Power{fallback.is_null() ? -1 : fallback.at("allowance_mw").as_int64()};
}

void await_allowance(LiveSite& site, const std::string& node, Power least, Power most) {
    const bool stored = eventually([&] {
        const Power allowance = stored_allowance(site, node);
        return allowance >= least && allowance <= most;
    });
    REQUIRE_MESSAGE(stored, node, " has ", stored_allowance(site, node).milli, " mW\n",
                    site.controller().err());
}

void crash(Process& process) {
    process.signal(SIGKILL);
    process.wait();
}

TwoJobs::TwoJobs(LiveSite& site)
    : major(site, "n1", "major", {"--priority", "5"}), minor(site, "n1", "minor") {
    major.await_work();
    minor.await_work();
    await_allowance(site, "n1", watts(1100), watts(1200));
}

void TwoJobs::finish() {
    for (Family* job : {&major, &minor}) {
        job->await_work();
        job->let_finish();
        CHECK(job->run().wait().status == 0);
    }
}

}  // namespace headroom::test
