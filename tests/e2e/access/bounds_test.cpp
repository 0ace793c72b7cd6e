#include <arpa/inet.h>
#include <poll.h>

#include <boost/asio/io_context.hpp>
#include <deque>

#include "agent/daemon/channel.hpp"
#include "agent/daemon/listener.hpp"
#include "agent/protocol/messages.hpp"
#include "tests/e2e/access/secure_site.hpp"

namespace headroom::test {
namespace {

/// Connects to a loopback port, says something, and then stalls.
class Staller {
public:
    Staller(const std::string& address, std::string_view words) {
        const sockaddr_in server{.sin_family = AF_INET,
                                 .sin_port = htons(agent::parse_address(address).value().port),
                                 .sin_addr = {htonl(INADDR_LOOPBACK)}};
        REQUIRE(connect(socket_, reinterpret_cast<const sockaddr*>(&server), sizeof server) == 0);
        send(socket_, words.data(), words.size(), MSG_NOSIGNAL);
    }
    Staller(const Staller&) = delete;
    Staller& operator=(const Staller&) = delete;
    ~Staller() { close(socket_); }

    [[nodiscard]] bool is_cut_off() const {
        pollfd watch{socket_, POLLRDHUP};
        return poll(&watch, 1, 0) == 1;
    }

private:
    int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
};

std::ptrdiff_t descriptors_of(const Process& process) {
    return std::distance(
        std::filesystem::directory_iterator("/proc/" + std::to_string(process.pid()) + "/fd"), {});
}

}  // namespace

TEST_CASE("crowds that stall are bounded and shut nobody out") {
    SecureSite site;
    Process& controller = site.start_controller();
    const std::ptrdiff_t at_rest = descriptors_of(controller);
    std::deque<Staller> crowd;
    for (int count = 0; count < 150; ++count) {
        // The start of a TLS record, a heartbeat, and the start of a request.
        crowd.emplace_back(site.listen(), "\x16\x03\x01");
        crowd.emplace_back(site.listen(), "\n");
        crowd.emplace_back(site.api(), "\x16\x03\x01");
        crowd.emplace_back(site.api(), "GET /v1/sta");
    }
    controller.await("refused a node agent at 127.0.0.1: too many connections are waiting");
    CHECK(site.headroom({"jobs", "--cert", "certs/people/reader.pem"}).status == 0);
    CHECK(site.headroom({"jobs"}).status == 0);
    Process agent = site.agent("n1", "certs/nodes/n1.pem");
    agent.await("joined the controller");
    CHECK(descriptors_of(controller) - at_rest <= 2 * (2 + 16) + 2 * 128 + 2);

    controller.await("it took too long to say who it is");
    CHECK(eventually([&] { return std::ranges::all_of(crowd, &Staller::is_cut_off); }));
    CHECK_FALSE(contains(controller.err(), "n1 is lost"));
}

TEST_CASE("lines and jobs are bounded before and after a greeting") {
    using namespace agent;
    SecureSite site;
    Process& controller = site.start_controller();
    const auto as_n1 = [&](const std::string& lines) {
        return site.converse_as("certs/nodes/n1.pem", lines);
    };
    CHECK_FALSE(
        contains(as_n1(std::string(longest_greeting_line, ' ') + opening_of("n1")), "welcome"));
    CHECK_FALSE(contains(controller.err(), "is connected"));
    CHECK(contains(as_n1(opening_of("n1") + std::string(longest_link_line, ' ')), "welcome"));
    controller.await("node n1 is lost: a message is too long");

    std::string flood = opening_of("n1");
    for (std::uint64_t id = 1; id <= most_parts_known + 1; ++id) {
        const JobRequest request{
            .id = JobId{id}, .name = std::to_string(id), .parts = {{.gpus = 1}}};
        flood += encode(Uplink{Submit{request}}) + '\n';
    }
    std::ignore = as_n1(flood + std::string(100'000, '\n'));
    controller.await("node n1 is lost: a node may have at most 4000 jobs");
}

TEST_CASE("another version of the protocol is refused in words that any version can read") {
    using namespace agent;
    SecureSite site;
    site.start_controller();
    std::string reply =
        site.converse_as("certs/nodes/n1.pem", R"({"version":2,"type":"greeting","node":"n1"})"
                                               "\n");
    const std::string_view ours = R"("version":1)";
    reply.replace(reply.find(ours), ours.size(), R"("version":7)");
    CHECK(contains(std::get<Refusal>(decode<Downlink>(reply).value()).text,
                   "it is of version 2, and this program reads version 1"));
}

TEST_CASE("an agent gives up on a controller that never welcomes it and tries again") {
    using namespace agent;
    boost::asio::io_context io;
    int links = 0;
    const Listener aloof(io, Address{"127.0.0.1", 0}, [&](Socket socket) {
        ++links;
        const auto channel = std::make_shared<Channel>(std::move(socket), longest_link_line);
        channel->start({.on_line = [](std::string_view /*line*/) {},
                        .on_lost = [](const std::string& /*why*/) {}});
        channel->start_heartbeats();
    });
    const ScratchFolder folder;
    Process node({program_path("headroom-node"), "--name", "n1", "--controller",
                  to_text(aloof.address()), "--state", folder.path(), "--nvml", "none"});
    CHECK(eventually([&] {
        io.poll();
        return links == 2;
    }));
    node.await("it does not welcome this node");
}

TEST_CASE("a channel drops a peer that does not read") {
    std::array<int, 2> ends{};
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
    boost::asio::io_context io;
    const agent::Socket deaf(io, {AF_UNIX, 0}, ends[0]);
    const auto channel =
        std::make_shared<agent::Channel>(agent::Socket(io, {AF_UNIX, 0}, ends[1]), 1000);
    std::string lost;
    channel->start({.on_lost = [&](const std::string& why) { lost = why; }});
    for (int lines = 0; lost.empty() && lines < 100'000; ++lines) {
        channel->send(std::string(900, 'x'));
        io.poll();
    }
    CHECK(lost == "it does not read what it is sent");
}

}  // namespace headroom::test
