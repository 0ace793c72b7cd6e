#include "config/tables/sleep_table.hpp"
#include "tests/support/doctest.hpp"

namespace headroom::test {
namespace {

constexpr const char* usual_on = R"(["./bmc", "{node}-bmc", "on"])";

config::SiteFile read_with_sleep(const std::string& more, const std::string& on = usual_on) {
    return config::read_site(config::Toml::parse(R"(
domain = [{ name = "room", limit = "30 kW" }]
nodes = [{ names = "n[1-4]", type = "dgx-h100", feeds = ["room"] }]
[sleep]
off = ["/bin/sh", "-c", 'bmc "$1" off', "sh", "{node}"]
status = ["./bmc", "{node}", "status"]
on = )" + on + "\n" + more,
                                                 "/etc/headroom/site.toml"));
}

}  // namespace

TEST_CASE("a sleep table gives settings and commands") {
    const config::SiteFile file = read_with_sleep(
        "always_on = ['n4', 'n[1,4]']\nboot_power = { dgx-h100 = '5 kW' }\nboot_timeout = '4 min'");
    const SleepSettings& sleep = file.site.sleep.value();
    CHECK(sleep.always_on == std::vector{NodeId{0}, NodeId{3}});
    CHECK(sleep.boot_power.at("dgx-h100") == watts(5000));
    CHECK(sleep.boot_time < sleep.boot_timeout);
    const hal::CommandLink on = config::for_node(file.sleep_commands->on, "n2");
    CHECK(on.program.lexically_normal() == "/etc/headroom/bmc");
    CHECK(on.arguments == std::vector<std::string>{"n2-bmc", "on"});
}

TEST_CASE("a mistake in a sleep table is named") {
    const auto refuses = [](const char* cause, const std::string& more,
                            const std::string& on = usual_on) {
        CHECK_THROWS_WITH_AS(read_with_sleep(more, on), doctest::Contains(cause), InputError);
    };
    refuses("list of words", "", R"("ipmitool -H {node} power on")");
    refuses("path of a program", "", R"(["ipmitool", "{node}"])");
    refuses("the same machine", "", R"(["/usr/bin/ipmitool", "power", "on"])");
    refuses("as code", "", R"(["/bin/sh", "-c", "bmc {node} on"])");
    refuses("as code", "", R"(["/usr/bin/sudo", "bash", "-ec", "bmc {node} on"])");
    refuses("there is no node \"n5\"", "always_on = 'n5'");
    refuses("twice the nameplate", "boot_power = '5 MW'");
    refuses("more than dgx-h100 draws idle", "off_power = '4 kW'");
    refuses("neither may be part", "says_on = 'power'\nsays_off = 'powered down'");
    refuses("less than its timeout", "boot_time = '1 h'");
    refuses("cycles_per_day", "cycles_per_day = 0");
}

}  // namespace headroom::test
