#include <fmt/core.h>

#include "config/meters/meter_profile.hpp"
#include "config/shipped.hpp"
#include "hal/meters/registers.hpp"
#include "tests/unit/meters/polled_site.hpp"

namespace headroom::test {
namespace {

using namespace std::chrono_literals;

const std::string pm5100_keys = "profile = 'schneider-pm5100', url = 'tcp://127.0.0.1'";
const std::string apc_keys = "profile = 'apc-rpdu2', url = 'snmp://127.0.0.1', credentials = 'c'";

/// The message, without the scratch folder.
std::string refusal_of(PolledSite& site, const std::string& keys,
                       const Domain& domain = watt_rack) {
    try {
        site.load(keys, domain);
    } catch (const InputError& error) {
        return std::string(error.what()).substr(site.folder.path().native().size() + 1);
    }
    return "accepted";
}

void check_refusal(PolledSite& site, const std::string& keys, const std::string& start,
                   const Domain& domain = watt_rack) {
    CHECK(refusal_of(site, keys, domain).substr(0, start.size()) == start);
}

std::vector<hal::RegisterRange> requests_for(const std::string& modbus) {
    PolledSite site;
    site.write_profile(R"(voltage = { address = [0, 2, 4], type = "f32", unit = "V" }
                          current = { address = 10, type = "f32", unit = "A" }
                          power = { address = 20, type = "f32", unit = "W" })",
                       modbus);
    const hal::Profile profile =
        config::read_profile(config::Toml::load(site.folder.path() / "own.toml"));
    std::vector<hal::RegisterRange> ranges;
    for (const hal::RegisterRead& read : plan_reads(std::get<hal::RegisterMap>(profile.layout))) {
        ranges.push_back(read.range);
    }
    return ranges;
}

}  // namespace

TEST_CASE("every shipped profile names its source and claims no trial on hardware") {
    const std::filesystem::path folder = config::shipped_path("profiles");
    const std::vector<std::string> names = config::toml_names_in(folder);
    CHECK(names.size() == 13);
    for (const std::string& name : names) {
        const hal::Profile profile =
            config::read_profile(config::Toml::load(folder / (name + ".toml")));
        CHECK_FALSE(profile.source.empty());
        CHECK_FALSE(profile.tried_on_hardware);
    }
}

TEST_CASE("reads are merged as far as the profile allows") {
    using Ranges = std::vector<hal::RegisterRange>;
    CHECK(requests_for("") == Ranges{{0, 5}, {10, 11}, {20, 21}});
    CHECK(requests_for("readable = [[0, 21]]") == Ranges{{0, 21}});
    CHECK(requests_for("readable = [[6, 18]]") == Ranges{{0, 11}, {20, 21}});
    CHECK(requests_for("readable = [[0, 21]]\nmax_registers = 21") == Ranges{{0, 11}, {20, 21}});
    CHECK(requests_for("max_registers = 5") == Ranges{{0, 3}, {4, 5}, {10, 11}, {20, 21}});
}

TEST_CASE("a meter's times follow from its refresh") {
    PolledSite site;
    const Meter usual = site.load(pm5100_keys).meter;
    CHECK(usual.poll == 250ms);
    CHECK(usual.stale_after == 3s);

    const Meter building = site.load(pm5100_keys + ", refresh = '60 s', averaging = '1 min'").meter;
    CHECK(building.poll == 5s);
    CHECK(building.stale_after == 75s);
    CHECK(building.lag() == 120s);
    CHECK(site.load(pm5100_keys + ", poll = '10 s'").meter.stale_after == 31s);

    for (const std::string key : {"poll", "refresh", "averaging", "stale_after", "timeout"}) {
        check_refusal(site, fmt::format("{}, {} = '0 s'", pm5100_keys, key),
                      "site.toml:1: " + key + ": must be more than zero");
    }
    check_refusal(site, pm5100_keys + ", stale_after = '100 ms'",
                  "site.toml:1: stale_after: must be longer than poll");
}

TEST_CASE("a limit that its meter cannot measure is refused") {
    PolledSite site;
    site.folder.write("c", "version = '2c'\ncommunity = 'x'");
    const std::string xerus = "profile = 'raritan-xerus', url = 'tcp://127.0.0.1'";
    const Domain branch{.name = "b", .current_limit = amps(16), .voltage = volts(230)};
    check_refusal(site, xerus,
                  "site.toml:1: meter: raritan-xerus does not give the current on each phase",
                  amp_rack);
    CHECK(site.load(xerus, branch).meter.reads_current);
    CHECK_FALSE(site.load(xerus, {.power_limit = watts(1), .phases = 3}).meter.reads_current);

    CHECK_FALSE(site.load(apc_keys + ", branch = 2", branch).meter.reads_power);
    check_refusal(site, apc_keys + ", branch = 2",
                  "site.toml:1: meter: a branch breaker's meter gives no power");
    check_refusal(site, apc_keys + ", branch = 2",
                  "site.toml:1: meter: a branch breaker's meter does not give the current",
                  amp_rack);
    CHECK(site.load(apc_keys + ", reads_power = false", amp_rack).source.demand.needed().size() ==
          3);
}

TEST_CASE("a URL is parsed or refused with the cause") {
    PolledSite site;
    const auto keys = [](const std::string& url) {
        return "profile = 'abb-b23', url = '" + url + "'";
    };
    const auto tcp = std::get<hal::TcpLink>(site.load(keys("TCP://[::1]:1502/")).source.link);
    CHECK(tcp.host == "::1");
    CHECK(tcp.port == 1502);
    const auto serial = std::get<hal::SerialLink>(
        site.load(keys("rtu:///dev/ttyX?baud=9600&parity=odd&stop_bits=2")).source.link);
    CHECK(std::tuple(serial.baud, serial.parity, serial.stop_bits) == std::tuple(9600, 'O', 2));

    const auto causes = std::to_array<std::pair<std::string, std::string>>(
        {{"127.0.0.1:502", "is not a meter's URL"},
         {"tcp://127.0.0.1:70000", "the port must be"},
         {"tcp://", "must have a host"},
         {"rtu://dev/ttyX", "must name a device"},
         {"rtu:///dev/ttyX?baud=9601", "baud must be one of"},
         {"rtu:///dev/ttyX?speed=9600", "a serial line takes only"},
         {"rtu:///dev/ttyX?baud=19200", "an earlier meter on this line"}});
    for (const auto& [url, cause] : causes) {
        check_refusal(site, keys(url), "site.toml:1: url: " + cause);
    }
}

TEST_CASE("keys that do not suit the meter are refused") {
    PolledSite site;
    check_refusal(site, "url = 'tcp://127.0.0.1'", "site.toml:1: meter: profile is needed");
    check_refusal(site, "url = 'trace:gone.csv'", "site.toml:1: url: there is no file");
    check_refusal(
        site, "url = 'tcp://127.0.0.1', profile = 'abb-b32'",
        R"(site.toml:1: profile: there is no profile "abb-b32"; did you mean "abb-b23"?)");
    check_refusal(site, "url = 'tcp://127.0.0.1', profile = 'apc-rpdu2'",
                  "site.toml:1: profile: apc-rpdu2 needs a URL that starts with snmp:");
    check_refusal(site, "url = 'rtu:///dev/ttyX', profile = 'abb-b23', unit = 0",
                  "site.toml:1: unit: must be from 1 to 247");
    check_refusal(site, pm5100_keys + ", unit = 250", "site.toml:1: unit: must be from 0 to 247");
    check_refusal(site, pm5100_keys + ", branch = 1",
                  "site.toml:1: branch: schneider-pm5100 knows 0");
    check_refusal(site, pm5100_keys + ", column = 'x'", "site.toml:1: column: is only for trace:");
}

TEST_CASE("a site's own profile comes before a shipped one and is checked") {
    PolledSite site;
    site.write_profile("power = { address = 7, type = 'u16', unit = 'W' }");
    site.folder.write("profiles/schneider-pm5100.toml",
                      contents_of(site.folder.path() / "own.toml"));
    CHECK(site.load(pm5100_keys).source.profile->count_of(hal::Quantity::current) == 0);

    const auto causes = std::to_array<std::pair<std::string, std::string>>(
        {{"address = 65535, type = 'f32', unit = 'W'", "address: must be a whole number"},
         {"address = [1, 3], type = 'f32', unit = 'W'", "address: must be one address"},
         {"address = 1, type = 'f32', unit = 'A'", R"(unit: "A" is unknown)"},
         {"address = 1, type = 'f32', unit = 'W', scale = 0", "scale: must not be zero"},
         {"address = 1, type = 'i16', unit = 'W', scale_factor = 5", "power: 1 to 5 must be read"},
         {"address = 1, type = 'i16', unit = 'W', sentinels = [65536]", "sentinels: must be"},
         {"address = 1, type = 'i32', unit = 'W', sentinels = ['7FFF']", "sentinels: must be"}});
    for (const auto& [point, cause] : causes) {
        site.write_profile("power = { " + point + " }");
        check_refusal(site, "url = 'tcp://127.0.0.1', profile = 'own.toml'",
                      "own.toml:1: " + cause);
    }
}

TEST_CASE("no complaint about credentials quotes them") {
    PolledSite site;
    for (const std::string_view contents :
         {"version = '2c'\ncommunity = hunter2", "version = '2c'\nhunter2 = 'x'", "hunter2",
          "version = 'hunter2'", "version = '2c'\ncommunity = \"hunter2\\n\"",
          "version = '3'\nuser = 'u'\nauth = 'hunter2'", "hunter2 = 1\nhunter2 = 2",
          "version = '3'\nuser = 'u'\nauth = 'sha1'\nauth_password = 'hunter2'",
          "version = '3'\nuser = 'u'\nauth_password = 'hunter2hunter2'"}) {
        site.folder.write("c", contents);
        const std::string message = refusal_of(site, apc_keys);
        CHECK_MESSAGE(message.starts_with("c:"), message);
        CHECK_MESSAGE(message.find("hunt") == std::string::npos, message);
    }
    for (const std::string misplaced :
         {"url = 'snmp://hunter2@127.0.0.1'", "url = 'snmp://127.0.0.1?community=hunter2'",
          "url = 'snmp://127.0.0.1', credentials = 'hunter2'"}) {
        const std::string message = refusal_of(site, "profile = 'apc-rpdu2', " + misplaced);
        CHECK_MESSAGE(message.starts_with("site.toml:1:"), message);
        CHECK_MESSAGE(message.find("hunt") == std::string::npos, message);
    }
}

}  // namespace headroom::test
