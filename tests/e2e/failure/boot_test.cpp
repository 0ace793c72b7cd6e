#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <fstream>

#include "hal/system/descriptor.hpp"
#include "sim/standin/host.hpp"
#include "tests/e2e/failure/failing_site.hpp"

namespace headroom::test {
namespace {

/// Stands where systemd would, and hears what a daemon tells it.
class NotifySocket {
public:
    explicit NotifySocket(const std::filesystem::path& path)
        : variable_("NOTIFY_SOCKET=" + path.string()),
          socket_(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
        sockaddr_un address{.sun_family = AF_UNIX};
        path.native().copy(address.sun_path, sizeof address.sun_path - 1);
        REQUIRE(bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0);
    }

    [[nodiscard]] const std::string& variable() const { return variable_; }
    [[nodiscard]] bool heard(std::string_view words) {
        std::array<char, 1024> block{};
        for (ssize_t size = 0; (size = read(socket_.get(), block.data(), block.size())) > 0;) {
            said_.append(block.data(), static_cast<std::size_t>(size));
        }
        return contains(said_, words);
    }

private:
    std::string variable_;
    hal::Descriptor socket_;
    std::string said_;
};

/// A host that has lost power: its agent is gone, its GPUs have forgotten their limits, and all
/// that was not synced is left from another boot.
class RebootedHost {
public:
    RebootedHost(LiveSite& site, std::string node, std::string_view cards)
        : gpus(site.path(cards)),
          systemd(site.path(node + ".notify")),
          site_(site),
          node_(std::move(node)) {
        crash(site.agent(node_));
        const std::filesystem::path file = site.path(node_) / "lease.json";
        std::string lease = contents_of(file);
        const std::string boot = hal::boot_id();
        std::ofstream(file) << lease.replace(lease.find(boot), boot.size(), "an earlier boot");
        std::ofstream(site.path(node_) / "node.json") << "";
        for (std::size_t gpu = 0; gpu < gpus.gpus(); ++gpu) {
            remove(gpus.path(standin::file_of("limit", gpu)));
        }
    }

    Process& start_agent() {
        Surroundings surroundings = site_.on(node_);
        surroundings.environment.push_back(systemd.variable());
        return agent_.emplace(site_.agent_words(node_, node_), surroundings);
    }

    /// The sum of its GPUs' limits, at the moment that a scheduler would be started.
    Power limits_when_ready() {
        REQUIRE_MESSAGE(eventually([&] { return systemd.heard("READY=1"); }), agent_->err());
        return limits();
    }

    [[nodiscard]] Power limits() const {
        Power sum;
        for (std::size_t gpu = 0; gpu < gpus.gpus(); ++gpu) {
            sum += gpus.enforced_limit(gpu);
        }
        return sum;
    }

    standin::Host gpus;
    NotifySocket systemd;

private:
    LiveSite& site_;
    std::string node_;
    std::optional<Process> agent_;
};

}  // namespace

TEST_CASE("every node reboots with no controller and fits the limit before it is ready") {
    LiveSite site({.room_limit = "4 kW",
                   .control = R"(lease = "4 min",)",
                   .standin_gpus = true,
                   .standin_gpus_on_n2 = true,
                   .allow_throttle = true});
    await_allowance(site, "n1", watts(900), watts(1100));
    await_allowance(site, "n2", watts(900), watts(1100));
    crash(site.controller());
    RebootedHost prompt(site, "n1", "cards");
    RebootedHost late(site, "n2", "cards2");
    late.gpus.write("driver", "off");

    prompt.start_agent();
    late.start_agent().await("the lease has ended");
    const Power prompt_limits = prompt.limits_when_ready();
    CHECK_FALSE(late.systemd.heard("READY=1"));
    late.gpus.write("driver", "loaded");
    // The nodes idle at 2 kW together.
    CHECK(prompt_limits + late.limits_when_ready() <= watts(2000));

    Process& restarted = prompt.start_agent();
    restarted.await("ready for schedulers");
    CHECK(contains(restarted.err(), "the lease has ended"));
    CHECK(prompt.limits() == prompt_limits);

    site.start_controller();
    CHECK(eventually([&] { return prompt.limits() + late.limits() == standin::most_limit * 8; }));
}

}  // namespace headroom::test
