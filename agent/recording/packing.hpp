#pragma once

#include <array>
#include <boost/pfr/core.hpp>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "agent/recording/layout.hpp"
#include "policy/ids.hpp"
#include "policy/units.hpp"

// Plain data as bytes. Structs are taken member by member, so none can be left out of a recording.
// Integers are zigzag varints, and a time is its distance from the last one.
//
// Files carry their layout, so one from an earlier release can be read as long as members,
// alternatives and enumerators are only ever added at the end.

namespace headroom::agent::packing {

template <typename T, template <typename...> typename Template>
inline constexpr bool is_a = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

template <typename T>
concept Whole = std::is_integral_v<T> || std::is_enum_v<T>;
/// What has a length of its own.
template <typename T>
concept List = is_a<T, std::vector> || is_a<T, Table> || is_a<T, std::map>;

template <typename T>
struct ItemOf {
    using Type = std::remove_cvref_t<decltype(*std::declval<T&>().begin())>;
};
template <typename Key, typename Value>
struct ItemOf<std::map<Key, Value>> {
    using Type = std::pair<Key, Value>;
};

/// For a struct, a pair or an array.
template <typename T>
void each_member(T& whole, const auto& visit) {
    if constexpr (requires { std::tuple_size<std::remove_const_t<T>>::value; }) {
        std::apply([&](auto&... member) { (visit(member), ...); }, whole);
    } else {
        boost::pfr::for_each_field(whole, [&](auto& member) { visit(member); });
    }
}

class Packer {
public:
    Packer(std::string& bytes, Time& last_time) : bytes_(bytes), last_time_(last_time) {}

    template <typename T>
    void operator()(const T& value) {
        if constexpr (Whole<T>) {
            number(static_cast<std::uint64_t>(value));
        } else if constexpr (std::is_same_v<T, Duration>) {
            (*this)(value.count());
        } else if constexpr (std::is_same_v<T, Time>) {
            number(ticks_of(value) - ticks_of(std::exchange(last_time_, value)));
        } else if constexpr (std::is_same_v<T, std::string>) {
            number(value.size());
            bytes_ += value;
        } else if constexpr (is_a<T, std::optional>) {
            (*this)(value.has_value());
            if (value) {
                (*this)(*value);
            }
        } else if constexpr (is_a<T, std::variant>) {
            number(value.index());
            std::visit(*this, value);
        } else if constexpr (List<T>) {
            number(value.size());
            for (const auto& item : value) {
                (*this)(item);
            }
        } else {
            each_member(value, [this](const auto& member) { (*this)(member); });
        }
    }

    /// Unsigned, so that the distance to `never` wraps.
    static std::uint64_t ticks_of(Time time) {
        return static_cast<std::uint64_t>(time.time_since_epoch().count());
    }

private:
    void number(std::uint64_t value) {
        std::uint64_t rest = (value << 1) ^ (0 - (value >> 63));
        for (; rest >= 0x80; rest >>= 7) {
            bytes_.push_back(static_cast<char>(rest | 0x80));
        }
        bytes_.push_back(static_cast<char>(rest));
    }

    std::string& bytes_;
    Time& last_time_;
};

/// Consumes `bytes`. Throws `std::out_of_range` if they are not what a `Packer` made.
class Unpacker {
public:
    Unpacker(std::string_view& bytes, Time& last_time) : bytes_(bytes), last_time_(last_time) {}

    /// `layout` is the writer's, from `readable_layout`. Members that it lacks keep their defaults.
    template <typename T>
    T next(const Layout& layout) {
        T value{};
        take_into(value, layout);
        return value;
    }

private:
    template <typename T>
    void take_into(T& value, const Layout& layout) {
        if constexpr (Whole<T>) {
            value = static_cast<T>(number());
        } else if constexpr (std::is_same_v<T, Duration>) {
            value = Duration{static_cast<Duration::rep>(number())};
        } else if constexpr (std::is_same_v<T, Time>) {
            const std::uint64_t ticks = Packer::ticks_of(last_time_) + number();
            value = last_time_ = Time{Duration{static_cast<Duration::rep>(ticks)}};
        } else if constexpr (std::is_same_v<T, std::string>) {
            value = take(number());
        } else if constexpr (is_a<T, std::optional>) {
            value = number() != 0 ? T{next<typename T::value_type>(layout.parts.front())} : T{};
        } else if constexpr (is_a<T, std::variant>) {
            choose(value, layout.parts);
        } else if constexpr (List<T>) {
            fill(value, layout.parts.front());
        } else {
            take_members(value, layout.parts);
        }
    }

    template <typename T>
    void take_members(T& whole, const std::vector<Layout>& stored) {
        auto layout = stored.begin();
        each_member(whole, [&](auto& member) {
            if (layout != stored.end()) {
                this->take_into(member, *layout++);
            }
        });
    }

    template <typename... Alternatives>
    void choose(std::variant<Alternatives...>& variant, const std::vector<Layout>& stored) {
        const std::uint64_t chosen = number();
        require(chosen < stored.size());
        const Layout& layout = stored[static_cast<std::size_t>(chosen)];
        std::size_t index = 0;
        ((index++ == chosen ? void(variant = next<Alternatives>(layout)) : void()), ...);
    }

    template <typename T>
    void fill(T& list, const Layout& item) {
        using Item = typename ItemOf<T>::Type;
        list = {};
        for (std::uint64_t left = number(); left > 0; --left) {
            if constexpr (is_a<T, Table>) {
                list.add(next<Item>(item));
            } else {
                list.insert(list.end(), next<Item>(item));
            }
        }
    }

    std::uint64_t number() {
        std::uint64_t zigzag = 0;
        for (int shift = 0;; shift += 7) {
            require(shift < 64);
            const auto byte = static_cast<std::uint8_t>(take(1).front());
            zigzag |= std::uint64_t{byte & 0x7FU} << shift;
            if (byte < 0x80) {
                return (zigzag >> 1) ^ (0 - (zigzag & 1));
            }
        }
    }

    std::string_view take(std::uint64_t count) {
        require(count <= bytes_.size());
        const std::string_view taken = bytes_.substr(0, static_cast<std::size_t>(count));
        bytes_.remove_prefix(taken.size());
        return taken;
    }

    static void require(bool holds) {
        if (!holds) {
            throw std::out_of_range("not packed data");
        }
    }

    std::string_view& bytes_;
    Time& last_time_;
};

/// Spells out how a type is packed, for a reader whose own may have grown.
template <typename T>
std::string layout_of(const T& value = {}) {
    if constexpr (Whole<T> || std::is_same_v<T, Duration>) {
        return "n";
    } else if constexpr (std::is_same_v<T, Time>) {
        return "t";
    } else if constexpr (std::is_same_v<T, std::string>) {
        return "s";
    } else if constexpr (is_a<T, std::optional>) {
        return "?" + layout_of<typename T::value_type>();
    } else if constexpr (List<T>) {
        return "*" + layout_of<typename ItemOf<T>::Type>();
    } else if constexpr (is_a<T, std::variant>) {
        return []<typename... Alternatives>(const std::variant<Alternatives...>& /*any*/) {
            return "<" + (layout_of<Alternatives>() + ...) + ">";
        }(value);
    } else {
        std::string inner;
        each_member(value, [&](const auto& member) { inner += layout_of(member); });
        return "(" + inner + ")";
    }
}

}  // namespace headroom::agent::packing
