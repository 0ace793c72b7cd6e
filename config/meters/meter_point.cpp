#include "config/meters/meter_point.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "policy/site.hpp"

namespace headroom::config {
namespace {

using hal::Quantity;

constexpr std::size_t max_oid_length = 128;
constexpr std::string_view index_mark = "{n}";

/// The first channel that a table describes.
hal::Channel channel_in(const Toml& table, Quantity quantity) {
    if (quantity == Quantity::temperature) {
        return {quantity, table.at("sensor").choice(hal::sensor_names)};
    }
    if (const std::optional<Toml> sensor = table.find("sensor")) {
        sensor->fail("is only for a temperature");
    }
    return {quantity};
}

void require_every_sensor(const Toml& parent) {
    const std::vector<Toml> tables = parent.all("temperature");
    for (std::size_t sensor = 0; sensor < hal::sensor_names.size(); ++sensor) {
        const auto describes = [&](const Toml& table) {
            return channel_in(table, Quantity::temperature).index == sensor;
        };
        if (std::ranges::count_if(tables, describes) != 1) {
            parent.at("temperature")
                .fail(fmt::format(R"(needs exactly one table with sensor = "{}")",
                                  hal::sensor_names.at(sensor)));
        }
    }
}

/// The tables under `parent`, each with the quantity that it describes.
std::vector<std::pair<Quantity, Toml>> quantity_tables(const Toml& parent) {
    std::vector<std::pair<Quantity, Toml>> tables;
    for (std::size_t i = 0; i < hal::quantity_names.size(); ++i) {
        for (const Toml& table : parent.all(hal::quantity_names.at(i))) {
            tables.emplace_back(static_cast<Quantity>(i), table);
        }
    }
    if (parent.find("temperature")) {
        require_every_sensor(parent);
    } else if (!parent.find("power") && !parent.find("current")) {
        parent.fail("has neither power nor current, so it measures no load");
    }
    return tables;
}

std::size_t most_channels(Quantity quantity, std::size_t branches) {
    if (quantity == Quantity::current || quantity == Quantity::voltage) {
        return max_phases;
    }
    return quantity == Quantity::branch_current ? branches : 1;
}

/// What one count is worth, from `scale` and `unit`.
double read_scale(const Toml& table, Quantity quantity) {
    static constexpr std::array factors{1e-3, 1.0, 1e3, 1e6};
    const std::string base(quantity == Quantity::temperature ? "C" : hal::unit_of(quantity));
    const std::array<std::string, 4> units{"m" + base, base, "k" + base, "M" + base};
    const std::vector<std::string_view> names(units.begin(), units.end());
    double scale = factors.at(table.at("unit").choice(names));
    if (const std::optional<Toml> written = table.find("scale")) {
        scale *= written->number(-1e9, 1e9);
        if (scale == 0) {
            written->fail("must not be zero");
        }
    }
    return scale;
}

/// "7FFF xxxx": hexadecimal, high word first, with x for any digit.
hal::Sentinel read_bit_pattern(const Toml& item, int bits) {
    std::string digits = item.text();
    std::erase(digits, ' ');
    if (std::ssize(digits) != bits / 4 || digits.starts_with("0x") ||
        digits.find_first_not_of("0123456789abcdefABCDEFx") != std::string::npos) {
        item.fail(fmt::format(
            R"(must be a whole number, "negative", or {} hexadecimal digits with x for any)",
            bits / 4));
    }
    hal::Sentinel sentinel{0, 0};
    for (const char& digit : digits) {
        unsigned value = 0;
        std::from_chars(&digit, &digit + 1, value, 16);
        sentinel = {(sentinel.bits << 4) | value, (sentinel.mask << 4) | (digit == 'x' ? 0 : 0xF)};
    }
    return sentinel;
}

std::vector<hal::Sentinel> read_sentinels(const Toml& table, int bits) {
    const std::uint64_t all = ~std::uint64_t{} >> (64 - bits);
    const std::uint64_t sign = std::uint64_t{1} << (bits - 1);
    const auto largest = static_cast<std::int64_t>(bits == 64 ? sign - 1 : all);
    std::vector<hal::Sentinel> sentinels;
    for (const Toml& item : table.all("sentinels")) {
        if (!item.is_text()) {
            const std::int64_t raw = item.integer(static_cast<std::int64_t>(0 - sign), largest);
            sentinels.push_back({static_cast<std::uint64_t>(raw) & all, all});
        } else if (item.text() == "negative") {
            sentinels.push_back({sign, sign});
        } else {
            sentinels.push_back(read_bit_pattern(item, bits));
        }
    }
    return sentinels;
}

void check_span(const Toml& table, const hal::RegisterPoint& point, const hal::RegisterMap& map) {
    const hal::RegisterRange span = point.span();
    if (span.count() > map.max_registers) {
        table.fail(fmt::format("{} to {} must be read together, but max_registers is {}",
                               span.first, span.last, map.max_registers));
    }
    const auto covers = [&](hal::RegisterRange readable) { return readable.contains(span); };
    if (span.count() > point.registers().count() + 1 &&
        std::ranges::none_of(map.readable, covers)) {
        table.fail(fmt::format("{} to {} must be read together, so list them in readable",
                               span.first, span.last));
    }
}

hal::Oid read_oid(const Toml& value, std::size_t index) {
    std::string text = value.text();
    if (const std::size_t mark = text.find(index_mark); mark != std::string::npos) {
        text.replace(mark, index_mark.size(), std::to_string(index + 1));
    }
    hal::Oid oid;
    for (std::size_t from = text.starts_with('.') ? 1 : 0; from <= text.size();) {
        const std::size_t to = std::min(text.find('.', from), text.size());
        const auto [end, error] = std::from_chars(&text[from], &text[to], oid.emplace_back());
        if (error != std::errc{} || end != &text[to]) {
            oid.clear();
            break;
        }
        from = to + 1;
    }
    if (oid.size() < 2 || oid.size() > max_oid_length || oid[0] > 2) {
        value.fail(R"(must be a numeric OID, like "1.3.6.1.4.1.318.1.1.26.6.3.1.5.{n}")");
    }
    return oid;
}

hal::SnmpCondition read_condition(const Toml& table, std::size_t index) {
    using Limits = std::numeric_limits<std::int64_t>;
    table.allow_keys({"oid", "is"});
    hal::SnmpCondition condition{read_oid(table.at("oid"), index)};
    for (const Toml& item : table.at("is").list()) {
        condition.accepted.push_back(item.integer(Limits::min(), Limits::max()));
    }
    return condition;
}

}  // namespace

std::vector<hal::RegisterPoint> read_register_points(const Toml& parent,
                                                     const hal::RegisterMap& map,
                                                     hal::WordOrder word_order, int last_address) {
    std::vector<hal::RegisterPoint> points;
    for (const auto& [quantity, table] : quantity_tables(parent)) {
        table.allow_keys({"address", "type", "unit", "scale", "scale_factor", "word_order",
                          "sentinels", "sensor"});
        hal::RegisterPoint point{
            .channel = channel_in(table, quantity),
            .type = table.at("type").choice<hal::RegisterType>(hal::register_type_names),
            .word_order = word_order,
            .scale = read_scale(table, quantity)};
        const int width = width_of(point.type);
        point.sentinels = read_sentinels(table, 16 * width);
        if (const std::optional<Toml> order = table.find("word_order")) {
            point.word_order = order->choice<hal::WordOrder>(hal::word_order_names);
        }
        if (const std::optional<Toml> exponent = table.find("scale_factor")) {
            point.scale_factor = exponent->integer(0, last_address);
        }
        const std::vector<Toml> addresses = table.at("address").list();
        const std::size_t most = most_channels(quantity, hal::max_branches);
        if (addresses.empty() || addresses.size() > most) {
            table.at("address").fail(most == 1 ? "must be one address"
                                               : fmt::format("must be 1 to {} addresses", most));
        }
        for (const Toml& address : addresses) {
            point.address = address.integer(0, last_address - width + 1);
            check_span(table, point, map);
            points.push_back(point);
            ++point.channel.index;
        }
    }
    return points;
}

std::vector<hal::SnmpPoint> read_snmp_points(const Toml& parent, std::size_t branches) {
    std::vector<hal::SnmpPoint> points;
    for (const auto& [quantity, table] : quantity_tables(parent)) {
        table.allow_keys({"oid", "unit", "scale", "digits", "only_if", "sentinels", "sensor"});
        const bool numbered = table.at("oid").text().find(index_mark) != std::string::npos;
        const std::size_t count = numbered ? most_channels(quantity, branches) : 1;
        for (std::size_t index = 0; index < count; ++index) {
            hal::SnmpPoint point{.channel = {quantity, channel_in(table, quantity).index + index},
                                 .oid = read_oid(table.at("oid"), index),
                                 .scale = read_scale(table, quantity),
                                 .sentinels = read_sentinels(table, 64)};
            if (const std::optional<Toml> digits = table.find("digits")) {
                point.digits = read_oid(*digits, index);
            }
            if (const std::optional<Toml> condition = table.find("only_if")) {
                point.only_if = read_condition(*condition, index);
            }
            points.push_back(std::move(point));
        }
    }
    return points;
}

}  // namespace headroom::config
