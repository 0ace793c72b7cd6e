#include <csignal>

#include "tests/e2e/access/secure_site.hpp"

namespace headroom::test {
namespace {

constexpr const char* watchful_script = R"(trap 'echo thawed' CONT; echo started
    until [ -e done ] || [ ! -e site.toml ]; do sleep 0.1; done)";

/// A controller and `n1`, each with a copy of its file, and a job that must never be disturbed.
class BusySite : public SecureSite {
public:
    explicit BusySite(const Words& init_flags = {})
        : SecureSite(init_flags), node_(start_daemons()), job_(start_job()) {
        job_.await("started");
    }

    [[nodiscard]] Process& node() { return node_; }

    void give_controller(const std::string& text) {
        await_one_more(controller(), "using the certificate", [&] {
            put("controller.pem", text);
            controller().signal(SIGHUP);
        });
    }

    /// With no signal: it must notice by itself.
    void give_node(const std::string& text) {
        await_one_more(controller(), "node n1 is connected", [&] { put("n1.pem", text); });
    }

    void check_job_undisturbed() {
        put("done", "");
        const Finished finished = job_.wait();
        CHECK(finished.status == 0);
        CHECK(finished.out == "started\n");
    }

private:
    Process start_daemons() {
        put("controller.pem", read("certs/controller.pem"));
        put("n1.pem", read("certs/nodes/n1.pem"));
        start_controller("controller.pem");
        return agent("n1", "n1.pem");
    }

    Process start_job() {
        node_.await("joined the controller");
        return start_headroom({"run", "--gpus", "1", "--", "sh", "-c", watchful_script});
    }

    static void await_one_more(Process& daemon, std::string_view line,
                               const std::function<void()>& cause) {
        const std::size_t before = occurrences(daemon.err(), line);
        cause();
        REQUIRE_MESSAGE(eventually([&] { return occurrences(daemon.err(), line) > before; }),
                        daemon.err());
    }

    Process node_;
    Process job_;
};

}  // namespace

TEST_CASE("certificates that near their end raise alarms and are renewed under a job") {
    BusySite site({"--days", "20"});
    CHECK(eventually([&] { return occurrences(site.alarms(), "certificate_expiring") == 2; }));
    CHECK(contains(site.headroom({"jobs", "--cert", "certs/people/reader.pem"}).err, "expires on"));

    site.certs({"renew"});
    const std::string fresh = site.read("certs/controller.pem");
    site.put("controller.pem", fresh.substr(0, fresh.size() - 100));
    CHECK(eventually([&] { return contains(site.alarms(), "damaged or cut short"); }));
    CHECK(site.headroom({"jobs", "--cert", "certs/people/reader.pem"}).status == 0);

    site.give_controller(fresh);
    site.give_node(site.read("certs/nodes/n1.pem"));
    CHECK(eventually([&] { return !contains(site.alarms(), "certificate"); }));
    site.check_job_undisturbed();
}

TEST_CASE("an agent that has joined before starts with a damaged file and waits for a good one") {
    BusySite site;
    site.node().signal(SIGTERM);
    site.node().wait();
    site.put("n1.pem", "damaged");
    Process again = site.agent("n1", "n1.pem");
    again.await("no certificate that it can use");
    site.give_node(site.read("certs/nodes/n1.pem"));
    site.check_job_undisturbed();
}

TEST_CASE("revoking shuts out every certificate of a holder and ends its link") {
    BusySite site;
    site.put("lost.pem", site.read("certs/people/operator.pem"));
    site.certs({"renew", "operator"});
    CHECK(site.headroom({"jobs", "--cert", "lost.pem"}).status == 0);
    site.certs({"revoke", "operator"});
    site.certs({"revoke", "n1"});
    site.give_controller(site.read("certs/controller.pem"));

    site.node().await("is no longer trusted");
    site.node().await("it refuses our certificate: it is revoked");
    check_fails(site.headroom({"jobs", "--cert", "lost.pem"}), 1, "it is revoked");
    CHECK(site.headroom({"jobs", "--cert", "certs/people/reader.pem"}).status == 0);

    site.certs({"init", "site.toml"});
    site.give_node(site.read("certs/nodes/n1.pem"));
    site.check_job_undisturbed();
}

TEST_CASE("the authority is replaced under a job") {
    BusySite site;
    site.certs({"init", "site.toml", "--dir", "next"});
    const auto file = [&](const char* own, const char* also) {
        return site.read(own) + site.read(also);
    };
    site.give_controller(file("certs/controller.pem", "next/ca.pem"));
    site.give_node(file("next/nodes/n1.pem", "certs/ca.pem"));
    site.give_controller(site.read("next/controller.pem"));
    site.give_node(site.read("next/nodes/n1.pem"));

    CHECK_FALSE(contains(site.controller().err(), "no longer trusted"));
    CHECK(site.headroom({"jobs", "--cert", "next/people/reader.pem"}).status == 0);
    site.put("old.pem", file("certs/people/reader.pem", "next/ca.pem"));
    check_fails(site.headroom({"jobs", "--cert", "old.pem"}), 1, "not trusted there");
    site.check_job_undisturbed();
}

}  // namespace headroom::test
