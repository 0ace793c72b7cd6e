#include "agent/node/pod_freezer.hpp"

#include <boost/asio/io_context.hpp>

#include "agent/node/record_file.hpp"
#include "hal/processes/enclosure.hpp"
#include "hal/processes/pod_cgroups.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {

struct FrozenPodsFile {
    std::vector<std::string> cgroups;
};

void fields(auto& field, FrozenPodsFile& file) {
    field("cgroups", file.cgroups, most_pods_on_node);
}

namespace {

constexpr const char* frozen_pods_name = "pods.json";
constexpr Duration longest_pod_freezing = std::chrono::seconds{1};
constexpr Duration pod_freezing_pause = std::chrono::milliseconds{5};

/// A pod that has ended, or a host that has booted, leaves none frozen.
std::map<JobId, std::filesystem::path> load_frozen_pods(const StateFolder& folder, Log& log) {
    std::map<JobId, std::filesystem::path> held;
    const auto file = load_record<FrozenPodsFile>(folder, frozen_pods_name, log);
    for (const std::string& cgroup : file.value_or(FrozenPodsFile{}).cgroups) {
        const std::optional<JobId> pod = hal::pod_of_cgroup(cgroup);
        if (pod && hal::cgroup_enclosure(cgroup)->frozen()) {
            held[*pod] = cgroup;
        }
    }
    return held;
}

}  // namespace

PodFreezer::PodFreezer(boost::asio::io_context& io, std::filesystem::path root,
                       const StateFolder& folder, Log& log, Send send)
    : retry_(io),
      root_(std::move(root)),
      folder_(folder),
      log_(log),
      send_(std::move(send)),
      held_(load_frozen_pods(folder, log)) {}

void PodFreezer::open_link() {
    // A freeze that is cut short here is finished by the kernel.
    pending_.clear();
    report(0);
}

void PodFreezer::take(const FreezePods& order) {
    pending_.push_back({order, hal::monotonic_now() + longest_pod_freezing});
    if (pending_.size() == 1) {
        pursue();
    }
}

void PodFreezer::thaw_all() {
    pending_.clear();
    if (held_.empty()) {
        return;
    }
    for (const auto& [pod, cgroup] : std::map(held_)) {
        thaw(pod);
    }
    keep();
    report(0);
}

void PodFreezer::pursue() {
    while (!pending_.empty() && attempt(pending_.front())) {
        keep();
        report(pending_.front().order.number);
        pending_.pop_front();
    }
    if (!pending_.empty()) {
        retry_.expires_after(pod_freezing_pause);
        retry_.async_wait([this](boost::system::error_code cancelled) {
            if (!cancelled) {
                pursue();
            }
        });
    }
}

/// Returns whether the order is over.
bool PodFreezer::attempt(const Pending& pending) {
    const std::vector<JobId>& pods = pending.order.pods;
    if (!pending.order.frozen) {
        std::ranges::for_each(pods, [&](JobId pod) { thaw(pod); });
        return true;
    }
    const std::size_t before = held_.size();
    for (const auto& [pod, cgroup] : hal::pod_cgroups(root_)) {
        if (std::ranges::count(pods, pod) > 0 && !hal::cgroup_enclosure(cgroup)->frozen()) {
            log_.info("freezing " + cgroup.string());
            held_[pod] = cgroup;
        }
    }
    if (held_.size() != before) {
        keep();  // First, so that no pod is ever frozen and forgotten.
    }
    const bool late = hal::monotonic_now() > pending.deadline;
    bool over = true;
    for (const JobId pod : pods) {
        const auto found = held_.find(pod);
        if (found == held_.end() || hal::cgroup_enclosure(found->second)->freeze()) {
            continue;
        }
        if (late) {
            log_.warn(found->second.string() + " does not freeze");
            thaw(pod);
        }
        over = over && late;
    }
    return over;
}

void PodFreezer::thaw(JobId pod) {
    if (const auto found = held_.find(pod); found != held_.end()) {
        const auto processes = hal::cgroup_enclosure(found->second);
        if (processes->thaw() || !processes->frozen()) {
            log_.info("thawed " + found->second.string());
            held_.erase(found);
        }
    }
}

void PodFreezer::keep() {
    FrozenPodsFile file;
    file.cgroups.reserve(held_.size());
    for (const auto& [pod, cgroup] : held_) {
        file.cgroups.push_back(cgroup);
    }
    if (const auto saved = save_record(folder_, frozen_pods_name, file, Outlasts::restart);
        !saved) {
        log_.warn(saved.error());
    }
}

void PodFreezer::report(std::uint32_t number) {
    std::erase_if(held_,
                  [](const auto& pod) { return !hal::cgroup_enclosure(pod.second)->frozen(); });
    PodsFrozen frozen{number};
    frozen.pods.reserve(held_.size());
    for (const auto& [pod, cgroup] : held_) {
        frozen.pods.push_back(pod);
    }
    send_(frozen);
}

bool thaw_pods_by_hand(const StateFolder& folder, Log& log) {
    bool done = true;
    for (const auto& [pod, cgroup] : load_frozen_pods(folder, log)) {
        const bool thawed = hal::cgroup_enclosure(cgroup)->thaw();
        fmt::print("{} {}\n", cgroup.filename().string(),
                   thawed ? "is thawed" : "could not be thawed");
        done = done && thawed;
    }
    return done;
}

}  // namespace headroom::agent
