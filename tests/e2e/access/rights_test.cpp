#include <unistd.h>

#include "agent/tls/authority.hpp"
#include "tests/e2e/access/secure_site.hpp"

namespace headroom::test {

TEST_CASE("a node speaks only for itself and only with a certificate") {
    SecureSite site;
    site.start_controller();
    CHECK(contains(site.converse_as("certs/nodes/n2.pem", opening_of("n1")),
                   "node n2 cannot speak for node n1"));
    site.certs({"issue", "n1", "--role", "operator"});
    CHECK(contains(site.converse_as("certs/people/n1.pem", opening_of("n1")),
                   "operator n1 cannot speak for node n1"));
    site.agent("n1", "").await("n1 needs --cert too");
    CHECK_FALSE(contains(site.controller().err(), "is connected"));

    Process agent = site.agent("n1", "certs/nodes/n1.pem", "localhost");
    agent.await("joined the controller");
    CHECK(site.headroom({"run", "--gpus", "1", "--", "echo", "ran"}).out == "ran\n");
}

TEST_CASE("each end refuses a certificate that it cannot trust") {
    SecureSite site;
    site.start_controller();
    site.certs({"init", "site.toml", "--dir", "other"});
    site.agent("n1", "other/nodes/n1.pem").await("its certificate is not accepted");
    site.put("mixed.pem", site.read("other/nodes/n1.pem") + site.read("certs/ca.pem"));
    site.agent("n1", "mixed.pem").await("an authority that is not trusted there");

    agent::Pem own = agent::parse_pem(site.read("certs/ca.key")).value();
    const agent::KeyPair old = agent::Authority({std::move(own.key), own.certificates.at(0)})
                                   .issue({agent::Role::node, "n1"}, std::chrono::days{-1});
    site.put("old.pem",
             agent::pem_text(*old.key) + pem_text(old.certificate) + site.read("certs/ca.pem"));
    site.agent("n1", "old.pem").await("it refuses our certificate: it has expired");
    CHECK_FALSE(contains(site.controller().err(), "is connected"));

    site.start_controller("certs/controller.pem", "127.0.0.2");
    site.agent("n1", "certs/nodes/n1.pem", "127.0.0.2").await("not for that host");
    site.start_controller("");
    check_fails(site.headroom({"status", "--cert", "certs/people/reader.pem"}), 1, "no TLS link");
    site.controller().await("was given no --cert");
}

TEST_CASE("a certificate's role gives its rights on the API") {
    SecureSite site;
    Process& controller = site.start_controller();
    site.certs({"issue", "alice", "--role", "operator"});
    CHECK(site.headroom({"status", "--cert", "certs/people/reader.pem"}).status == 0);
    check_fails(site.headroom({"limit", "rack", "8kW", "--cert", "certs/people/reader.pem"}), 2,
                "reader may only read");
    check_fails(site.headroom({"status", "--cert", "certs/nodes/n1.pem"}), 2, "gives no rights");
    check_fails(site.headroom({"status", "--cert", "certs/controller.pem"}), 1, "another purpose");
    controller.await("denied PUT /v1/domains/rack/limit to reader (certificate)");
    CHECK(contains(site.headroom({"status", "--json"}).out, R"("limit_w":9000)"));

    CHECK(site.start({"env", "HEADROOM_CERT=certs/people/alice.pem", program_path("headroom"),
                      "limit", "rack", "8kW"})
              .wait()
              .status == 0);
    controller.await(
        R"(alice (certificate) asks for PUT /v1/domains/rack/limit {\"power_w\":8000)");

    const Words curl{"curl", "-sS", "--cacert", "certs/ca.pem",
                     "https://" + site.api() + "/v1/status"};
    const auto curl_with = [&](Words flags) {
        flags.insert(flags.begin(), curl.begin(), curl.end());
        return site.start(flags).wait();
    };
    CHECK(contains(curl_with({"--cert", "certs/people/reader.pem"}).out, R"("limit_w":8000)"));
    CHECK(curl_with({}).status != 0);
    CHECK(curl_with({"--cert", "certs/people/reader.pem", "--tls-max", "1.2"}).status != 0);
}

TEST_CASE("on loopback all may read and only root and the controller's user may change") {
    if (geteuid() != 0) {
        skip("only root can act as another user");
        return;
    }
    SecureSite site;
    Process& controller = site.start_controller("");
    const auto as_nobody = [&](const char* method, const std::string& path) {
        return run({"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "curl", "-s",
                    "--noproxy", "*", "-X", method, "-H", "Content-Type: application/json",
                    "http://" + site.api() + path})
            .out;
    };
    CHECK(site.headroom({"limit", "rack", "8kW"}).status == 0);
    controller.await("root (local user) asks for PUT /v1/domains/rack/limit");
    CHECK(contains(as_nobody("DELETE", "/v1/domains/rack/limit"), "only root"));
    controller.await("denied DELETE /v1/domains/rack/limit to nobody (local user)");

    // The kernel shows a socket that is already closed as root's.
    run({"setpriv", "--reuid=65534", "socat", "-u", "-t", "0", "-", "TCP:" + site.api()},
        {.input = "DELETE /v1/domains/room/limit HTTP/1.1\r\nHost: localhost\r\n\r\n"});
    controller.await("denied DELETE /v1/domains/room/limit");
    CHECK(contains(as_nobody("GET", "/v1/status"), R"("limit_w":8000)"));
}

TEST_CASE("beyond loopback everything needs TLS") {
    // The address exists only in this namespace, which has no way out.
    const std::string host = "192.0.2.1";
    Process space({"unshare", "--net", "sh", "-c",
                   "ip link set lo up && ip address add $0/32 dev lo && echo up && exec sleep 600",
                   host});
    if (!eventually([&] { return !space.running() || !space.out().empty(); }) || !space.running()) {
        skip("this user cannot make a network namespace");
        return;
    }
    SecureSite site({"--host", host});
    site.run_through({"nsenter", "--net", "--target", std::to_string(space.pid())});
    site.start_controller("certs/controller.pem", "0.0.0.0");

    check_fails(site.agent("n1", "", host).wait(), 2, "not a loopback address");
    check_fails(site.headroom({"status", "--api", site.api(host)}), 2, "not a loopback address");
    CHECK(site.start({"curl", "-s", "-H", "Host: localhost",
                      "http://" + site.api(host) + "/v1/status"})
              .wait()
              .out.empty());
    site.controller().await("it is beyond loopback, and does not speak TLS");

    Process agent = site.agent("n1", "certs/nodes/n1.pem", host);
    agent.await("joined the controller");
    CHECK(site.headroom({"run", "true"}).status == 0);
    CHECK(site.headroom({"jobs", "--api", site.api(host), "--cert", "certs/people/reader.pem"})
              .status == 0);
    CHECK(site.headroom({"jobs"}).status == 0);
}

}  // namespace headroom::test
