#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "agent/protocol/messages.hpp"
#include "tests/live_site/live_site.hpp"

namespace headroom::test {
namespace {

void check_refused(const Finished& finished, int status, const char* cause) {
    CHECK(finished.status == status);
    CHECK_MESSAGE(contains(finished.err, cause), finished.err);
    CHECK(std::ranges::count(finished.err, '\n') == 1);
    CHECK(finished.out.empty());
}

Finished run_headroomd(const std::string& site, const std::string& state,
                       const std::string& listen = "127.0.0.1:0",
                       const std::string& api = "127.0.0.1:0") {
    return run(
        {program_path("headroomd"), site, "--state", state, "--listen", listen, "--api", api});
}

/// The status of the API's reply.
std::string status_of(const LiveSite& site, std::string_view request, std::string_view headers,
                      std::string_view body = "") {
    return converse("TCP:" + site.api(),
                    fmt::format("{} HTTP/1.1\r\n{}\r\nContent-Length: {}\r\n\r\n{}", request,
                                headers, body.size(), body))
        .substr(std::string_view("HTTP/1.1 ").size(), 3);
}

}  // namespace

TEST_CASE("the controller refuses bad flags and files") {
    ScratchFolder folder;
    const std::string site = folder.write("site.toml", site_text({}));
    const std::string state = folder.path() / "state";
    check_refused(run_headroomd(site, state, "0.0.0.0:0"), 2, "not a loopback address");
    check_refused(run_headroomd(site, state, "127.0.0.1:0", "[::]:0"), 2, "not a loopback address");
    check_refused(run_headroomd(site, state, "7410"), 2, "HOST:PORT");
    check_refused(run_headroomd(site, site), 2, "cannot keep state in");
    check_refused(run_headroomd(folder.path() / "absent.toml", state), 2, "absent.toml");
    check_refused(
        run_headroomd(folder.write("bad.toml", site_text({.rack1 = "derat = 0.8"})), state), 2,
        "bad.toml:26:");
}

TEST_CASE("a state folder or a port serves one daemon") {
    const LiveSite site;
    check_refused(run_headroomd(site.path("site.toml"), site.path("controller")), 1,
                  "another headroomd");
    check_refused(run_headroomd(site.path("site.toml"), site.path("other"), site.listen()), 1,
                  "cannot listen on");
    check_refused(run(site.agent_words("n1", "n1")), 1, "another headroom-node");
    CHECK(site.headroom({"run", "true"}).status == 0);
}

TEST_CASE("an agent with an unknown name is refused and a twin evicts nobody") {
    LiveSite site;
    const Finished unknown = run(site.agent_words("n3", "n3"));
    CHECK(unknown.status == 2);
    CHECK(contains(unknown.err, R"(the site has no node "n3")"));

    Process twin(site.agent_words("n1", "twin"));
    twin.await("another agent is connected as n1");
    CHECK(site.headroom({"run", "true"}).status == 0);
    CHECK_FALSE(contains(site.controller().err(), "is lost"));
    site.agent("n1").signal(SIGTERM);
    twin.await("joined the controller");
}

TEST_CASE("the commands refuse bad input with its cause") {
    LiveSite site;
    check_refused(site.headroom({"limit", "rack", "3kW"}), 2, "did you mean");
    check_refused(site.headroom({"limit", "rack1", "3"}), 2, "has no unit");
    check_refused(site.headroom({"limit", "rack1", "5kW"}), 2, "above the 4.5 kW");
    check_refused(site.headroom({"limit", "rack1", "5A"}), 2, "no limit on current");
    check_refused(site.headroom({"limit", "rack1"}), 2, "give a limit");
    check_refused(site.headroom({"limit", "rack1", "3kW", "--clear"}), 2, "excludes");
    check_refused(site.headroom({"limit", "rack1", "3kW", "--for", "0s"}), 2, "--for");
    check_refused(site.headroom({"why", "a b/c?"}), 2, R"(no job "a b/c?")");
    check_refused(site.headroom({"run", "--gpus", "two", "--", "true"}), 2, "--gpus");
    check_refused(site.headroom({"run", "--gpu", "2", "--", "true"}), 2, "--gpu");
    check_refused(site.headroom({"run", "--"}), 2, "CMD");
    check_refused(run_headroom({"run", "true"}, site.on("absent")), 1, "no node agent answers");
    site.controller().signal(SIGTERM);
    CHECK(site.controller().wait().status == 0);
    check_refused(site.headroom({"status"}), 1, "no controller answers");
}

TEST_CASE("the API refuses what a web page could send") {
    const LiveSite site;
    const std::string put = "PUT /v1/domains/rack1/limit";
    const std::string json = "Host: localhost\r\nContent-Type: application/json; charset=utf-8";
    const std::string body = R"({"power_w": 2000})";
    CHECK(status_of(site, "GET /v1/status", "Host: site.invalid") == "403");
    CHECK(status_of(site, put, "Host: localhost.invalid\r\nContent-Type: application/json", body) ==
          "403");
    CHECK(status_of(site, put, "Host: [::1]:80\r\nContent-Type: text/plain", body) == "415");
    CHECK(status_of(site, "POST /v1/domains/rack1/limit", json, body) == "405");
    CHECK(status_of(site, "GET /v2", json) == "404");
    for (const char* bad : {"", "[]", "{}", R"({"power_w": -1})", R"({"power_w": "2 kW"})",
                            R"({"power_w": 1e300})", R"({"power_w": 2000, "for": 5})"}) {
        CHECK(status_of(site, put, json, bad) == "400");
    }
    CHECK(status_of(site, put, json, std::string(5000, ' ')) == "413");
    CHECK(site.json({"status"}).at("domains").at(1).at("limit_w") == 4500);
    CHECK(status_of(site, put, json, body) == "200");
    CHECK(site.json({"status"}).at("domains").at(1).at("limit_w") == 2000);
}

TEST_CASE("the daemons refuse messages that are garbled or out of turn") {
    using namespace agent;
    const LiveSite site;
    Family job(site, "n1", "job");
    job.await_work();
    const std::string link = "TCP:" + site.listen();
    const std::string local = "UNIX-CONNECT:" + site.path("n1/node.sock").string();
    CHECK(contains(converse(link, "GET / HTTP/1.1\n"), "not a JSON object"));
    CHECK(contains(converse(link, "{\"version\":99}\n"), "version 99"));
    CHECK(contains(converse(link, encode(Uplink{Hello{}}) + '\n'), "opens with one greeting"));
    CHECK(contains(converse(local, encode(FromRun{Forked{job.run().pid()}}) + '\n'), "no start"));
    CHECK(contains(converse(local, encode(FromRun{Rejoin{JobId{1}}}) + '\n'), "no record"));
    CHECK(converse(local, std::string(longest_local_line * 2, 'x')).empty());
    job.await_work();
    CHECK(site.headroom({"run", "true"}).status == 0);
}

TEST_CASE("a log that nobody reads does not stall the controller") {
    ScratchFolder folder;
    const std::string site = folder.write("site.toml", site_text({}));
    // The reader stops after the third line, but keeps the pipe open.
    Process controller({"bash", "-c", R"(exec "$@" 2> >(head -n 3; exec sleep 1000))", "bash",
                        program_path("headroomd"), site, "--state", folder.path() / "state",
                        "--listen", "127.0.0.1:0", "--api", "127.0.0.1:0"});
    const std::string listen = controller.await("listening for nodes on ");
    const std::string api = controller.await("serving the API on ");
    // Each refusal is a line of the log, and together they are several times what a pipe holds.
    std::string requests = agent::encode(agent::Uplink{agent::Greeting{"n1"}}) + '\n' +
                           agent::encode(agent::Uplink{Hello{}}) + '\n';
    for (std::uint64_t id = 1; id <= 3000; ++id) {
        const JobRequest too_big{
            .id = JobId{id}, .name = std::to_string(id), .parts = {{.gpus = 9}}};
        requests += agent::encode(agent::Uplink{Submit{too_big}}) + '\n';
    }
    CHECK(contains(converse("TCP:" + listen, requests), R"("job":2900,)"));
    CHECK(run_headroom({"status", "--api", api}).status == 0);
    controller.signal(SIGTERM);
    CHECK(controller.wait().status == 0);
}

}  // namespace headroom::test
