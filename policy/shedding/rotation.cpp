#include "policy/shedding/rotation.hpp"

#include <fmt/core.h>

#include "policy/jobs/commands.hpp"
#include "policy/quantity_text.hpp"

namespace headroom {

void Rotation::rescue(const Moment& moment, Job& job) {
    const Duration longest = *job.request.longest_freeze;
    if (!std::exchange(job.must_thaw, true)) {
        job.rests_until = moment.now;
        const std::int64_t rank = job.ticket.rank;
        queue_.remove(moment.now, job);
        queue_.add(moment.now, job, rank);
    }
    const Duration left = job.frozen_at + longest - moment.now;
    const bool provided_for = ledger_.all_connected(job) && make_way(moment, job);
    if ((!provided_for || left <= rotation_lead(longest) / 4) &&
        !alarms_.raised(AlarmKind::freeze_too_long, job.request.name)) {
        const std::string text = fmt::format(
            "it may be frozen for {}, which ends in {}, and no watts have been found to thaw it",
            to_text(longest), to_text(std::max(left, Duration{})));
        alarms_.raise(moment, AlarmKind::freeze_too_long, job.request.name, text);
        tell_user(moment, job, [&]() -> const std::string& { return text; });
    }
}

bool Rotation::make_way(const Moment& moment, const Job& job) {
    const RowLoads needs(ledger_.wiring(), job, [&](std::size_t part) {
        return ledger_.need_of(job, part, job.grants[part].node).power;
    });
    const auto stand_ins = [&](RowId row, Load& missing) {
        const Account& account = ledger_.account(row);
        const Power room = account.limit - needs.on(row);
        missing = {account.observed.settled - room, account.budget() - room};
        missing -= account.leaving;
        std::vector<Victim> victims = shedding_.freezable_on(row);
        std::erase_if(victims, [&](const Victim& victim) {
            const Job& other = *victim.job;
            // One that was itself just rescued must get some work done.
            const Duration rest = rotation_lead(other.request.longest_freeze.value_or(Duration{}));
            return other.request.priority > job.request.priority ||
                   moment.now - other.phase_since < rest / 2;
        });
        return choose_victims(std::move(victims), missing, ledger_.site().steps.victims);
    };
    Load missing;
    for (const auto& [row, need] : needs) {
        if (stand_ins(row, missing); any_left(missing)) {
            return false;
        }
    }
    for (const auto& [row, need] : needs) {
        for (const Victim& victim : stand_ins(row, missing)) {
            shedding_.freeze(moment, *victim.job, row,
                             "in place of " + job.request.name + ", which may be frozen no longer");
        }
    }
    return true;
}

}  // namespace headroom
