#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/resource.h>

#include <csignal>

#include "agent/program/address.hpp"
#include "agent/protocol/messages.hpp"
#include "tests/mock_meters/raw_words.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/process.hpp"

namespace headroom::test {
namespace {

constexpr int crowd_of_nodes = 1100;

std::string crowded_site(const std::deque<MockModbus>& meters) {
    std::string text = fmt::format(
        "[[nodes]]\nnames = 'n[1-{}]'\ntype = 'dgx-h100'\nfeeds = ['room']\n"
        "[[domain]]\nname = 'room'\nlimit = '10 MW'\n",
        crowd_of_nodes);
    for (std::size_t at = 0; at < meters.size(); ++at) {
        text += fmt::format(
            "[[domain]]\nname = 'rack{}'\nlimit = '40 kW'\n"
            "meter = {{ profile = 'schneider-pm5100', url = '{}', close_between_polls = true }}\n",
            at, meters[at].url());
    }
    return text;
}

void say_line(const hal::Descriptor& link, const std::string& line) {
    send(link.get(), (line + '\n').c_str(), line.size() + 1, MSG_NOSIGNAL);
}

}  // namespace

TEST_CASE("meters reconnect and are added while nodes hold more descriptors than select takes") {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = 4096;
    if (setrlimit(RLIMIT_NOFILE, &files) != 0) {
        return skip("the limit on open files cannot be raised");
    }
    ScratchFolder folder;
    std::deque<MockModbus> meters;
    meters.emplace_back(serving(schneider_words));
    Process controller({"prlimit", "--nofile=1024:", program_path("headroomd"),
                        folder.write("site.toml", crowded_site(meters)), "--state",
                        folder.path() / "state", "--listen", "127.0.0.1:0", "--api",
                        "127.0.0.1:0"});
    const std::uint16_t port =
        agent::parse_address(controller.await("listening for nodes on ")).value().port;
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    std::vector<hal::Descriptor> links;
    for (int node = 1; node <= crowd_of_nodes; ++node) {
        const hal::Descriptor& link =
            links.emplace_back(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
        REQUIRE(connect(link.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) ==
                0);
        say_line(link, agent::encode(agent::Uplink{agent::Greeting{fmt::format("n{}", node)}}));
    }
    const auto while_linked = [&](const std::function<bool()>& condition) {
        return eventually([&] {
            for (const hal::Descriptor& link : links) {
                say_line(link, "");
            }
            return condition();
        });
    };
    const std::string last = fmt::format("node n{} is connected", crowd_of_nodes);
    REQUIRE(while_linked([&] { return controller.err().find(last) != std::string::npos; }));

    // More than the descriptors that anything else may have left free.
    while (meters.size() < 20) {
        meters.emplace_back(serving(schneider_words));
    }
    folder.write("site.toml", crowded_site(meters));
    controller.signal(SIGHUP);
    for (const MockModbus& meter : meters) {
        REQUIRE(while_linked([&] { return meter.accepted() >= 3 && meter.asked().size() >= 4; }));
    }
    CHECK(controller.running());
}

}  // namespace headroom::test
