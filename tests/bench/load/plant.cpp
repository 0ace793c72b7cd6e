#include "tests/bench/load/plant.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "hal/system/clock.hpp"
#include "tests/mock_meters/raw_words.hpp"

namespace headroom::test {
namespace {

constexpr Power node_idle_power = watts(3500);
/// A rack's limit is 34.8 kW.
constexpr Power rack_overload = watts(35'500);
constexpr int power_register = 3059;
/// The site's `ramp_down`, and the meter's lag.
constexpr Duration time_to_settle = std::chrono::milliseconds{2500};

constexpr std::string_view hall_text = R"(
[[domain]]
name = "hall{}"
parent = "site"
limit = "{} kW"
meter = {{ profile = "schneider-pm5100", url = "{}", poll = "250 ms" }}
)";

constexpr std::string_view rack_text = R"(
[[domain]]
name = "rack{0}"
parent = "{1}"
limit = "63 A"
voltage = "230 V"
phases = 3
derate = 0.8
meter = {{ profile = "schneider-pm5100", url = "{2}", poll = "250 ms" }}

[[nodes]]
names = "n[{3}-{4}]"
type = "dgx-h100"
feeds = ["rack{0}"]
)";

std::vector<std::uint16_t> float_words(double number, int times) {
    const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(number));
    std::vector<std::uint16_t> words;
    while (times-- > 0) {
        words.push_back(static_cast<std::uint16_t>(bits >> 16));
        words.push_back(static_cast<std::uint16_t>(bits));
    }
    return words;
}

}  // namespace

bool NoisyMeter::overload(Power load) {
    const std::scoped_lock lock(mutex_);
    return hal::monotonic_now() < settled_at_ || !std::exchange(overload_, load);
}

void NoisyMeter::note_end() {
    const std::scoped_lock lock(mutex_);
    settled_at_ = hal::monotonic_now() + time_to_settle;
    if (!shown_) {
        overload_.reset();
    }
}

std::optional<Duration> NoisyMeter::relieve() {
    const std::scoped_lock lock(mutex_);
    if (!shown_) {
        return std::nullopt;
    }
    overload_.reset();
    return hal::monotonic_now() - *std::exchange(shown_, std::nullopt);
}

bool NoisyMeter::overloaded() const {
    const std::scoped_lock lock(mutex_);
    return overload_.has_value();
}

Reply NoisyMeter::answer(const Asked& asked) {
    if (!asked.touches(power_register)) {
        return dense_reply(schneider_words, asked);
    }
    const std::scoped_lock lock(mutex_);
    const double load = overload_.value_or(Power{milliwatts_}).real() *
                        std::uniform_real_distribution(0.995, 1.005)(noise_);
    Reply reply = dense_reply({{2999, float_words(load / 3 / 230, 3)},
                               {3027, float_words(230, 3)},
                               {power_register, float_words(load / 1000, 1)}},
                              asked);
    if (overload_ && !shown_) {
        shown_ = hal::monotonic_now();
    }
    return reply;
}

Plant::Plant(std::size_t racks, std::size_t halls) {
    for (unsigned meter = 0; meter < racks + halls; ++meter) {
        (meter < racks ? racks_ : halls_).emplace_back(meter + 1);
    }
    for (std::size_t node = 0; node < nodes(); ++node) {
        add_load(node, node_idle_power);
    }
}

std::string Plant::site_file() const {
    constexpr std::size_t kilowatts_a_rack = 40;
    std::string text =
        fmt::format("[[domain]]\nname = \"site\"\nlimit = \"{} kW\"\n", kilowatts_a_rack * racks());
    for (std::size_t hall = 0; hall < halls_.size(); ++hall) {
        text += fmt::format(hall_text, hall, kilowatts_a_rack * (1 + (racks() / halls_.size())),
                            halls_[hall].url());
    }
    for (std::size_t rack = 0; rack < racks(); ++rack) {
        const std::size_t first = rack * nodes_in_rack;
        text += fmt::format(rack_text, rack,
                            halls_.empty() ? "site" : fmt::format("hall{}", rack % halls_.size()),
                            racks_[rack].url(), first, first + nodes_in_rack - 1);
    }
    return text;
}

void Plant::add_load(std::size_t node, Power change) {
    const std::size_t rack = node / nodes_in_rack;
    racks_[rack].add(change);
    if (!halls_.empty()) {
        halls_[rack % halls_.size()].add(change);
    }
}

void Plant::overload(std::size_t rack) {
    if (!racks_[rack].overload(rack_overload)) {
        const std::scoped_lock lock(mutex_);
        reactions_.push_back(Duration::max());
    }
}

void Plant::note_freeze(std::size_t node) {
    if (const std::optional<Duration> taken = racks_[node / nodes_in_rack].relieve()) {
        const std::scoped_lock lock(mutex_);
        reactions_.push_back(*taken);
    }
}

std::vector<Duration> Plant::take_reactions() {
    const auto standing = std::ranges::count_if(racks_, &NoisyMeter::overloaded);
    const std::scoped_lock lock(mutex_);
    reactions_.insert(reactions_.end(), static_cast<std::size_t>(standing), Duration::max());
    std::ranges::sort(reactions_);
    return std::exchange(reactions_, {});
}

}  // namespace headroom::test
