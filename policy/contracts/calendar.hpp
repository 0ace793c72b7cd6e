#pragma once

#include "policy/books/wiring.hpp"

namespace headroom {

/// Null if the row has none.
const Contract* contract_of(const Site& site, const Row& row);
/// Whether its limit is on the mean over a window, so that no moment's load is an overload.
bool is_billed(const Site& site, const Row& row);

/// Local time less UTC.
Duration offset_at(const TimeZone& zone, UnixTime time);

/// A contract's limit, derated and without generation, as the site's clocks show the time. An hour
/// that daylight saving skips never comes, and one that it repeats comes twice.
class Calendar {
public:
    /// `limit` must have a contract. Both must outlive this.
    Calendar(const TimeZone& zone, const FurtherLimit& limit);

    [[nodiscard]] Power at(UnixTime time) const;
    /// `until` is left out, unless it is `from`.
    [[nodiscard]] Power lowest(UnixTime from, UnixTime until) const;
    [[nodiscard]] Power lowest_ever() const;
    [[nodiscard]] Power highest_ever() const;

    /// The first time after `time` at which the limit changes, or else a week and a day on.
    [[nodiscard]] UnixTime steady_until(UnixTime time) const;
    /// After this long it has been through all of its usual values.
    [[nodiscard]] Duration cycle() const;

    /// Of the billing window that holds `time`. The contract must have windows.
    [[nodiscard]] UnixTime window_start(UnixTime time) const;

private:
    [[nodiscard]] UnixTime next_edge(UnixTime time) const;
    [[nodiscard]] UnixTime next_change(UnixTime time, UnixTime horizon) const;

    const TimeZone* zone_;
    const Contract* contract_;
    Power usual_;
    Share derate_;
};

}  // namespace headroom
