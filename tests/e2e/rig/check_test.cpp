#include <boost/json/parse.hpp>

#include "tests/e2e/rig/emulator.hpp"

namespace headroom::test {
namespace {

TEST_CASE("check prints the tree and how many nodes would run more") {
    ScratchFolder folder;
    const Finished checked = run_headroom({"check", folder.write("site.toml", R"(
        domain = [{ name = "rack", parent = "room" }, { name = "room", limit = "61.2 kW" }]
        nodes = [{ names = "dgx[1-9]", type = "dgx-h100", feeds = "rack" }])")});
    CHECK(checked.status == 0);
    CHECK(checked.out == R"(Mode enforce, policy least-served. Limits are derated.

DOMAIN  LIMIT    IDLE     NAMEPLATE  NODES  GPUS AT ONCE  METERS  MODE     HARSHEST
room    61.2 kW  35.1 kW  91.8 kW    9      37 of 72      0       enforce  freeze
  rack  none     35.1 kW  91.8 kW    9      37 of 72      0       enforce  freeze

How long an overload may last:

LIMIT  RATING   AT 1.2x  AT 1.5x  AT 2x  WORST LOAD  MAY LAST  ANSWERED IN
room   61.2 kW  12.27 s  4.32 s   1.8 s  91.8 kW     4.32 s    no meter

warning: room: fewer nodes would run more GPUs: 6 nodes would run 48 at once, where all 9 run 37
ok: 1 warning
)");
}

TEST_CASE("check answers in JSON for a good site and a bad one") {
    const Finished good = run_headroom({"check", "--json", one_rack_site()});
    const boost::json::value verdict = boost::json::parse(good.out);
    CHECK(good.status == 0);
    CHECK(verdict.at("ok").as_bool());
    CHECK(verdict.at("domains").at(1).at("gpus_at_once").as_int64() == 27);
    CHECK(verdict.at("limits").at(1).at("answered_in_s") == 2.35);

    ScratchFolder folder;
    const std::string site = folder.write("site.toml", "[[domain]]\nname = 'a'\nlimit = '5'");
    const Finished bad = run_headroom({"check", "--json", site});
    const boost::json::value refusal = boost::json::parse(bad.out);
    CHECK(bad.status == 2);
    CHECK_FALSE(refusal.at("ok").as_bool());
    CHECK(refusal.at("errors").at(0).as_string().starts_with(site + ":3: limit"));
    CHECK(refusal.at("warnings").as_array().empty());
}

TEST_CASE("check reads the emulator live and fails once it is silent") {
    Emulator emulator(one_rack_site());
    const Finished served = run_headroom({"check", "--live", emulator.copy()});
    CHECK(served.status == 0);
    CHECK(contains(served.out, "22.6"));
    emulator.type("fault rack1-a silence");
    CHECK(run_headroom({"check", "--live", emulator.copy()}).status == 1);
}

}  // namespace
}  // namespace headroom::test
