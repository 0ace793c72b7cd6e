#include "policy/books/limits.hpp"

#include <fmt/core.h>

#include "policy/quantity_text.hpp"

namespace headroom {
namespace {

std::string describe_change(Time now, const SetLimit& change) {
    if (!change.power && !change.current) {
        return "back to the site file's";
    }
    std::string text = change.power ? to_text(*change.power) : "";
    if (change.current) {
        text += (change.power ? " and " : "") + to_text(*change.current) + " on each phase";
    }
    return change.until == never ? text : text + " for " + to_text(change.until - now);
}

}  // namespace

Limits::Limits(Ledger& ledger) : ledger_(ledger) {
    if (ledger.site().queue.policy == Policy::blind) {
        for (const RowId row : ledger.wiring().rows.ids()) {
            ledger.set_limit(row, unlimited);
        }
    }
}

Result<void> Limits::vet(const SetLimit& change) const {
    const Site& site = ledger_.site();
    const Domain& domain = site.domains[change.domain];
    if (change.current && !domain.current_limit) {
        return failure(fmt::format("{} has no limit on current; give one in kW", domain.name));
    }
    for (const RowId id : ledger_.wiring().rows_of[change.domain]) {
        const Row& row = ledger_.wiring().rows[id];
        if (row.further) {
            continue;
        }
        const auto too_high = [&](const std::string& asked, const std::string& most) {
            return failure(fmt::format(
                "{} is above the {} that the site file allows {}; raise it there if that is safe",
                asked, most, domain.name));
        };
        const Power in_all = row.phase ? row.limit * domain.phases : row.limit;
        if (change.power && *change.power > in_all) {
            return too_high(to_text(*change.power), to_text(in_all));
        }
        if (change.current && row.phase && *change.current * *domain.voltage > row.limit) {
            return too_high(to_text(*change.current), to_text(site, row, row.limit));
        }
    }
    return {};
}

void Limits::set(const Moment& moment, const SetLimit& change) {
    if (change.power || change.current) {
        tightened_[change.domain] = change;
        next_expiry_ = std::min(next_expiry_, change.until);
    } else {
        tightened_.erase(change.domain);
    }
    enforce(change);
    changed_ = true;
    moment.log("limit", ledger_.site().domains[change.domain].name,
               [&] { return describe_change(moment.now, change); },
               {.row = ledger_.wiring().total_of(change.domain), .limit = change.power});
}

Time Limits::expire(const Moment& moment) {
    if (moment.now >= next_expiry_) {
        next_expiry_ = never;
        for (const auto& [domain, change] : std::map(tightened_)) {
            if (change.until <= moment.now) {
                set(moment, {.domain = domain});
            } else {
                next_expiry_ = std::min(next_expiry_, change.until);
            }
        }
    }
    return next_expiry_;
}

std::optional<Time> Limits::tightened_until(DomainId domain) const {
    const auto found = tightened_.find(domain);
    return found == tightened_.end() ? std::nullopt : std::optional(found->second.until);
}

void Limits::enforce(const SetLimit& change) {
    if (ledger_.site().queue.policy == Policy::blind) {
        return;
    }
    const Domain& domain = ledger_.site().domains[change.domain];
    for (const RowId id : ledger_.wiring().rows_of[change.domain]) {
        const Row& row = ledger_.wiring().rows[id];
        Power asked = change.power.value_or(unlimited);
        if (row.phase) {
            asked = change.current ? *change.current * *domain.voltage : unlimited;
        }
        if (!row.further) {
            ledger_.set_limit(id, std::min(row.limit, asked));
        }
    }
}

}  // namespace headroom
