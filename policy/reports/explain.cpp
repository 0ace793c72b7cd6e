#include "policy/reports/explain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "policy/quantity_text.hpp"
#include "policy/queue/line.hpp"
#include "policy/queue/prospects.hpp"
#include "policy/sleep/sleep_words.hpp"

namespace headroom {

Hold Explainer::diagnose(const Job& job) {
    const Hold& last = job.line->hold;
    if (last.reason == HoldReason::starting) {
        return last;
    }
    if (placer_.place(job, View::to_start(ledger_, nothing_, nullptr))) {
        Hold hold = last;
        const bool own =
            last.reason == HoldReason::resting || last.reason == HoldReason::faster_node;
        hold.reason = own ? last.reason : HoldReason::reserved;
        return hold;
    }
    Hold hold = placer_.hold();
    hold.limit = hold.row ? ledger_.account(*hold.row).limit_for_grants() : hold.limit;
    if (!hold.row) {
        hold.reason = name_shortage(job, ledger_);
    } else if (const Account& account = ledger_.account(*hold.row);
               account.observed.for_admission > account.budget() + account.margin) {
        hold.reason = HoldReason::meter;
    }
    return hold;
}

std::string Explainer::describe(const Job& job, const Hold& hold) const {
    return describe_hold(job, hold) + describe_sleepers(job, hold, ledger_);
}

std::string Explainer::describe_hold(const Job& job, const Hold& hold) const {
    const Site& site = ledger_.site();
    const auto shortfall = [&](std::string_view judged_by) {
        const Row& row = ledger_.wiring().rows[*hold.row];
        const std::string missing =
            row.phase
                ? fmt::format("{} ({})", to_text(site, row, hold.missing), to_text(hold.missing))
                : to_text(hold.missing);
        return fmt::format("waiting for power: {} is limited to {}, and is {} short {}",
                           name_of(site, row), to_text(site, row, hold.limit), missing, judged_by);
    };
    switch (hold.reason) {
        case HoldReason::starting:
            return site.schedulers.empty()
                       ? "waiting for the controller to hear from its nodes and meters"
                       : "waiting for the controller to hear from its nodes, meters and schedulers";
        case HoldReason::node_down:
            return "waiting for a node to connect, or to be back in service";
        case HoldReason::budget:
            if (const Power doubt = ledger_.account(*hold.row).doubt(); doubt > Power{}) {
                return shortfall(
                    fmt::format("by its budget, with {} kept for nodes that are unheard",
                                to_text(site, ledger_.wiring().rows[*hold.row], doubt)));
            }
            return shortfall(job.request.parts[0].margin > Power{}
                                 ? "by its budget, with a margin for predictions that are too low"
                                 : "by its budget");
        case HoldReason::meter:
            if (const Power ramping = ledger_.account(*hold.row).observed.ramping;
                ramping > Power{}) {
                return shortfall(
                    fmt::format("by its meter, with {} added for jobs that have just started",
                                to_text(site, ledger_.wiring().rows[*hold.row], ramping)));
            }
            return shortfall("by its meter");
        case HoldReason::reserved:
            return hold.row ? shortfall("after what is kept for a job that goes first")
                            : "waiting behind a job that goes first";
        case HoldReason::faster_node:
            return "waiting for a faster node, on which it should end sooner";
        case HoldReason::resting:
            if (!hold.row) {
                return "waiting to try its restore again";
            }
            return fmt::format("waiting its turn to resume, after an overload on {}",
                               name_of(site, ledger_.wiring().rows[*hold.row]));
        default:
            return "waiting for " + describe_need(job, hold.reason);
    }
}

HoldReason name_shortage(const Job& job, const Ledger& ledger) {
    if (job.charge == Charge::frozen) {
        return HoldReason::node_down;
    }
    const Rooms& rooms = ledger.rooms();
    if (std::ranges::any_of(job.bound_to,
                            [&](const Seat& seat) { return !rooms.idle(seat.node, seat.gpus); })) {
        return HoldReason::gpus;
    }
    const std::vector<NodeId>& allowed = job.request.nodes;
    const Part& part = job.request.parts.front();
    std::size_t connected = 0;
    std::size_t with_gpus = 0;
    std::size_t with_threads = 0;
    const std::size_t needed = job.request.parts.size();
    const auto count = [&](NodeId node) {
        if (rooms.connected(node) && !ledger.closed(node) && suits(job, node, ledger.site())) {
            const Room need = rooms.taken_by(node, part);
            ++connected;
            with_gpus += rooms.now(node).holds({need.gpus}) ? 1U : 0U;
            with_threads += rooms.now(node).holds({need.gpus, need.threads}) ? 1U : 0U;
        }
    };
    std::ranges::for_each(std::set(allowed.begin(), allowed.end()), count);
    // From the emptiest down, until no other could change the answer.
    for (auto at = rooms.vacancies().rbegin(); allowed.empty() && at != rooms.vacancies().rend();
         ++at) {
        if (with_threads >= needed ||
            (connected >= needed && at->gpus < rooms.least_for(part).gpus)) {
            break;
        }
        count(at->node);
    }
    if (connected < needed) {
        return HoldReason::node_down;
    }
    if (with_gpus < needed) {
        return HoldReason::gpus;
    }
    return with_threads < needed ? HoldReason::threads : HoldReason::memory;
}

std::string describe_need(const Job& job, HoldReason lacking) {
    const Part& part = job.request.parts.front();
    const auto nodes = std::ssize(job.request.parts);
    std::string need;
    switch (lacking) {
        case HoldReason::gpus:
            need = job.bound_to.empty() ? counted(part.gpus, "GPU")
                                        : "the GPUs that it was saved from";
            break;
        case HoldReason::threads:
            need = counted(part.threads, "thread");
            break;
        case HoldReason::memory:
            need = part.memory_mib % 1024 == 0
                       ? fmt::format("{} GiB of memory", part.memory_mib / 1024)
                       : fmt::format("{} MiB of memory", part.memory_mib);
            break;
        default:
            return counted(nodes, "node");
    }
    if (job.request.owner != Owner::run && !job.request.gpu_models.empty()) {
        need += fmt::format(" (GPU model {})", describe_models(job.request.gpu_models));
    }
    return nodes == 1 ? need : fmt::format("{} on each of {} nodes", need, nodes);
}

std::string describe_joining(const Job& job) {
    return fmt::format("waiting for all {} nodes to join \"{}\"", job.request.joint->nodes,
                       job.request.joint->key);
}

std::string describe_nodes(const Job& job, const Site& site) {
    const std::string& first = site.nodes[job.grants.front().node].name;
    return job.grants.size() == 1 ? first
                                  : fmt::format("{} and {} more", first, job.grants.size() - 1);
}

}  // namespace headroom
