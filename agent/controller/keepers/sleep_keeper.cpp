#include "agent/controller/keepers/sleep_keeper.hpp"

#include <fmt/core.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "agent/controller/api/api_paths.hpp"
#include "agent/controller/api/order_body.hpp"
#include "agent/controller/keepers/sleep_file.hpp"
#include "agent/controller/keepers/sleep_views.hpp"
#include "agent/controller/keepers/switchboard.hpp"
#include "agent/controller/names.hpp"
#include "config/names.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

constexpr Duration between_failed_sleep_saves = std::chrono::seconds{2};

/// How long a node has been empty changes with every job, and is not read back.
bool is_worth_saving(SleepRecord before, const SleepRecord& after) {
    before.since = after.state == PowerState::on ? after.since : before.since;
    return before != after;
}

Result<std::vector<NodeId>> nodes_to_wake(const Site& site, const std::string& pattern) {
    const Result<std::vector<std::string>> names = config::expand_names(pattern, site.nodes.size());
    if (!names) {
        return failure(names.error());
    }
    std::vector<NodeId> nodes;
    nodes.reserve(names->size());
    for (const std::string& name : *names) {
        const Result<NodeId> node = find_named(site.nodes, "node", name);
        if (!node) {
            return failure(node.error());
        }
        nodes.push_back(*node);
    }
    return nodes;
}

class SleepKeeper final : public Companion {
public:
    explicit SleepKeeper(const Household& household)
        : household_(household), records_(load_sleep_records(household.folder)) {}

    void brief(const std::shared_ptr<const config::SiteFile>& file) override {
        const bool first = !std::exchange(briefed_, true);
        if (!site().sleep && records_.empty() && !switchboard_) {
            return;
        }
        if (!switchboard_) {
            writer_.emplace(1);
            switchboard_.emplace(household_.io, household_.log,
                                 [this](const auto& node, const auto& news) { hear(node, news); });
        }
        ids_.clear();
        for (const NodeId node : site().nodes.ids()) {
            ids_.emplace(site().nodes[node].name, node);
        }
        forget_the_dropped();
        for (const auto& [name, record] : records_) {
            household_.core.tell(SleepEvent{ids_.at(name), record});
            switchboard_->follow(name, record.state);
        }
        switchboard_->use(site().mode != Mode::shadow ? file->sleep_commands : nullptr);
        for (const auto& [name, record] : records_) {
            // The last controller may have stopped between storing this and acting on it.
            if (first && record.state == PowerState::booting &&
                hal::monotonic_now() < record.since + site().sleep->boot_timeout) {
                switchboard_->order(name, true, never);
            }
        }
    }

    void perform(const Effects& effects) override {
        for (const auto& [node, record, to] : effects.sleep_changes) {
            const std::string& name = site().nodes[node].name;
            unsaved_ = is_worth_saving(std::exchange(records_[name], record), record) || unsaved_;
            switchboard_.value().follow(name, record.state);
            if (to == SleepChange::Switch::on) {
                unsaved_orders_.push_back({name, true, record.since + site().sleep->boot_timeout});
            } else if (to == SleepChange::Switch::off) {
                // Begun much later, it could turn off a node that has been given jobs again.
                unsaved_orders_.push_back(
                    {name, false, record.since + (site().sleep->shutdown_timeout / 2)});
            }
        }
        save_if_due();
    }

    bool serve(const HttpRequest& request, const Respond& respond) override {
        if (!matches(request.path, {"v1", "nodes", "*", "wake"})) {
            return false;
        }
        respond(take_wake_call(request));
        return true;
    }

    void retire() override {
        switchboard_.reset();
        if (writer_) {
            writer_->join();
            if (const Result<void> saved = save_sleep_records(household_.folder, records_);
                !saved) {
                household_.log.warn(saved.error());
            }
        }
    }

private:
    struct SwitchOrder {
        std::string node;
        bool on = false;
        Time latest;
    };

    [[nodiscard]] const Site& site() const { return household_.core.controller().site(); }

    void hear(const std::string& name, const Switchboard::News& news) {
        if (const auto node = ids_.find(name); node != ids_.end()) {
            std::visit(
                [&](const auto& what) {
                    household_.core.tell(SleepEvent{node->second, what});
                },
                news);
        }
    }

    void forget_the_dropped() {
        std::erase_if(records_, [&](const auto& stored) {
            const auto& [name, record] = stored;
            if (site().sleep && ids_.contains(name)) {
                return false;
            }
            if (record.state != PowerState::on) {
                household_.log.warn(fmt::format(
                    "{} was {}, and the site file no longer lets it sleep: turn it on by hand",
                    name, name_of(record.state)));
            }
            switchboard_.value().follow(name, PowerState::on);
            unsaved_ = true;
            return true;
        });
    }

    /// A switch is worked only once its node's new state is on disk, so that no crash leaves a
    /// node that draws power counted as off.
    void save_if_due() {
        if (!unsaved_ || saving_) {
            return;
        }
        unsaved_ = false;
        saving_ = true;
        post(writer_.value(),
             [this, records = records_, orders = std::exchange(unsaved_orders_, {})] {
                 post(household_.io,
                      [this, orders, saved = save_sleep_records(household_.folder, records)] {
                          take_saved(saved, orders);
                      });
             });
    }

    void take_saved(const Result<void>& saved, const std::vector<SwitchOrder>& orders) {
        saving_ = false;
        if (std::exchange(failing_, !saved) != !saved) {
            household_.core.tell(
                Trouble{AlarmKind::store_failing, sleep_file_name,
                        saved ? "" : saved.error() + "; a restart would forget which nodes sleep"});
        }
        for (const auto& [node, on, latest] : orders) {
            switchboard_.value().order(node, on, latest);
        }
        if (!saved) {
            save_again_soon();
        }
        save_if_due();
    }

    /// Nodes may sleep for weeks without another change to write.
    void save_again_soon() {
        retry_.expires_after(between_failed_sleep_saves);
        retry_.async_wait([this](boost::system::error_code cancelled) {
            if (!cancelled) {
                unsaved_ = true;
                save_if_due();
            }
        });
    }

    HttpReply take_wake_call(const HttpRequest& request) {
        if (request.method != "PUT" && request.method != "DELETE") {
            return refused(405, "a wake-up call takes PUT or DELETE");
        }
        if (!site().sleep) {
            return refused(400,
                           "the site file has no [sleep] table, so no node is turned off or on");
        }
        const Result<std::vector<NodeId>> nodes = nodes_to_wake(site(), request.path[2]);
        if (!nodes) {
            return refused(404, nodes.error());
        }
        // It ends as a mark does.
        const Result<Order> terms = request.method == "DELETE"
                                        ? Order{Mark{}}
                                        : read_order(Mark{}, request.body, hal::monotonic_now());
        if (!terms) {
            return refused(400, terms.error());
        }
        for (const NodeId node : *nodes) {
            household_.core.tell(SleepEvent{node, KeepOn{std::get<Mark>(*terms).until}});
        }
        household_.core.settle();
        return {.body = json_text(
                    wake_view(household_.core.controller(), *nodes, hal::monotonic_now()))};
    }

    Household household_;
    SleepRecords records_;
    std::map<std::string, NodeId> ids_;
    std::vector<SwitchOrder> unsaved_orders_;
    bool briefed_ = false;
    bool unsaved_ = false;
    bool saving_ = false;
    bool failing_ = false;
    boost::asio::steady_timer retry_{household_.io};
    /// A site whose nodes never sleep starts no threads for these.
    std::optional<Switchboard> switchboard_;
    std::optional<boost::asio::thread_pool> writer_;
};

}  // namespace

std::unique_ptr<Companion> make_sleep_keeper(const Household& household) {
    return std::make_unique<SleepKeeper>(household);
}

}  // namespace headroom::agent
