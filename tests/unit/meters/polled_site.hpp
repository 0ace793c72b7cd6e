#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "config/meters/meter_table.hpp"
#include "hal/meters/poller.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/files.hpp"

namespace headroom::test {

inline const Domain watt_rack{.name = "rack", .power_limit = watts(40'000)};
inline const Domain amp_rack{
    .name = "rack", .current_limit = amps(63), .voltage = volts(230), .phases = 3};

/// Meters as a site file gives them, under the real poller, with all that it reports.
class PolledSite {
public:
    ScratchFolder folder;

    /// `keys` is the inside of a `meter = { ... }`.
    config::LoadedMeter load(const std::string& keys, const Domain& domain = watt_rack);
    /// A meter that is polled often, and waited for as long as a busy machine may need.
    MeterId add(const std::string& url, const std::string& keys, const Domain& domain = watt_rack);
    /// Writes "own.toml", a Modbus profile with these quantities.
    void write_profile(const std::string& quantities, const std::string& modbus = "");

    void start();
    void stop() { poller_.reset(); }

    [[nodiscard]] std::vector<Event> events(MeterId meter) const;
    [[nodiscard]] std::vector<MeterRead> reads(MeterId meter) const;
    [[nodiscard]] std::vector<MeterFailed> failures(MeterId meter) const;

    // These wait until there are `count`, and return the last of those.
    MeterRead await_read(MeterId meter, std::size_t count = 1);
    std::string await_failure(MeterId meter, std::size_t count = 1);

private:
    template <typename Kind>
    Kind await(MeterId meter, std::size_t count);

    config::MeterTables tables_;
    Table<MeterId, Meter> meters_;
    Table<MeterId, hal::MeterSource> sources_;
    mutable std::mutex mutex_;
    std::condition_variable reported_;
    Table<MeterId, std::vector<Event>> events_;
    std::optional<hal::Poller> poller_;
};

}  // namespace headroom::test
