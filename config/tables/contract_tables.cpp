#include "config/tables/contract_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

#include "hal/files/cell_text.hpp"
#include "hal/files/dates.hpp"
#include "hal/files/time_zones.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::config {
namespace {

using Names = std::span<const std::string_view>;
using Ends = std::pair<std::string_view, std::string_view>;

constexpr auto weekday_names = std::to_array<std::string_view>(
    {"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"});
constexpr auto month_names =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                     "august", "september", "october", "november", "december"});
constexpr Duration shortest_window = std::chrono::minutes{5};
constexpr Duration one_day = std::chrono::days{1};

/// Of "A-B", or of a lone "A" twice.
Ends ends_of(std::string_view range, std::string_view separator) {
    const std::size_t at = range.find(separator);
    const std::size_t second = at == std::string_view::npos ? 0 : at + separator.size();
    return {hal::trimmed(range.substr(0, at)), hal::trimmed(range.substr(second))};
}

std::vector<Toml> items_under(const Toml& table, std::string_view key) {
    std::vector<Toml> items = table.all(key);
    if (items.empty() && table.find(key)) {
        table.at(key).fail("is empty; for all, leave the key out");
    }
    return items;
}

/// A bit for each that is named, as in ["mon-wed", "Friday"]. A range may wrap around.
unsigned read_name_ranges(const Toml& table, std::string_view key, Names names,
                          std::string_view example) {
    unsigned bits = 0;
    for (const Toml& item : items_under(table, key)) {
        const auto position = [&](std::string_view word) {
            const std::string start = hal::key_of(word);
            const auto found = std::ranges::find_if(names, [&](std::string_view name) {
                return start.size() >= 3 && name.starts_with(start);
            });
            if (found == names.end()) {
                item.fail(fmt::format("{} is not known; write {}", hal::shown(word), example));
            }
            return static_cast<std::size_t>(found - names.begin());
        };
        const std::string text = item.text();
        const auto [first, last] = ends_of(text, "-");
        const std::size_t end = position(last);
        for (std::size_t at = position(first); at != end; at = (at + 1) % names.size()) {
            bits |= 1U << at;
        }
        bits |= 1U << end;
    }
    return bits;
}

std::optional<Duration> time_of_day(std::string_view text) {
    const auto number = [](std::string_view digits) -> std::optional<unsigned> {
        unsigned value = 0;
        const char* end = digits.data() + digits.size();
        const bool whole = std::from_chars(digits.data(), end, value).ptr == end;
        return whole && !digits.empty() && digits.size() <= 2 ? std::optional(value) : std::nullopt;
    };
    const auto [hour_text, minute_text] = ends_of(text, ":");
    const std::optional<unsigned> hour = number(hour_text);
    const std::optional<unsigned> minute = number(minute_text);
    if (text.find(':') == std::string_view::npos || !hour || !minute || *minute > 59 ||
        minute_text.size() != 2) {
        return std::nullopt;
    }
    const Duration time = std::chrono::hours{*hour} + std::chrono::minutes{*minute};
    return time <= one_day ? std::optional(time) : std::nullopt;
}

void read_hours(const Toml& hours, Period& period) {
    const std::string text = hours.text();
    const auto [first, last] = ends_of(text, "-");
    const std::optional<Duration> from = time_of_day(first);
    const std::optional<Duration> until = time_of_day(last);
    if (!from || !until || *from == *until || *from == one_day) {
        hours.fail(R"(must be two different times of day, like "17:00-20:30" or "22:00-06:00")");
    }
    period.from = *from;
    period.until = *until > *from ? *until : *until + one_day;
}

DayRange read_day_range(const Toml& item) {
    const std::string text = item.text();
    const auto day = [&](std::string_view date) {
        const Result<Duration> time = hal::DateReader().read(date);
        if (!time || *time % one_day != Duration{}) {
            item.fail(
                fmt::format(R"({} is no date; write "2026-12-24" or "2026-12-24..2026-12-26")",
                            hal::shown(date)));
        }
        return static_cast<int>(*time / one_day);
    };
    const auto [first, last] = ends_of(text, "..");
    const DayRange range{day(first), day(last)};
    if (range.last < range.first) {
        item.fail(hal::shown(text) + " ends before it begins");
    }
    return range;
}

Period read_period(const Toml& table) {
    table.allow_keys({"limit", "hours", "days", "months", "dates"});
    Period period{.limit = table.at("limit").power()};
    if (table.entries().size() == 1) {
        table.fail("needs hours, days, months or dates");
    }
    if (const std::optional<Toml> hours = table.find("hours")) {
        read_hours(*hours, period);
    }
    period.weekdays = static_cast<std::uint8_t>(
        read_name_ranges(table, "days", weekday_names, R"("mon-fri" or ["sat", "sun"])"));
    period.months = static_cast<std::uint16_t>(
        read_name_ranges(table, "months", month_names, R"("nov-feb" or ["jul", "aug"])"));
    const std::vector<Toml> dates = items_under(table, "dates");
    if (dates.size() > max_dates_in_period) {
        table.at("dates").fail(fmt::format("may list at most {}", max_dates_in_period));
    }
    std::ranges::transform(dates, std::back_inserter(period.dates), read_day_range);
    return period;
}

void read_window(const Toml& also, Contract& contract) {
    also.read("window", contract.window, &Toml::duration);
    if (contract.window && (*contract.window < shortest_window ||
                            std::chrono::hours{1} % *contract.window != Duration{} ||
                            *contract.window % std::chrono::minutes{1} != Duration{})) {
        also.at("window").fail("must be 5 min or more and divide an hour, as 15 min and 30 min do");
    }
    if (const std::optional<Toml> offset = also.find("window_offset")) {
        contract.window_offset = offset->duration_or_zero();
        if (contract.window_offset >= contract.window.value_or(Duration{})) {
            offset->fail("needs a window, and must be shorter than it");
        }
    }
}

}  // namespace

std::optional<Contract> read_contract(const Toml& also) {
    Contract contract;
    read_window(also, contract);
    const std::vector<Toml> periods = also.all("period");
    if (periods.size() > max_periods) {
        periods[max_periods].fail(fmt::format("a limit may have at most {}", max_periods));
    }
    std::ranges::transform(periods, std::back_inserter(contract.periods), read_period);
    if (const std::optional<Toml> notice = also.find("notice")) {
        contract.notice = notice->duration_or_zero();
        if (periods.empty() || contract.notice > one_day) {
            notice->fail("needs a [[domain.also.period]], and may be at most " + to_text(one_day));
        }
    }
    const bool is_contract = contract.window || !periods.empty() || also.find("generation");
    return is_contract ? std::optional(contract) : std::nullopt;
}

TimeZone read_time_zone(const Toml& file) {
    if (const std::optional<Toml> name = file.find("time_zone")) {
        return name->parsed(hal::load_time_zone);
    }
    for (const Toml& domain : file.all("domain")) {
        for (const Toml& also : domain.all("also")) {
            if (const std::optional<Toml> period = also.find("period")) {
                period->fail(
                    R"(needs the site's clocks: put time_zone = "Europe/Berlin", say, at the top )"
                    "of the file");
            }
        }
    }
    return {};
}

}  // namespace headroom::config
