#include <algorithm>

#include "config/warnings/mode_warnings.hpp"
#include "tests/unit/config/checked.hpp"

namespace headroom::config {
namespace {

/// A room with a row of two racks. Each argument is more keys for that table.
std::string two_racks(const std::string& top, const std::string& room, const std::string& row,
                      const std::string& rack1) {
    return top + '\n' + domain_text("room", "limit = '60 kW'\n" + room) +
           domain_text("row", "parent = 'room'\n" + row) +
           domain_text("rack2", "parent = 'row'\nlimit = '20 kW'") +
           domain_text("rack1", "parent = 'row'\nlimit = '20 kW'\n" + rack1) +
           dgx_text("one", "'rack1'") + dgx_text("two", "'rack2'") +
           dgx_text("both", "'rack1', 'rack2'");
}

/// The site's mode, and all that is enforced.
std::string enforced_in(const std::string& text) {
    const Site site = site_from(text).site;
    std::string names = std::string(name_of(site.mode)) + ':';
    for (const DomainId id : site.domains.ids()) {
        names += site.mode_of(id) == Mode::enforce ? ' ' + site.domains[id].name : "";
    }
    for (const NodeId id : site.nodes.ids()) {
        names += site.mode_of(id) == Mode::enforce ? ' ' + site.nodes[id].name : "";
    }
    return names;
}

bool warns_of_mode(const std::string& text, std::string_view words) {
    return std::ranges::any_of(Checked(text).warnings, [&](const std::string& warning) {
        return warning.find(words) != std::string::npos;
    });
}

}  // namespace

TEST_CASE("a domain has its own mode or else its parent's or the site's") {
    const std::string shadow = "mode = 'shadow'";
    const std::string enforce = "mode = 'enforce'";
    CHECK(enforced_in(two_racks(shadow, "", "", "")) == "shadow:");
    CHECK(enforced_in(two_racks("", shadow, "", "")) == "shadow:");
    CHECK(enforced_in(two_racks(shadow, "", "", enforce)) == "mixed: rack1 one both");
    CHECK(enforced_in(two_racks(shadow, enforce, "", "")) ==
          "enforce: room row rack2 rack1 one two both");
    CHECK(enforced_in(two_racks("", "", shadow, "")) == "mixed: room one two both");
    // The row has no limit, so it does not reach a rack in shadow.
    CHECK(enforced_in(two_racks(shadow, "", enforce, shadow)) == "mixed: rack2 two both");
    check_refusals({{two_racks("mode = 'mixed'", "", "", ""), ":1: mode:"},
                    {two_racks("", "mode = 'shadw'", "", ""), R"(did you mean "shadow"?)"}});
}

TEST_CASE("check warns where a mixed site enforces more than it seems to") {
    const std::string shadow = "mode = 'shadow'";
    const std::string holds = "mode = 'enforce'\nharshest = 'hold'\n";
    const std::string site = two_racks(shadow, "", "", holds);
    CHECK(warns_of_mode(site, "rack1: it is enforced, so it reaches 1 node on feeds in shadow"));
    CHECK(warns_of_mode(site, R"(the policy "least-served" may still stop a job)"));
    CHECK_FALSE(warns_of_mode(site + "[queue]\npolicy = 'fifo'", "may still stop a job"));
    CHECK(warns_of_mode(site + "limit = '9 kW'", "its nodes' own limits are enforced too"));
    CHECK(warns_of_mode(
        two_racks(shadow, "", "", holds + "also = [{ name = 'cooling', limit = '18 kW' }]"),
        R"(its limit "cooling" is enforced too, and may freeze)"));
    const Checked whole(two_racks("", "", "", holds));
    CHECK(mode_warnings(whole.site, whole.wiring).empty());
}

TEST_CASE("check warns that a room which only holds enforces racks which may freeze") {
    const std::string holds = "mode = 'enforce'\nharshest = 'hold'\n";
    CHECK(warns_of_mode(two_racks("mode = 'shadow'", holds, "", ""),
                        R"(room: harshest is "hold", but rack2 beneath it is enforced too)"));
    CHECK_FALSE(warns_of_mode(two_racks("", holds, "mode = 'shadow'", holds), "beneath it"));
}

TEST_CASE("check also warns on the first rung of a site that has only one rack") {
    const auto rack = [](const std::string& keys) {
        return "mode = 'shadow'\n" +
               domain_text("rack", "limit = '20 kW'\nharshest = 'hold'\n" + keys) +
               dgx_text("one", "'rack'");
    };
    CHECK_FALSE(warns_of_mode(rack(""), "may still stop a job"));
    CHECK(warns_of_mode(rack("mode = 'enforce'"), "may still stop a job"));
    CHECK(warns_of_mode(rack("mode = 'enforce'\nalso = { name = 'cooling', limit = '18 kW' }"),
                        R"(its limit "cooling" is enforced too, and may freeze)"));
}

}  // namespace headroom::config
