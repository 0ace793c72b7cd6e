#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/contracts/billing.hpp"
#include "policy/gpus/throttling.hpp"
#include "policy/jobs/roster.hpp"
#include "policy/meters/metering.hpp"
#include "policy/queue/queue.hpp"

namespace headroom {

/// Keeps the ledger's limits for the rows that have a contract. Running jobs are held to what the
/// calendar, the window's energy and generation allow now. New ones are held to what will still
/// be allowed, beyond what throttling could take back.
class Contracts {
public:
    Contracts(Ledger& ledger, Metering& metering, const Roster& roster, const Queue& queue,
              const Throttling& throttling, Alarms& alarms);

    void set_clock(const Moment& moment, ClockSet clock);
    void recall(const Moment& moment, const WindowAccount& earlier);
    /// Takes the clock and the windows of a controller of the same site.
    void copy(const Moment& moment, const Contracts& other);

    /// Call it before loads are acted on, and after. Returns when to run again. Until the
    /// controller is `open` it only counts, since a generator's meter may have yet to answer.
    Time run(const Moment& moment, bool open) {
        return rows_.empty() ? never : run_each(moment, open);
    }

    [[nodiscard]] std::vector<WindowAccount> windows(Time now) const;
    [[nodiscard]] std::optional<ContractStatus> status(Time now, RowId row) const;
    /// By a row's calendar, with the generation that there is now. Absent if it has no contract.
    [[nodiscard]] std::optional<Power> limit_at(Time time, RowId row) const;

private:
    /// What the calendar gives, until a time.
    struct Agreed {
        Power now;
        /// The lowest within the contract's notice.
        Power soon;
        Time until = Time::min();
    };
    struct Generation {
        Power now;
        /// The lowest of late, and when it gives way to the lowest since the last rise.
        Power steady;
        Power risen;
        Time steady_until = Time::min();

        void follow(Time time, Duration lasting);
    };
    struct Held {
        RowId row{};
        std::string name;
        const Contract* contract = nullptr;
        Calendar calendar;
        /// How slow its slowest meter is. Absent if the load has no meter.
        std::optional<Duration> lag;
        std::optional<Billing> billing;
        Agreed agreed;
        Generation generation;
        /// What the utility supplies, as of the last run.
        Billing::Import imported;
        /// The window's, and when it was worked out.
        Power allowance;
        Time steered_at = Time::min();
        /// What throttling could take off the row, as of so many entries in the ledger.
        Power yield;
        std::uint64_t yield_at = 0;
        /// Since when no job has run, and nothing has changed.
        Time still_since;
    };

    Time run_each(const Moment& moment, bool open);
    void count(const Moment& moment, Held& held);
    void read_calendar(const Moment& moment, Held& held) const;
    Time read_generators(const Moment& moment, Held& held, bool open);
    static void steer(Time now, Held& held);
    void enforce(Time now, Held& held);
    [[nodiscard]] Time next_look(Time now, const Held& held) const;
    [[nodiscard]] Power throttling_yield(Time now, RowId row) const;

    Ledger& ledger_;
    Metering& metering_;
    const Roster& roster_;
    const Queue& queue_;
    const Throttling& throttling_;
    Alarms& alarms_;
    std::vector<Held> rows_;
    std::optional<Time> unix_epoch_;
    bool opened_ = false;
    Power last_backlog_;
};

}  // namespace headroom
