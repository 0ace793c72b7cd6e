#include "hal/system/clock.hpp"
#include "tests/mock_meters/snmpd.hpp"
#include "tests/unit/meters/polled_site.hpp"

namespace headroom::test {
namespace {

using namespace std::chrono_literals;

MeterId start_script(PolledSite& site, const std::string& body,
                     const std::string& keys = "args = []", const Domain& domain = watt_rack) {
    permissions(site.folder.write("read pdu", "#!/bin/sh\n" + body),
                std::filesystem::perms::owner_all);
    const MeterId id = site.add("command:read pdu", keys, domain);
    site.start();
    return id;
}

std::string script_failure(const std::string& body, const Domain& domain = watt_rack) {
    PolledSite site;
    return site.await_failure(start_script(site, body, "args = []", domain));
}

}  // namespace

TEST_CASE("a command meter gets its arguments untouched and its JSON is the reading") {
    PolledSite site;
    const MeterId id = start_script(
        site,
        R"([ "$1" = '$(x); *' ] && echo '{"power_w": 9200.5, "current_a": [13, 14, 15], "x": 1}')",
        "args = ['$(x); *']", amp_rack);
    CHECK(site.await_read(id).reading == Reading{Power{9'200'500}, {amps(13), amps(14), amps(15)}});
}

TEST_CASE("a command meter that misbehaves is unknown") {
    CHECK(script_failure(R"(echo '{"power_w": 1}'; exit 3)") == "read pdu exited with status 3");
    CHECK(script_failure("kill -TERM $$") == "read pdu was ended by signal 15");
    CHECK(script_failure("yes") == "read pdu printed more than 16 KiB");
    CHECK(script_failure("echo 9200").starts_with("read pdu did not print one JSON object"));
    CHECK(script_failure("echo {}") == "power is missing");
    CHECK(script_failure(R"(echo '{"power_w": null}')") == "power at power_w is not a number");
    CHECK(script_failure(R"(echo '{"power_w": 1, "current_a": 4}')", amp_rack) ==
          "current L2 is missing");
}

TEST_CASE("a command meter that hangs is ended with its children") {
    PolledSite site;
    const std::filesystem::path note = site.folder.path() / "child";
    const std::string script = "sleep 600 &\necho $! >" + note.string() + "\nwait";
    SUBCASE("at its timeout") {
        const MeterId id = start_script(site, script, R"(poll = "1 h", timeout = "2 s")");
        CHECK(site.await_failure(id) == "read pdu did not finish within 2 s");
    }
    SUBCASE("when the poller ends") {
        const Time start = hal::monotonic_now();
        start_script(site, script);
        REQUIRE(eventually([&] { return contents_of(note).ends_with('\n'); }));
        site.stop();
        CHECK(hal::monotonic_now() - start < 25s);  // Its timeout is 30 s.
    }
    // A process that has ended has no command line, reaped or not.
    const std::string child = std::to_string(std::stoi(contents_of(note)));
    CHECK(eventually([&] { return contents_of("/proc/" + child + "/cmdline").empty(); }));
}

TEST_CASE("a silent SNMP agent delays neither another nor the end of the poller") {
    const Snmpd agent;
    const hal::Descriptor deaf(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    const std::string keys = "profile = 'apc-rpdu2', credentials = 'v3'";
    PolledSite site;
    site.folder.write("v3", v3_user("strong", "sha256"));
    site.folder.write("v1", v1_community);
    const MeterId dead = site.add(fmt::format("snmp://127.0.0.1:{}", bind_to_loopback(deaf)), keys);
    const MeterId inlet = site.add(agent.url(), keys, amp_rack);
    const MeterId branch = site.add(agent.url(), keys + ", branch = 2",
                                    {.current_limit = amps(16), .voltage = volts(230)});
    const MeterId old = site.add(agent.url(), "profile = 'eaton-epdu', credentials = 'v1'");
    const Time start = hal::monotonic_now();
    site.start();
    CHECK(site.await_read(inlet, 5).reading.power == watts(18'000));
    CHECK(site.await_read(branch, 5).reading == Reading{.current = {Current{12'500}}});
    CHECK(site.await_read(old, 5).reading.energy == Energy{});
    site.stop();
    CHECK(hal::monotonic_now() - start < 25s);  // Its timeout is 30 s.
    CHECK(site.events(dead).empty());
    CHECK(site.failures(inlet).empty());
}

TEST_CASE("a trace is played from the poller's start and then holds its last value") {
    PolledSite site;
    site.folder.write("day.csv", "time_s,a_w,b_kw\n1000,1,5\n1002,2,7.5\n");
    const MeterId id = site.add("trace:day.csv", R"(column = "b_kw")", amp_rack);
    const Time start = hal::monotonic_now();
    site.start();
    CHECK(site.await_read(id).reading == Reading{watts(5000)});
    REQUIRE(eventually([&] { return site.reads(id).back().reading.power == watts(7500); }));
    CHECK(hal::monotonic_now() - start >= 2s);
    CHECK(site.await_read(id, site.reads(id).size() + 3).reading.power == watts(7500));
}

}  // namespace headroom::test
