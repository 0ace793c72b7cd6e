#include <boost/json/parse.hpp>

#include "tests/e2e/access/secure_site.hpp"

namespace headroom::test {

TEST_CASE("certs init makes private files and then only what is missing") {
    SecureSite site({"--host", "ctl.invalid"});
    for (const char* file : {"ca.key", "controller.pem", "nodes/n1.pem", "nodes/n2.pem",
                             "people/reader.pem", "people/operator.pem"}) {
        CHECK(status(site.path("certs") / file).permissions() == std::filesystem::perms{0600});
    }
    CHECK_FALSE(contains(site.read("certs/ca.pem"), "PRIVATE"));
    const std::string authority = site.read("certs/ca.key");
    CHECK(site.certs({"init", "site.toml"}) == "Nothing needed to change.\n");

    remove(site.path("certs/nodes/n2.pem"));
    CHECK(site.certs({"init", "site.toml", "--host", "127.0.0.9", "--json"}) ==
          R"({"written":["certs/controller.pem","certs/nodes/n2.pem"]})"
          "\n");
    CHECK(site.read("certs/ca.key") == authority);
    site.certs({"renew", "controller"});
    CHECK(contains(site.certs({"list"}), "127.0.0.1 127.0.0.9 ::1 ctl.invalid localhost"));

    site.certs({"issue", "alice", "--role", "operator", "--days", "7"});
    site.certs({"revoke", "reader"});
    const boost::json::value listed = boost::json::parse(site.certs({"list", "--json"}));
    std::string states;
    for (const boost::json::value& one : listed.at("certificates").as_array()) {
        states += std::string(one.at("state").as_string()) + ' ';
    }
    CHECK(states == "valid valid valid expiring valid revoked ");
}

TEST_CASE("certs refuses bad input and never replaces an authority") {
    SecureSite site;
    const auto refused = [&](Words words, std::string_view cause) {
        words.insert(words.begin(), "certs");
        check_fails(site.headroom(words), 2, cause);
    };
    refused({"init", "site.toml", "--host", "ctl:7410"}, "not a host name");
    refused({"issue", "../ca", "--role", "reader"}, "is not a name");
    refused({"issue", "eve", "--role", "node"}, "neither reader nor operator");
    refused({"issue", "reader", "--role", "operator"}, "already has a certificate");
    refused({"revoke", "operater"}, "did you mean");
    refused({"renew", "--dir", "absent"}, "has no authority");
    CHECK_FALSE(exists(site.path("absent")));
    site.certs({"issue", "n1", "--role", "reader"});
    refused({"revoke", "n1"}, "nodes/n1.pem or people/n1.pem");
    site.certs({"revoke", "people/n1.pem"});
    refused({"renew", "people/n1.pem"}, "is revoked");
    remove(site.path("certs/ca.key"));
    refused({"init", "site.toml"}, "has ca.pem but no ca.key");
}

TEST_CASE("a daemon does not start with a file that is not its own") {
    SecureSite site;
    const auto controller_with = [&](const char* cert) {
        return site
            .start({program_path("headroomd"), "site.toml", "--state", "other", "--listen",
                    "127.0.0.1:0", "--api", "127.0.0.1:0", "--cert", cert})
            .wait();
    };
    check_fails(controller_with("absent.pem"), 2, "absent.pem: No such file");
    check_fails(controller_with("certs/ca.pem"), 2, "must hold a key");
    check_fails(controller_with("certs/nodes/n1.pem"), 2, "of node n1, not of the controller");
    site.start_controller();
    check_fails(site.agent("n1", "certs/nodes/n2.pem").wait(), 2, "of node n2, not of node n1");
}

}  // namespace headroom::test
