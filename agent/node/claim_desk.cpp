#include "agent/node/claim_desk.hpp"

#include <fmt/core.h>

#include "agent/node/record_file.hpp"
#include "agent/protocol/policy_fields.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

/// Between looks at whether the owners that are not connected still live.
constexpr std::chrono::milliseconds absent_owner_pause{250};

std::string claim_file_name(JobId claim) {
    return fmt::format("claim-{}.json", static_cast<std::uint64_t>(claim));
}

Claim claim_as_it_stands(const ClaimRecord& record) {
    Claim claim = record.claim;
    claim.age = std::max(hal::monotonic_now().time_since_epoch() - record.opened, Duration{});
    return claim;
}

}  // namespace

void fields(auto& field, ClaimRecord& record) {
    field("claim", record.claim);
    field("pid", record.owner.pid, 1);
    field("started", record.owner.started);
    field("boot", record.boot);
    field("opened_us", record.opened);
}

ClaimDesk::ClaimDesk(boost::asio::io_context& io, const StateFolder& folder, RunSocket& socket,
                     const NodeAgent& core, Log& log, Send send)
    : folder_(folder),
      socket_(socket),
      core_(core),
      log_(log),
      send_(std::move(send)),
      next_look_(io) {
    for (const auto& file : std::filesystem::directory_iterator(folder_.path())) {
        const std::string name = file.path().filename();
        if (!name.starts_with("claim-") || !name.ends_with(".json")) {
            continue;
        }
        const std::optional<ClaimRecord> record = load_record<ClaimRecord>(folder_, name, log_);
        if (record && record->boot == boot_ && hal::is_alive(record->owner)) {
            entries_[record->claim.request.id] = {*record};
        } else {
            folder_.remove(name);
        }
    }
    watch_owners();
}

const Claim* ClaimDesk::claim_of(const Caller& caller) const {
    for (const auto& [id, entry] : entries_) {
        if (entry.record.owner.pid == caller.pid && hal::is_alive(entry.record.owner)) {
            return &entry.record.claim;
        }
    }
    return nullptr;
}

Result<void> ClaimDesk::open(const Caller& caller, JobRequest request, const StageAsk& ask) {
    const std::optional<hal::ProcessInfo> owner = hal::process_info(caller.pid);
    if (!owner) {
        return failure("the node agent cannot see this process");
    }
    const auto own = static_cast<std::size_t>(std::ranges::count_if(entries_, [&](const auto& one) {
        return one.second.record.claim.request.user == caller.user;
    }));
    if (exceeds_share(caller.privileged ? 0 : own, entries_.size())) {
        return failure(
            fmt::format("this node has {} jobs that stage files already", entries_.size()));
    }
    const JobId id = request.id;
    entries_[id] = {{.claim = {std::move(request), ask.files},
                     .owner = owner->id,
                     .boot = boot_,
                     .opened = hal::monotonic_now().time_since_epoch()}};
    watch_owners();
    return {};
}

void ClaimDesk::hear(const CallerPtr& caller, const StageAsk& ask) {
    const Claim* claim = claim_of(*caller);
    if (claim == nullptr) {
        return socket_.dismiss(caller);
    }
    if (ask.state == StageState::exited) {
        close(claim->request.id);
        return socket_.dismiss(caller);
    }
    Entry& entry = entries_.at(claim->request.id);
    entry.caller = caller;
    entry.record.claim.files.out_mib = ask.files.out_mib;
    move(entry, std::max(claim->state, ask.state));
    if (next_state(*claim) && !core_.under_controller()) {
        caller->tell(Notice{.text = "waiting for the controller"});
    }
}

void ClaimDesk::part_with(const CallerPtr& caller) {
    for (auto& [id, entry] : entries_) {
        if (entry.caller == caller) {
            entry.caller.reset();
        }
    }
    watch_owners();
}

void ClaimDesk::take(const ToNode& message) {
    if (!core_.under_controller()) {
        return;
    }
    if (in_shadow()) {
        for (auto& [id, entry] : entries_) {
            if (next_state(entry.record.claim)) {
                move(entry, entry.record.claim.state);
            }
        }
    } else if (const auto* order = std::get_if<StageOrder>(&message)) {
        const auto found = entries_.find(order->claim);
        if (found != entries_.end() && next_state(found->second.record.claim) == order->state) {
            move(found->second, order->state);
        }
    } else if (const auto* notice = std::get_if<Notice>(&message)) {
        const auto found = entries_.find(notice->job);
        const CallerPtr caller = found == entries_.end() ? nullptr : found->second.caller;
        if (caller && notice->refused) {
            close(notice->job);
            socket_.refuse(caller, {.text = notice->text, .final = true});
        } else if (caller) {
            caller->tell(*notice);
        }
    }
}

std::vector<Claim> ClaimDesk::claims() const {
    std::vector<Claim> claims;
    claims.reserve(entries_.size());
    for (const auto& [id, entry] : entries_) {
        claims.push_back(claim_as_it_stands(entry.record));
    }
    std::ranges::sort(claims, std::greater{}, &Claim::age);
    return claims;
}

bool ClaimDesk::in_shadow() const {
    const std::optional<Welcome>& terms = core_.terms();
    return terms && terms->mode == Mode::shadow;
}

std::optional<StageState> ClaimDesk::next_state(const Claim& claim) {
    switch (claim.state) {
        case StageState::queued:
            return claim.files.in_mib ? StageState::stage_in : StageState::running;
        case StageState::waiting:
            return StageState::running;
        case StageState::ran:
            return StageState::stage_out;
        default:
            return std::nullopt;
    }
}

/// Stored before it is told, so that a restart cannot forget a transfer that has begun.
void ClaimDesk::move(Entry& entry, StageState state) {
    Claim& claim = entry.record.claim;
    claim.state = state;
    claim.state = in_shadow() ? next_state(claim).value_or(state) : state;
    if (const Result<void> saved = save_record(folder_, claim_file_name(claim.request.id),
                                               entry.record, Outlasts::restart);
        !saved) {
        log_.warn(saved.error() + "; a restart of this agent could lose track of its transfers");
    }
    send_(claim_as_it_stands(entry.record));
    if (entry.caller) {
        entry.caller->tell(Staged{claim.request.id, claim.request.name, claim.state, in_shadow()});
    }
}

void ClaimDesk::close(JobId id) {
    Claim claim = std::move(entries_.extract(id).mapped().record.claim);
    claim.state = StageState::exited;
    folder_.remove(claim_file_name(id));
    send_(claim);
}

void ClaimDesk::watch_owners() {
    if (entries_.empty() || std::exchange(watching_, true)) {
        return;
    }
    next_look_.expires_after(absent_owner_pause);
    next_look_.async_wait([this](boost::system::error_code cancelled) {
        if (cancelled) {
            return;
        }
        watching_ = false;
        for (auto next = entries_.begin(); next != entries_.end();) {
            if (const auto& [id, entry] = *next++;
                !entry.caller && !hal::is_alive(entry.record.owner)) {
                close(id);
            }
        }
        watch_owners();
    });
}

}  // namespace headroom::agent
