#include "tests/e2e/access/secure_site.hpp"

#include <fmt/core.h>

#include <boost/json/parse.hpp>

#include "agent/program/json_text.hpp"
#include "agent/protocol/messages.hpp"

namespace headroom::test {
namespace {

constexpr const char* secure_site_text = R"(
nodes = [{ names = "n[1-2]", type = "dgx-h100", feeds = ["rack"] }]
domain = [{ name = "rack", limit = "9 kW" }]
)";

Words with_cert(Words words, const std::string& cert) {
    return followed_by(std::move(words), cert.empty() ? Words{} : Words{"--cert", cert});
}

std::string port_in(const std::string& address) { return address.substr(address.rfind(':') + 1); }

}  // namespace

SecureSite::SecureSite(const Words& init_flags) {
    folder_.write("site.toml", secure_site_text);
    certs(followed_by({"init", "site.toml"}, init_flags));
}

std::filesystem::path SecureSite::path(std::string_view name) const {
    return folder_.path() / name;
}

std::string SecureSite::read(std::string_view name) const { return contents_of(path(name)); }

void SecureSite::put(std::string_view name, std::string_view contents) {
    rename(folder_.write("draft", contents), path(name));
}

Process& SecureSite::start_controller(const std::string& cert, const std::string& host) {
    const Words words{program_path("headroomd"),
                      "site.toml",
                      "--state",
                      "controller",
                      "--listen",
                      host + ":0",
                      "--api",
                      host + ":0"};
    controller_.emplace(followed_by(prefix_, with_cert(words, cert)),
                        Surroundings{.folder = path("")});
    listen_port_ = port_in(controller_->await("listening for nodes on "));
    api_port_ = port_in(controller_->await("serving the API on "));
    return *controller_;
}

std::string SecureSite::listen(const std::string& host) const { return host + ':' + listen_port_; }
std::string SecureSite::api(const std::string& host) const { return host + ':' + api_port_; }

Process SecureSite::agent(const std::string& node, const std::string& cert,
                          const std::string& host) const {
    return start(with_cert({program_path("headroom-node"), "--name", node, "--controller",
                            listen(host), "--state", node, "--nvml", "none", "--no-cgroups"},
                           cert));
}

Process SecureSite::start(const Words& words, std::string input) const {
    return Process(followed_by(prefix_, words),
                   {.environment = {"HEADROOM_API=" + api(), "HEADROOM_SOCKET=n1/node.sock",
                                    "HEADROOM_CERT=", "no_proxy=*"},
                    .folder = path(""),
                    .input = std::move(input)});
}

Process SecureSite::start_headroom(const Words& words) const {
    return start(followed_by({program_path("headroom")}, words));
}

Finished SecureSite::headroom(const Words& words) const { return start_headroom(words).wait(); }

std::string SecureSite::certs(const Words& words) const {
    const Finished finished = headroom(followed_by({"certs"}, words));
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
    return finished.out;
}

std::string SecureSite::alarms() const {
    return agent::json_text(boost::json::parse(headroom({"status", "--json"}).out).at("alarms"));
}

std::string SecureSite::converse_as(const std::string& cert, const std::string& lines) const {
    return start({"socat", "-t", "30", "-",
                  fmt::format("OPENSSL:{},cert={},cafile=certs/ca.pem", listen(), cert)},
                 lines)
        .wait()
        .out;
}

void check_fails(const Finished& finished, int status, std::string_view cause) {
    CHECK_MESSAGE(finished.status == status, finished.err);
    CHECK_MESSAGE(contains(finished.err, cause), finished.err);
}

std::string opening_of(const std::string& node) {
    using namespace agent;
    return encode(Uplink{Greeting{node}}) + '\n' + encode(Uplink{Hello{}}) + '\n';
}

}  // namespace headroom::test
