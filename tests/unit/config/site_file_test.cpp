#include "config/site_file.hpp"

#include <random>

#include "config/names.hpp"
#include "config/node_types.hpp"
#include "config/shipped.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/files.hpp"
#include "tests/unit/config/site_text.hpp"

namespace headroom::config {
namespace {

using namespace std::chrono_literals;

const std::string room = "[[domain]]\nname = 'room'\n";
const std::string nodes_in_room = room + "[[nodes]]\ntype = 'dgx-h100'\n";

TEST_CASE("the example site loads with its amp limit and meter") {
    const SiteFile file = load_site(shipped_path("examples/one-rack.toml"));
    const Site& site = file.site;
    const auto& sources = file.sources;
    const Domain& rack = site.domains[DomainId{1}];
    CHECK(site.mode == Mode::enforce);
    CHECK(site.domains[DomainId{0}].power_limit == watts(61'200));
    CHECK(rack.parent == DomainId{0});
    CHECK(rack.current_limit == amps(63));
    CHECK(rack.voltage == volts(230));
    CHECK(rack.derate == Share::of(4, 5));
    REQUIRE(site.nodes.size() == 4);
    CHECK(site.nodes[NodeId{3}].name == "dgx04");
    CHECK(site.type_of(NodeId{3}).nameplate() == watts(10'200));
    REQUIRE(rack.meters.size() == 1);
    CHECK(site.meters[rack.meters[0]].name == "rack1-a");
    CHECK(sources[rack.meters[0]].url == "tcp://127.0.0.1:1502");
}

TEST_CASE("every shipped example loads") {
    const std::vector<std::string> names = toml_names_in(shipped_path("examples"));
    CHECK(names.size() >= 3);
    for (const std::string& name : names) {
        CHECK_FALSE(load_site(shipped_path("examples/" + name + ".toml")).site.nodes.empty());
    }
}

TEST_CASE("every setting is read") {
    const Site site = site_from(R"(
        mode = "shadow"
        queue = { policy = "round-robin", quantum = "1 s", min_run = "2 s", max_wait = "3 h", victim_ratio = 4, share_gpus = true }
        [control]
        peak_window = "5 s"
        ramp_up = "6 s"
        ramp_down = "2 s"
        startup_wait = "7 s"
        meter_grace = "0 s"
        stop_timeout = "9 s"
        resume_step = "10 ms"
        resume_backoff = "11 s"
        [[domain]]
        name = "room")")
                          .site;
    CHECK(site.mode == Mode::shadow);
    CHECK(site.queue.policy == Policy::round_robin);
    CHECK(site.queue.quantum == 1s);
    CHECK(site.queue.min_run == 2s);
    CHECK(site.queue.max_wait == 3h);
    CHECK(site.queue.victim_ratio == 4);
    CHECK(site.queue.share_gpus);
    CHECK(site.control.peak_window == 5s);
    CHECK(site.control.ramp_up == 6s);
    CHECK(site.control.ramp_down == 2s);
    CHECK(site.control.startup_wait == 7s);
    CHECK(site.control.meter_grace == 0s);
    CHECK(site.control.stop_timeout == 9s);
    CHECK(site.control.resume_step == 10ms);
    CHECK(site.control.resume_backoff == 11s);
}

TEST_CASE("every step setting is read") {
    const StepSettings steps = site_from(room + R"([steps]
        throttle = false
        freeze = false
        kill = false
        checkpoint = false
        start_throttled = true
        least_gpu_limit = "300 W"
        raise_step = "25 W"
        throttle_timeout = "4 s"
        save_timeout = "2 h"
        restore_attempts = 5
        longest_freeze = "8 min")")
                                   .site.steps;
    CHECK_FALSE((steps.throttle || steps.freeze || steps.kill || steps.checkpoint));
    CHECK(steps.start_throttled);
    CHECK(steps.least_gpu_limit == watts(300));
    CHECK(steps.raise_step == watts(25));
    CHECK(steps.throttle_timeout == 4s);
    CHECK(steps.save_timeout == 2h);
    CHECK(steps.restore_attempts == 5);
    CHECK(steps.longest_freeze == 8min);
    CHECK_FALSE(site_from(room + "[steps]").site.steps.longest_freeze);
}

TEST_CASE("domains come in any order with several roots and summed meters") {
    const Site site = site_from(R"(
        [[nodes]]
        names = ["a[1-2]", "b"]
        type = "dgx-h100"
        feeds = ["pdu", "other"]
        limit = "8 kW"
        [[domain]]
        name = "pdu"
        parent = "room"
        limit = ["20 kW", "32A"]
        voltage = "120 V"
        phases = 3
        harshest = "hold"
        other_load = "300 W"
        meter = [{ profile = "abb-b23", url = "tcp://127.0.0.1:1502", unit = 1 },
                 { profile = "abb-b23", url = "tcp://127.0.0.1:1502", unit = 2 }]
        [[domain]]
        name = "room"
        [[domain]]
        name = "other")")
                          .site;
    const Domain& pdu = site.domains[DomainId{0}];
    CHECK(pdu.parent == DomainId{1});
    CHECK(pdu.power_limit == watts(20'000));
    CHECK(pdu.current_limit == amps(32));
    CHECK(pdu.harshest == Harshest::hold);
    CHECK(pdu.other_load == watts(300));
    REQUIRE(pdu.meters.size() == 2);
    CHECK(site.meters[pdu.meters[1]].name == "pdu.2");
    REQUIRE(site.nodes.size() == 3);
    CHECK(site.nodes[NodeId{2}].limit == watts(8000));
    CHECK(site.nodes[NodeId{2}].feeds == std::vector{DomainId{0}, DomainId{2}});
}

TEST_CASE("a site's own node type hides a shipped one") {
    const Site site = site_from(nodes_in_room + R"(names = "n"
        feeds = "room"
        [[node_type]]
        name = "dgx-h100"
        gpus = 2
        threads = 8
        memory = "1 GiB"
        idle_power = "100 W"
        gpu_power = "50 W")")
                          .site;
    CHECK(site.type_of(NodeId{0}).nameplate() == watts(200));
    CHECK(shipped_node_type("dgx-h100")->gpus == 8);
    CHECK(shipped_node_type("dgx_h100").error().ends_with(R"(did you mean "dgx-h100"?)"));
}

TEST_CASE("each mistake in a site is named with its line") {
    const std::string three_phase = room + "limit = '63 A'\nphases = 3\n";
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"", ":1: a site needs at least one [[domain]]"},
        {room + "limt = '1 kW'", R"(:3: unknown key "limt" in domain; did you mean "limit"?)"},
        {"[[domains]]", R"(:1: unknown key "domains"; did you mean "domain"?)"},
        {"[[domain]]\nnmae = 'a'", R"(:2: unknown key "nmae" in domain; did you mean "name"?)"},
        {"\n[[domain]]\nlimit = '1 kW'", R"(:2: domain: the key "name" is missing)"},
        {room + "limit = 61.2", R"(:3: limit: "61.2" has no unit)"},
        {room + "limit = 61.2 kW", "straight quotes"},
        {room + "limit = '0 kW'", ":3: limit: must be more than zero"},
        {room + "limit = []", ":3: limit: is empty"},
        {room + "limit = '40 kVA'", "is apparent power"},
        {room + "limit = ['1 kW', '2 kW']", "one power and one current"},
        {room + "limit = '63 A'", ":3: limit: a limit in amps needs the supply"},
        {room + "limit = '63 A'\nvoltage = '230 V'", ":4: voltage: needs the number of phases"},
        {three_phase + "voltage = '400 V'", R"(from line to neutral, "231 V")"},
        {three_phase + "voltage = '208 V'", R"(from line to neutral, "120 V")"},
        {room + "derate = 80", ":3: derate: must be a number from 0.01 to 1"},
        {room + "derate = nan", ":3: derate: must be a number"},
        {room + "harshest = 'frezee'", R"(did you mean "freeze"?)"},
        {room + "parent = 'rom'", R"(:3: parent: there is no domain "rom"; did you mean "room"?)"},
        {room + "parent = 'room'", ":3: parent: makes a cycle, room -> room"},
        {room + "parent = 'b'\n[[domain]]\nname = 'b'\nparent = 'room'",
         ":6: parent: makes a cycle, b -> room -> b"},
        {room + room, R"(:4: name: there is already a domain "room", on line 2)"},
        {"[[domain]]\nname = 'a/b'", R"(:2: name: "a/b" is not a name)"},
        {"[[domain]]\nname = \"a\\u001b[2J\"", R"("a\x1b[2J" has a control character)"},
        {room + "[queue]\nmode = 'shadow'", ":4: mode: must stand at the top"},
        {room + "[[queue]]", "write [queue], not [[queue]]"},
        {room + "[control]\nstop_timeout = '0 s'", ":4: stop_timeout: must be more than zero"},
        {room + "[control]\npeak_window = '10 h'", ":4: peak_window: may be at most 1 h"},
        {room + "[steps]\nthrotle = true", R"(in steps; did you mean "throttle"?)"},
        {room + "[steps]\nkill = 'no'", ":4: kill: must be true or false"},
        {room + "[steps]\nraise_step = '100 kW'", ":4: raise_step: is for one GPU"},
        {room + "[steps]\nlongest_freeze = '0 s'", ":4: longest_freeze: must be more than zero"},
        {room + "[steps]\nrestore_attempts = 0", ":4: restore_attempts: must be"},
        {room + "[[nodes]]\ntype = 'dgx-h10'", R"(did you mean "dgx-h100"?)"},
        {nodes_in_room + "names = 'a'\nfeeds = []", ":6: feeds: must list from 1 to 8 domains"},
        {nodes_in_room + "names = 'a'\nfeeds = ['room', 'room']", "is listed twice"},
        {nodes_in_room + "names = 'a'\nfeeds = ['room', 'b']\n[[domain]]\nname='b'\nparent='room'",
         R"(:6: feeds: "room" is above "b")"},
        {nodes_in_room + "feeds = 'room'\nnames = 'a[1-2,2]'", R"(already a node "a2")"},
        {nodes_in_room + "feeds = 'room'\nnames = 'a[1-4000000000]'", "more nodes than a site"},
        {room + "other_load = '3000 MW'\n[[domain]]\nname = 'b'\nother_load = '3000 MW'",
         "add up to 6000 MW"},
        {std::string(100'000, '.'), ":1: the line is too long"},
    };
    check_refusals(cases);
}

TEST_CASE("one meter cannot be given twice") {
    const auto in_two_domains = [](const std::string& first, const std::string& second) {
        const std::string supply = "limit = '32 A'\nvoltage = '230 V'\nphases = 1\nmeter = ";
        return refusal_of(room + supply + first + "\n[[domain]]\nname = 'b'\n" + supply + second);
    };
    const std::string pdu = "{ profile = 'raritan-xerus', url = 'tcp://127.0.0.1:1502'";
    CHECK(in_two_domains(pdu + " }", pdu + ", unit = 1 }")
              .starts_with("site.toml:12: url: this meter is already given on line 6"));
    CHECK(refusal_of(room + "meter = [" + pdu + " },\n" + pdu + " }]")
              .starts_with("site.toml:4: url: this meter is already given on line 3"));
    CHECK(in_two_domains(pdu + " }", pdu + ", unit = 2 }") == "accepted");
    CHECK(in_two_domains(pdu + " }", pdu + ", branch = 1 }") == "accepted");
    const std::string command = "{ url = 'command:/bin/true' }";
    CHECK(in_two_domains(command, command) == "accepted");
}

TEST_CASE("a file that is missing or endless is refused") {
    CHECK_THROWS_WITH_AS(load_site("/nowhere.toml"), "/nowhere.toml: No such file or directory",
                         InputError);
    CHECK_THROWS_WITH_AS(load_site("/dev/zero"), "/dev/zero: is larger than 8 MiB", InputError);
    CHECK_THROWS_WITH_AS(load_site("/"), "/: Is a directory", InputError);
}

TEST_CASE("a damaged site either loads or is refused as bad input") {
    const std::string good = test::contents_of(shipped_path("examples/two-feeds.toml"));
    const std::string_view stock = "0123456789\"'[]{},=.-\n akWA#";
    std::mt19937 random(1);
    int refused = 0;
    for (int round = 0; round < 300; ++round) {
        std::string text = good;
        text[random() % text.size()] = stock[random() % stock.size()];
        refused += refusal_of(text) == "accepted" ? 0 : 1;
    }
    CHECK(refused > 100);
}

TEST_CASE("name ranges expand as Slurm's do") {
    using Names = std::vector<std::string>;
    CHECK(*expand_names("dgx[01-03,07]", 9) == Names{"dgx01", "dgx02", "dgx03", "dgx07"});
    CHECK(*expand_names("n[9-10], m", 9) == Names{"n9", "n10", "m"});
    CHECK(*expand_names("r[1-2]n[1-2]x", 4) == Names{"r1n1x", "r1n2x", "r2n1x", "r2n2x"});
    for (const char* bad : {"", "a,", "a[", "a]", "a[]", "a[3-1]", "a[x]", "a[1-2][1-3]", "a b"}) {
        INFO(bad);
        CHECK_FALSE(expand_names(bad, 5));
    }
}

}  // namespace
}  // namespace headroom::config
