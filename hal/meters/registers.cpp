#include "hal/meters/registers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace headroom::hal {
namespace {

/// SunSpec's bound. Its "not implemented", 0x8000, lies outside.
constexpr int most_exponent = 10;

bool can_merge(const RegisterMap& map, RegisterRange read, RegisterRange next) {
    const RegisterRange gap{read.last + 1, next.first - 1};
    const auto covers_gap = [&](RegisterRange readable) { return readable.contains(gap); };
    return next.last - read.first < map.max_registers &&
           (gap.count() <= 0 || std::ranges::any_of(map.readable, covers_gap));
}

// Not libmodbus's conversions, whose byte order differs from one release to the next.
std::uint64_t join_words(std::span<const std::uint16_t> words, WordOrder order) {
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < words.size(); ++i) {
        bits = (bits << 16) | words[order == WordOrder::high_first ? i : words.size() - 1 - i];
    }
    return bits;
}

/// "41D0 0000". With fmt, this would take longer than all the rest of decoding.
std::string hex_of(std::span<const std::uint16_t> words) {
    constexpr std::string_view digits = "0123456789ABCDEF";
    std::string text;
    for (const unsigned word : words) {
        text += {digits[word >> 12], digits[(word >> 8) & 15], digits[(word >> 4) & 15],
                 digits[word & 15], ' '};
    }
    text.pop_back();
    return text;
}

double number_of(std::uint64_t bits, RegisterType type) {
    switch (type) {
        case RegisterType::i16:
            return static_cast<std::int16_t>(bits);
        case RegisterType::i32:
            return static_cast<std::int32_t>(bits);
        case RegisterType::i64:
            return static_cast<double>(static_cast<std::int64_t>(bits));
        case RegisterType::f32:
            return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
        case RegisterType::f64:
            return std::bit_cast<double>(bits);
        default:
            return static_cast<double>(bits);
    }
}

}  // namespace

std::vector<RegisterRead> plan_reads(const RegisterMap& map) {
    std::vector<RegisterPoint> points = map.points;
    std::ranges::stable_sort(points, {}, [](const RegisterPoint& p) { return p.span().first; });
    std::vector<RegisterRead> reads;
    for (const RegisterPoint& point : points) {
        if (reads.empty() || !can_merge(map, reads.back().range, point.span())) {
            reads.push_back({point.span(), {}});
        }
        reads.back().range.last = std::max(reads.back().range.last, point.span().last);
        reads.back().points.push_back(point);
    }
    return reads;
}

Value decode(const RegisterPoint& point, int first, std::span<const std::uint16_t> words) {
    const auto own = words.subspan(static_cast<std::size_t>(point.address - first),
                                   static_cast<std::size_t>(width_of(point.type)));
    Value value{point.channel, std::to_string(point.address), hex_of(own)};
    int exponent = 0;
    if (point.scale_factor) {
        const std::uint16_t word = words[static_cast<std::size_t>(*point.scale_factor - first)];
        value.raw += fmt::format(", exponent {:04X} at {}", word, *point.scale_factor);
        exponent = static_cast<std::int16_t>(word);
    }
    const std::uint64_t bits = join_words(own, point.word_order);
    if (is_sentinel(point.sentinels, bits) || std::abs(exponent) > most_exponent) {
        value.number = failure(fmt::format("is not available (the meter sent {})", value.raw));
        return value;
    }
    const double scale = exponent == 0 ? point.scale : point.scale * std::pow(10, exponent);
    set_number(value, number_of(bits, point.type) * scale);
    if (point.type == RegisterType::u16 || point.type == RegisterType::u32) {
        value.wraps_at = std::ldexp(scale, 16 * width_of(point.type));
    }
    return value;
}

}  // namespace headroom::hal
