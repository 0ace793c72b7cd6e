#include <fmt/core.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <csignal>

#include "hal/processes/proc.hpp"
#include "tests/e2e/rig/emulator.hpp"

// Real time, with real programs. Every expectation leaves room for a busy machine.

namespace headroom::test {
namespace {

constexpr std::string_view brisk_control = R"(
    control = { peak_window = "1 s", ramp_up = "1 s", resume_backoff = "1 s" }
    nodes = [{ names = "n[1-2]", type = "dgx-h100", feeds = "rack" },
             { names = "capped", type = "dgx-h100", feeds = "rack", limit = "5 kW" }]
)";

std::string brisk_site(const std::string& meter) {
    return fmt::format(
        "{}\n[[domain]]\nname = 'rack'\nlimit = '40 A'\nvoltage = '230 V'\nphases = 3\nmeter = "
        "{}\n",
        brisk_control, meter);
}

TEST_CASE("one scenario passes with the real programs and in the simulator") {
    ScratchFolder folder;
    const std::string site = folder.write(
        "site.toml", brisk_site("[{ profile = 'sunspec', url = 'tcp://127.0.0.1:1502' },"
                                " { profile = 'abb-b23', url = 'rtu:///nowhere/tty' }]"));
    const std::string scenario = folder.write("scenario.toml", R"(
        length = "20 s"
        job = [{ name = "high", node = "n1", length = "14 s", priority = 1 },
               { name = "low", node = "n2", length = "14 s" },
               { name = "huge", node = "capped", length = "1 s" }]
        load = { domain = "rack", at = "4 s", until = "12 s", power = "8 kW" }
        limit = { domain = "rack", at = "13 s", until = "14 s", limit = "39 A" }
        fault = { meter = "rack.1", kind = "dropped-link", at = "14 s", until = "20 s" }
        expect = [{ job = "huge", is = "refused", by = "20 s" },
                  { job = "low", is = "frozen", by = "12 s" },
                  { domain = "rack", is = "within-limit", from = "5 s", by = "11.9 s" },
                  { meter = "rack.1", is = "unknown", by = "20 s" },
                  { meter = "*", is = "trusted", from = "20 s", by = "60 s" },
                  { job = ["high", "low"], is = "finished", by = "90 s" }])");
    const std::string log = folder.path() / "log";
    for (const Words& flags : {Words{}, Words{"--virtual"}}) {
        Words words{"rehearse", site, scenario, "--json", "--log", log};
        words.insert(words.end(), flags.begin(), flags.end());
        const Finished rehearsal = run_headroom(words);
        INFO(rehearsal.out, rehearsal.err);
        REQUIRE(rehearsal.status == 0);
        CHECK(boost::json::parse(rehearsal.out).at("expectations").as_array().size() == 7);
        CHECK(contains(contents_of(log), "shed"));
    }
}

TEST_CASE("a site in shadow mode sheds in a rehearsal only with --enforce") {
    ScratchFolder folder;
    const std::string rack = brisk_site("{ profile = 'abb-b23', url = 'tcp://127.0.0.1:1502' }");
    const std::string scenario = folder.write("scenario.toml", R"(
        job = { name = "a", node = "n[1-2]", length = "1 min" }
        load = { domain = "rack", at = "4 s", until = "12 s", power = "8 kW" }
        expect = { job = "a", is = "frozen", count = 1, by = "12 s" })");
    for (const std::string& text : {"mode = 'shadow'\n" + rack, rack + "mode = 'shadow'\n"}) {
        const std::string site = folder.write("site.toml", text);
        const Finished as_it_is = run_headroom({"rehearse", site, scenario, "--virtual"});
        CHECK(as_it_is.status == 1);
        CHECK(contains(as_it_is.out, "without --enforce"));
        CHECK(run_headroom({"rehearse", site, scenario, "--virtual", "--enforce"}).status == 0);
        CHECK(contents_of(site) == text);
    }
}

TEST_CASE("a trip fails a rehearsal with the real programs") {
    ScratchFolder folder;
    const Finished rehearsal = run_headroom(
        {"rehearse",
         folder.write("site.toml",
                      brisk_site("{ profile = 'abb-b23', url = 'tcp://127.0.0.1:1502' }")),
         folder.write("scenario.toml", R"(
            length = "1 s"
            job = { name = "a", node = "n1", length = "1 h" }
            load = { domain = "rack", at = "1 s", power = "60 kW", phase = 3 }
            expect = { job = "a", is = "lost", by = "60 s" })")});
    INFO(rehearsal.out, rehearsal.err);
    CHECK(rehearsal.status == 1);
    CHECK(contains(rehearsal.out, "met     job a: lost"));
    CHECK(contains(rehearsal.out, "FAILED  no breaker trips"));
}

TEST_CASE("a rehearsal leaves the site's real meters alone") {
    ScratchFolder folder;
    const std::filesystem::path touched = folder.path() / "touched";
    const std::filesystem::path program =
        folder.write("meter", "#!/bin/sh\ntouch " + touched.string());
    permissions(program, std::filesystem::perms::owner_all);
    Process real_meter(
        {"socat", "-d", "-d", "TCP4-LISTEN:0,bind=127.0.0.1", "CREATE:" + touched.string()});
    const std::string address = real_meter.await("listening on AF=2 ");

    const Finished rehearsal = run_headroom(
        {"rehearse",
         folder.write("site.toml",
                      brisk_site(fmt::format(
                          "[{{ profile = 'abb-b23', url = 'tcp://{}' }}, {{ url = 'command:{}' }}]",
                          address, program.string()))),
         folder.write("scenario.toml",
                      "length = '2 s'\nexpect = { meter = '*', is = 'trusted', by = '60 s' }")});
    INFO(rehearsal.out, rehearsal.err);
    CHECK(rehearsal.status == 0);
    CHECK(contains(rehearsal.out, "stand-ins with the same timing: rack.2"));
    CHECK_FALSE(exists(touched));
    CHECK(real_meter.running());
}

TEST_CASE("an interrupted rehearsal leaves no process and no file") {
    ScratchFolder folder;
    const ScratchFolder temporary;
    Process rehearsal(
        {program_path("headroom"), "rehearse", one_rack_site(), folder.write("scenario.toml", R"(
                           length = "1 h"
                           job = { name = "a", node = "dgx01", length = "1 h" }
                           limit = { domain = "rack1-a", at = "3 s", limit = "17 kW" })")},
        {.environment = {"TMPDIR=" + temporary.path().string()}});
    rehearsal.await("job a is frozen");
    rehearsal.signal(SIGINT);
    CHECK(rehearsal.wait().status == 1);
    CHECK(is_empty(temporary.path()));
    CHECK(eventually([&] {
        return std::ranges::none_of(hal::all_processes(), [&](const hal::ProcessInfo& process) {
            const std::string at = fmt::format("/proc/{}/", process.id.pid);
            return contains(hal::kernel_file(at + "cmdline") + hal::kernel_file(at + "environ"),
                            (temporary.path() / "headroom-rig").string());
        });
    }));
}

}  // namespace
}  // namespace headroom::test
