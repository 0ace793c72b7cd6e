#include "config/toml.hpp"

// toml++ asserts on some bad input, such as "[.a]", that it would go on to refuse.
#define TOML_ASSERT(condition) static_assert(true)

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <sstream>

#include "config/suggest.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::config {
namespace {

constexpr std::size_t max_toml_bytes = 8 << 20;
/// toml++ recurses once for each part of a dotted key, with no bound of its own.
constexpr std::size_t max_dots_in_line = 1000;

struct Document {
    std::filesystem::path file;
    toml::table root;
};

std::string read_toml_bytes(const std::filesystem::path& file) {
    std::ifstream stream(file, std::ios::binary);
    std::string bytes;
    std::array<char, 16384> block{};
    while (stream && bytes.size() <= max_toml_bytes) {
        stream.read(block.data(), block.size());
        bytes.append(block.data(), static_cast<std::size_t>(stream.gcount()));
    }
    if (bytes.size() > max_toml_bytes) {
        throw InputError(
            fmt::format("{}: is larger than {} MiB", file.string(), max_toml_bytes >> 20));
    }
    if (!stream.eof()) {
        throw InputError(
            fmt::format("{}: {}", file.string(), std::generic_category().message(errno)));
    }
    return bytes;
}

void refuse_deep_keys(std::string_view text, const std::filesystem::path& file) {
    std::size_t line = 1;
    std::size_t dots = 0;
    for (const char c : text) {
        if (c == '\n') {
            ++line;
            dots = 0;
        } else if (c == '.' && ++dots > max_dots_in_line) {
            throw InputError(file, line, "the line is too long; split it");
        }
    }
}

/// Most syntax errors in our files are a quantity or a name that lacks its quotes.
std::string_view syntax_hint(std::string_view description) {
    const auto mentions = [&](std::string_view words) {
        return description.find(words) != std::string_view::npos;
    };
    if (mentions("utf-8")) {
        return "; save the file as UTF-8";
    }
    if (mentions("parsing value") || mentions("integer") || mentions("floating-point") ||
        mentions("boolean") || mentions("expected a comment or whitespace")) {
        return R"(; names and quantities need straight quotes, like "61.2 kW")";
    }
    return {};
}

template <typename Quantity>
Quantity above_zero(const Toml& value, Quantity quantity) {
    if (quantity == Quantity{}) {
        value.fail("must be more than zero");
    }
    return quantity;
}

}  // namespace

struct Toml::Place {
    std::shared_ptr<const Document> document;
    const toml::node* node;
    std::string key;

    [[nodiscard]] Toml child(const toml::node& value, std::string_view name) const {
        return Toml({document, &value, std::string(name)});
    }

    [[nodiscard]] const toml::table& table(const Toml& self) const {
        if (node->is_array_of_tables()) {
            self.fail(fmt::format("there is only one; write [{0}], not [[{0}]]", key));
        }
        if (!node->is_table()) {
            self.fail("must be a table, like { key = value }");
        }
        return *node->as_table();
    }
};

Toml::Toml(Place place) : place_(std::make_shared<const Place>(std::move(place))) {}

Toml Toml::load(const std::filesystem::path& file) { return parse(read_toml_bytes(file), file); }

Toml Toml::parse(std::string_view text, const std::filesystem::path& file) {
    refuse_deep_keys(text, file);
    try {
        const auto document = std::make_shared<const Document>(Document{file, toml::parse(text)});
        return Toml({document, &document->root, ""});
    } catch (const toml::parse_error& error) {
        throw InputError(
            file, error.source().begin.line,
            fmt::format("{}{}", error.description(), syntax_hint(error.description())));
    }
}

void Toml::allow_keys(std::initializer_list<std::string_view> keys) const {
    allow_keys(std::span(keys.begin(), keys.size()));
}

void Toml::allow_keys(std::span<const std::string_view> keys) const {
    for (const Toml& entry : entries()) {
        if (std::ranges::find(keys, entry.key()) == keys.end()) {
            throw InputError(
                file(), entry.line(),
                fmt::format("unknown key {:?}{}{}", entry.key(),
                            key().empty() ? "" : " in " + key(), suggestion(entry.key(), keys)));
        }
    }
}

Toml Toml::at(std::string_view key) const {
    std::optional<Toml> value = find(key);
    if (!value) {
        fail(fmt::format(R"(the key "{}" is missing)", key));
    }
    return *std::move(value);
}

std::optional<Toml> Toml::find(std::string_view key) const {
    const toml::node* value = place_->table(*this).get(key);
    return value != nullptr ? std::optional(place_->child(*value, key)) : std::nullopt;
}

std::vector<Toml> Toml::entries() const {
    std::vector<Toml> entries;
    for (const auto& [key, value] : place_->table(*this)) {
        entries.push_back(place_->child(value, key.str()));
    }
    std::ranges::stable_sort(entries, [](const Toml& a, const Toml& b) {
        return a.place_->node->source().begin < b.place_->node->source().begin;
    });
    return entries;
}

std::vector<Toml> Toml::all(std::string_view key) const {
    const std::optional<Toml> value = find(key);
    return value ? value->list() : std::vector<Toml>{};
}

bool Toml::is_table() const { return place_->node->is_table(); }
bool Toml::is_list() const { return place_->node->is_array(); }
bool Toml::is_text() const { return place_->node->is_string(); }

std::vector<Toml> Toml::list() const {
    if (!is_list()) {
        return {*this};
    }
    std::vector<Toml> items;
    for (const toml::node& item : *place_->node->as_array()) {
        items.push_back(place_->child(item, key()));
    }
    return items;
}

std::string Toml::text() const {
    if (!is_text()) {
        fail("must be text in quotes");
    }
    const std::string& text = place_->node->as_string()->get();
    if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == 0x7F; })) {
        fail(fmt::format("{:?} has a control character", text));
    }
    return text;
}

std::filesystem::path Toml::path() const { return file().parent_path() / text(); }

bool Toml::flag() const {
    if (!place_->node->is_boolean()) {
        fail("must be true or false, without quotes");
    }
    return place_->node->as_boolean()->get();
}

double Toml::number(double least, double most) const {
    const std::optional<double> value = place_->node->value<double>();
    if (!value || std::isnan(*value) || *value < least || *value > most) {
        fail(fmt::format("must be a number from {} to {}{}", least, most,
                         is_text() ? ", without quotes" : ""));
    }
    return *value;
}

std::int64_t Toml::whole_number(std::int64_t least, std::int64_t most) const {
    const std::optional<std::int64_t> value = place_->node->value_exact<std::int64_t>();
    if (!value || *value < least || *value > most) {
        fail(fmt::format("must be a whole number from {} to {}{}", least, most,
                         is_text() ? ", without quotes" : ""));
    }
    return *value;
}

std::size_t Toml::position_in(std::span<const std::string_view> names) const {
    const std::string written = text();
    const auto found = std::ranges::find(names, written);
    if (found == names.end()) {
        fail(fmt::format(R"("{}" is unknown{})", written, suggestion(written, names)));
    }
    return static_cast<std::size_t>(found - names.begin());
}

// A bare number is passed on, so that the parser can say that it lacks a unit.
std::string Toml::text_or_number() const {
    const std::optional<double> number = place_->node->value<double>();
    return number ? fmt::format("{}", *number) : text();
}

Power Toml::power() const { return above_zero(*this, power_or_zero()); }
Current Toml::current() const { return above_zero(*this, parsed(parse_current)); }
Voltage Toml::voltage() const { return above_zero(*this, parsed(parse_voltage)); }
Duration Toml::duration() const { return above_zero(*this, duration_or_zero()); }
Power Toml::power_or_zero() const { return parsed(parse_power); }
Duration Toml::duration_or_zero() const { return parsed(parse_duration); }

std::string Toml::written() const {
    std::ostringstream text;
    text << toml::toml_formatter(*place_->node);
    return text.str();
}

std::string Toml::quoted(const std::string& text) {
    std::ostringstream literal;
    literal << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
    return literal.str();
}

void Toml::fail(const std::string& cause) const {
    throw InputError(file(), line(), key().empty() ? cause : key() + ": " + cause);
}

const std::string& Toml::key() const { return place_->key; }
const std::filesystem::path& Toml::file() const { return place_->document->file; }

std::size_t Toml::line() const {
    return std::max<std::size_t>(1, place_->node->source().begin.line);
}

}  // namespace headroom::config
