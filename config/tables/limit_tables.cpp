#include "config/tables/limit_tables.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "config/name_index.hpp"
#include "config/names.hpp"
#include "config/tables/contract_tables.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::config {
namespace {

constexpr Duration max_response = std::chrono::hours{1};
constexpr Duration window_response = std::chrono::minutes{1};

void read_ratings(const Toml& list, FurtherLimit& terms) {
    if (list.list().empty()) {
        list.fail("is empty; give a limit, or leave the key out");
    }
    for (const Toml& limit : list.list()) {
        const bool current = is_a_current(limit);
        if (current ? terms.current.has_value() : terms.power.has_value()) {
            limit.fail(R"(a list holds one power and one current, like ["30 kW", "63 A"]; )"
                       "put others in [[domain.also]]");
        }
        if (current) {
            terms.current = limit.current();
        } else {
            terms.power = limit.power();
        }
    }
}

FurtherLimit read_terms(const Toml& table) {
    FurtherLimit terms;
    if (const std::optional<Toml> limit = table.find("limit")) {
        read_ratings(*limit, terms);
    }
    if (const std::optional<Toml> derate = table.find("derate")) {
        terms.derate = {std::llround(derate->number(0.01, 1) * Share::whole)};
    }
    if (const std::optional<Toml> harshest = table.find("harshest")) {
        terms.harshest = harshest->choice<Harshest>(harshest_names);
    }
    table.read("response", terms.response, &Toml::duration);
    if (terms.response > max_response) {
        table.at("response").fail("may be at most " + to_text(max_response));
    }
    return terms;
}

FurtherLimit read_further_limit(const Toml& table, const Domain& domain) {
    table.allow_keys({"name", "limit", "derate", "harshest", "response", "window", "window_offset",
                      "period", "notice", "generation"});
    const Toml limit = table.at("limit");
    FurtherLimit further = read_terms(table);
    further.name = table.at("name").parsed(parse_name);
    further.contract = read_contract(table);
    if (further.contract && further.current) {
        limit.fail("must be a power, since it has a window, periods or generation");
    }
    // Passing a window's mean costs money, and trips nothing.
    if (further.contract && further.contract->window) {
        further.harshest = table.find("harshest") ? further.harshest : Harshest::throttle;
        further.response = table.find("response") ? further.response : window_response;
    }
    if (further.current && !domain.current_limit) {
        limit.fail(fmt::format(
            R"(is in amps, so "{}" needs a limit in amps of its own; make this one its own)",
            domain.name));
    }
    return further;
}

}  // namespace

bool is_a_current(const Toml& limit) {
    if (!limit.is_text()) {
        return false;
    }
    const std::string text = limit.text();
    const std::string_view unit = std::string_view(text).substr(
        std::min(text.size(), text.find_first_not_of("0123456789.,- ")));
    if (unit.find("VA") != std::string_view::npos) {
        limit.fail(fmt::format(R"("{}" is apparent power; give the rating in kW or in A)", text));
    }
    return unit.starts_with('A') || unit.starts_with('a') || unit.starts_with("kA");
}

void read_limits(const Toml& table, Domain& domain) {
    const FurtherLimit own = read_terms(table);
    domain.power_limit = own.power;
    domain.current_limit = own.current;
    domain.derate = own.derate;
    domain.harshest = own.harshest;
    domain.response = own.response;
    NameIndex<std::size_t> names("limit");
    for (const Toml& also : table.all("also")) {
        const std::size_t index = domain.further_limits.size();
        if (index == max_further_limits) {
            also.fail(fmt::format("a domain may have at most {}", max_further_limits));
        }
        domain.further_limits.push_back(read_further_limit(also, domain));
        names.add(domain.further_limits.back().name, index, also.at("name"));
    }
}

}  // namespace headroom::config
