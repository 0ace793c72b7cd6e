#include "agent/kubernetes/kubernetes_companion.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <future>

#include "agent/companion/pod_links.hpp"
#include "agent/daemon/log.hpp"
#include "agent/kubernetes/adapter.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

constexpr std::chrono::milliseconds kubernetes_tick{100};

/// Gives an `Adapter` its cluster, its node agents and its time.
class KubernetesCompanion final : public Companion {
public:
    explicit KubernetesCompanion(const Household& household)
        : household_(household),
          ticker_(household.io),
          freezers_([this](const std::string& node, const FreezePods& order) {
              return household_.pods.send(node, order);
          }) {
        household.pods.on_report([this](const std::string& node, const PodsFrozen& report) {
            if (adapter_) {
                adapter_->take_report(node, report);
            } else {
                freezers_.take(node, report);
            }
        });
    }

    void brief(const std::shared_ptr<const config::SiteFile>& file) override {
        if (adapter_ && (!file->kubernetes || *file->kubernetes != *file_->kubernetes ||
                         (file->site.mode == Mode::shadow) != (file_->site.mode == Mode::shadow))) {
            adapter_->withdraw_alarms();
            disconnect();
        }
        file_ = file;
        if (file->kubernetes && !adapter_) {
            connect(*file->kubernetes);
        }
        if (adapter_) {
            adapter_->brief(file);
        }
    }

    void perform(const Effects& effects) override {
        if (adapter_) {
            adapter_->perform(effects);
        }
    }

    void retire() override { disconnect(); }

private:
    void connect(const kubernetes::Settings& settings) {
        cluster_ = kubernetes::connect_to_cluster(household_.io, settings);
        adapter_.emplace(
            *cluster_, freezers_,
            kubernetes::Adapter::Outlets{
                .tell = [this](const Event& event) { household_.core.tell(event); },
                .log =
                    [this](const std::string& line) { household_.log.info("kubernetes: " + line); },
                .now = [] { return hal::monotonic_now(); }});
        tick_later();
    }

    void disconnect() {
        if (!cluster_) {
            return;
        }
        cluster_->hang_up();
        adapter_.reset();
        std::erase_if(closing_, [](const std::future<void>& one) {
            return one.wait_for(std::chrono::seconds{}) == std::future_status::ready;
        });
        closing_.push_back(
            std::async(std::launch::async, [old = std::move(cluster_)]() mutable { old.reset(); }));
    }

    void tick_later() {
        ticker_.expires_after(kubernetes_tick);
        ticker_.async_wait([this](boost::system::error_code cancelled) {
            if (!cancelled && adapter_) {
                adapter_->tick();
                tick_later();
            }
        });
    }

    Household household_;
    boost::asio::steady_timer ticker_;
    std::shared_ptr<const config::SiteFile> file_;
    kubernetes::Freezers freezers_;
    std::unique_ptr<kubernetes::Cluster> cluster_;
    std::optional<kubernetes::Adapter> adapter_;
    /// Earlier clusters, whose threads may be waiting for a name server.
    std::vector<std::future<void>> closing_;
};

}  // namespace

std::unique_ptr<Companion> make_kubernetes_companion(const Household& household) {
    return std::make_unique<KubernetesCompanion>(household);
}

}  // namespace headroom::agent
