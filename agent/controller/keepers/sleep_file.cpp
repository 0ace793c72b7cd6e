#include "agent/controller/keepers/sleep_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/parse.hpp>

#include "agent/daemon/stored_format.hpp"
#include "agent/program/json_text.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

constexpr int sleep_file_version = 1;

/// In milliseconds since 1970. Null is `never`.
boost::json::value sleep_date_of(Time time, Time origin) {
    return time == never ? boost::json::value()
                         : std::chrono::ceil<std::chrono::milliseconds>(time - origin).count();
}

Time sleep_time_of(const boost::json::value& date, Time origin) {
    if (date.is_null()) {
        return never;
    }
    const std::chrono::milliseconds span{date.as_int64()};
    constexpr auto most = std::chrono::duration_cast<std::chrono::milliseconds>(max_duration) * 2;
    return origin + std::clamp(span, -most, most);
}

SleepRecord sleep_record_of(const boost::json::object& stored, Time origin) {
    const auto* state =
        std::ranges::find(power_state_names, std::string_view(stored.at("state").as_string()));
    if (state == power_state_names.end()) {
        throw std::invalid_argument("unknown state");
    }
    // The calendar may have been set back since.
    const auto past = [&](const boost::json::value& date) {
        return std::min(sleep_time_of(date, origin), hal::monotonic_now());
    };
    SleepRecord record{static_cast<PowerState>(state - power_state_names.begin()),
                       past(stored.at("since_ms"))};
    // Jobs may have come and gone on a node that was on, so its idle time starts anew.
    record.since = record.state == PowerState::on ? never : record.since;
    if (const boost::json::value* until = stored.if_contains("kept_until_ms")) {
        record.kept_until = sleep_time_of(*until, origin);
    }
    std::ranges::transform(stored.at("stops_ms").as_array(), std::back_inserter(record.stops),
                           past);
    return record;
}

}  // namespace

SleepRecords load_sleep_records(const StateFolder& folder) {
    const std::optional<std::string> text = folder.read(sleep_file_name);
    if (!text) {
        return {};
    }
    refuse_later_format(folder.path() / sleep_file_name, *text, "version", sleep_file_version);
    std::string problem = "is of a version that this headroomd does not know";
    try {
        if (const boost::json::value file = boost::json::parse(*text);
            file.at("version") == sleep_file_version) {
            const Time origin = hal::unix_epoch();
            SleepRecords records;
            for (const auto& node : file.at("nodes").as_object()) {
                records.emplace(node.key(), sleep_record_of(node.value().as_object(), origin));
            }
            return records;
        }
    } catch (const std::exception&) {
        problem = "is damaged";
    }
    throw InputError(
        fmt::format("{} {}. Without it, nodes that are asleep count as on and are never woken: "
                    "remove it, and turn them on by hand",
                    (folder.path() / sleep_file_name).string(), problem));
}

Result<void> save_sleep_records(const StateFolder& folder, const SleepRecords& records) {
    const Time origin = hal::unix_epoch();
    boost::json::object nodes;
    for (const auto& [name, record] : records) {
        boost::json::array stops;
        for (const Time stop : record.stops) {
            stops.push_back(sleep_date_of(stop, origin));
        }
        boost::json::object stored{{"state", name_of(record.state)},
                                   {"since_ms", sleep_date_of(record.since, origin)},
                                   {"stops_ms", std::move(stops)}};
        if (record.kept_until) {
            stored["kept_until_ms"] = sleep_date_of(*record.kept_until, origin);
        }
        nodes[name] = std::move(stored);
    }
    const boost::json::object file{{"version", sleep_file_version}, {"nodes", std::move(nodes)}};
    Result<void> written = folder.write(sleep_file_name, json_text(file), Outlasts::power_cut);
    if (!written) {
        folder.remove(sleep_file_name);
    }
    return written;
}

}  // namespace headroom::agent
