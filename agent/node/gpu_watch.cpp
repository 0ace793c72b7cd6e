#include "agent/node/gpu_watch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "agent/node/gpu_store.hpp"
#include "hal/system/clock.hpp"
#include "policy/quantity_text.hpp"
#include "policy/site.hpp"

namespace headroom::agent {
namespace {

/// How long a process's job is believed without asking again.
constexpr Duration gpu_owner_trust = std::chrono::seconds{2};
/// The driver lists a process until it has cleared up after it. One that stays listed for longer
/// is alive where we cannot see it, in another pid namespace.
constexpr Duration gpu_exit_grace = std::chrono::seconds{10};

}  // namespace

GpuWatch::GpuWatch(boost::asio::io_context& io, const GpuOptions& options,
                   const StateFolder& folder, const std::optional<Welcome>& terms, Log& log,
                   Handlers handlers)
    : log_(log), handlers_(std::move(handlers)), may_throttle_(options.allow_throttle) {
    check_gpu_options(options);
    hal::GpuMemory memory = load_gpu_memory(folder, log);
    const auto limited = [](const hal::GpuMemory::Card& card) { return card.own.has_value(); };
    if (!options.allow_throttle && std::ranges::any_of(memory.cards, limited)) {
        log_.warn(
            "an earlier run left GPUs throttled; only --allow-throttle lets this one undo it");
    }
    if (options.blind()) {
        return;
    }
    if (terms && terms->mode == Mode::shadow) {
        memory.throttle.limits.clear();
    }
    held_ = memory.throttle;
    const auto post_look = [this, &io](hal::HostLook look) {
        post(io, [this, look = std::move(look)]() mutable { take(std::move(look)); });
    };
    const auto keep = [&folder, &log](const hal::GpuMemory& changed) {
        save_gpu_memory(folder, changed, log);
    };
    poller_ = std::make_unique<hal::GpuPoller>(
        hal::GpuSettings{.library = options.nvml, .may_set_limits = options.allow_throttle},
        std::move(memory), hal::GpuPoller::Handlers{.on_look = post_look, .keep = keep});
}

void GpuWatch::hold(const Throttle& throttle) {
    held_ = throttle;
    if (poller_) {
        poller_->hold(throttle);
    }
}

bool GpuWatch::limits_read_back() const {
    for (std::size_t gpu = 0; may_throttle_ && gpu < latest_.cards.size(); ++gpu) {
        const GpuSample& sample = latest_.cards[gpu].sample;
        const Power asked = std::max(held_.limit_of(gpu).value_or(max_power), sample.limits.least);
        if (!sample.known || (sample.limits.adjustable && sample.limits.enforced > asked)) {
            return false;
        }
    }
    return true;
}

void GpuWatch::look_now() {
    if (poller_) {
        poller_->look_now();
    }
}

std::string GpuWatch::visible_devices(GpuSet gpus) const {
    std::string list;
    for (std::size_t gpu = 0; gpu < max_gpus_per_node; ++gpu) {
        if (has_gpu(gpus, gpu)) {
            list += list.empty() ? "" : ",";
            list += gpu < latest_.cuda_names.size() ? latest_.cuda_names[gpu] : std::to_string(gpu);
        }
    }
    return list;
}

std::vector<hal::GpuProcess> GpuWatch::processes_of(JobId job) const {
    std::vector<hal::GpuProcess> found;
    for (const hal::CardLook& card : latest_.cards) {
        std::ranges::copy_if(
            card.processes, std::back_inserter(found),
            [&](const hal::GpuProcess& process) { return owners_.at(process.pid).job == job; });
    }
    return found;
}

void GpuWatch::take(hal::HostLook look) {
    log_changes(look);
    const Time now = hal::monotonic_now();
    std::map<pid_t, Owner> owners;
    GpusRead read{.throttle_number = look.throttle_number};
    for (const hal::CardLook& card : look.cards) {
        GpuSample& sample = read.gpus.emplace_back(card.sample);
        for (const hal::GpuProcess& process : card.processes) {
            const auto [entry, is_new] = owners.try_emplace(process.pid);
            Owner& owner = entry->second;
            if (is_new) {
                owner = owner_of(process.pid, now);
            }
            const auto before = owners_.find(process.pid);
            if (owner.stranger && (before == owners_.end() || !before->second.stranger)) {
                log_.warn(fmt::format("GPU {} has process {}, which belongs to no job",
                                      read.gpus.size() - 1, process.pid));
            }
            sample.strangers = sample.strangers || owner.stranger;
            if (owner.job && std::ranges::count(sample.jobs, *owner.job) == 0) {
                sample.jobs.push_back(*owner.job);
            }
        }
    }
    owners_ = std::move(owners);
    latest_ = std::move(look);
    handlers_.on_read(read);
}

GpuWatch::Owner GpuWatch::owner_of(pid_t pid, Time now) const {
    const auto known = owners_.find(pid);
    const Owner before = known != owners_.end() ? known->second : Owner{.confirmed = now};
    if (before.job && now < before.confirmed + gpu_owner_trust) {
        return before;
    }
    if (const std::optional<JobId> job = handlers_.job_of(pid)) {
        return {.job = job, .confirmed = now};
    }
    // One that is exiting can leave its job before it leaves /proc.
    const bool leaving = before.job || !hal::process_info(pid);
    if (leaving && now < before.confirmed + gpu_exit_grace) {
        return before;
    }
    return {.confirmed = before.confirmed, .stranger = true};
}

void GpuWatch::log_changes(const hal::HostLook& look) {
    if (look.cards.size() != latest_.cards.size()) {
        log_.info("watching " + counted(std::ssize(look.cards), "GPU"));
    }
    for (std::size_t gpu = 0; gpu < look.cards.size(); ++gpu) {
        const hal::CardLook& card = look.cards[gpu];
        const hal::CardLook* before = gpu < latest_.cards.size() ? &latest_.cards[gpu] : nullptr;
        if (!card.trouble.empty() && (before == nullptr || before->trouble != card.trouble)) {
            log_.warn(fmt::format("GPU {}{}: {}", gpu, card.sample.known ? "" : " is unknown",
                                  card.trouble));
        }
        const Power limit = card.sample.limits.enforced;
        if (card.sample.known && before != nullptr && before->sample.limits.enforced != limit) {
            log_.info(fmt::format("GPU {} {} a limit of {}", gpu,
                                  before->sample.known ? "has" : "is back, with", to_text(limit)));
        }
    }
}

}  // namespace headroom::agent
