#include "config/tables/domain_tables.hpp"

#include <fmt/core.h>

#include <numbers>

#include "config/lines.hpp"
#include "config/name_index.hpp"
#include "config/names.hpp"
#include "config/tables/limit_tables.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::config {
namespace {

constexpr Voltage least_voltage = volts(10);

/// The usual supplies between lines are 200 to 208 V and 380 V up. Taken for the voltage to
/// neutral, one would let 73% too much through a breaker.
bool is_line_to_line(Voltage voltage, int phases) {
    constexpr Voltage to_neutral_of_690 = volts(398);
    const bool low = voltage >= volts(200) && voltage <= volts(210);
    const bool high = voltage > volts(350) && voltage < volts(1000) && voltage != to_neutral_of_690;
    return phases > 1 && (low || high);
}

void read_supply(const Toml& table, Domain& domain) {
    const std::optional<Toml> voltage = table.find("voltage");
    const std::optional<Toml> phases = table.find("phases");
    if (phases) {
        domain.phases = phases->integer(1, static_cast<int>(max_phases));
    }
    if (!voltage) {
        if (domain.current_limit) {
            table.at("limit").fail(
                R"(a limit in amps needs the supply; add, say, voltage = "230 V" and phases = 3)");
        }
        return;
    }
    domain.voltage = voltage->voltage();
    if (*domain.voltage < least_voltage) {
        voltage->fail(fmt::format("must be at least {}", to_text(least_voltage)));
    }
    if (!phases) {
        voltage->fail("needs the number of phases too; add phases = 1 or phases = 3");
    }
    if (is_line_to_line(*domain.voltage, domain.phases)) {
        voltage->fail(fmt::format(
            R"({} looks like the voltage between lines; give it from line to neutral, "{:.0f} V")",
            to_text(*domain.voltage), domain.voltage->real() / std::numbers::sqrt3));
    }
}

Domain read_domain(const Toml& table) {
    for (const std::string_view key : {"window", "period", "generation"}) {
        if (const std::optional<Toml> stray = table.find(key)) {
            stray->fail("belongs in a [[domain.also]], with the contract's name and limit");
        }
    }
    table.allow_keys({"name", "parent", "limit", "voltage", "phases", "lines", "derate",
                      "other_load", "mode", "harshest", "response", "also", "meter"});
    Domain domain{.name = table.at("name").parsed(parse_name)};
    read_limits(table, domain);
    read_supply(table, domain);
    table.read("other_load", domain.other_load, &Toml::power_or_zero);
    return domain;
}

/// Called as each parent is linked, so the link that closes a cycle is the one reported.
void refuse_cycle(const Table<DomainId, Domain>& domains, DomainId start, const Toml& parent) {
    std::string path = domains[start].name;
    std::optional<DomainId> above = domains[start].parent;
    for (std::size_t depth = 0; above && depth < max_domain_depth; ++depth) {
        path += " -> " + domains[*above].name;
        if (*above == start) {
            parent.fail(fmt::format("makes a cycle, {}; the top domain has no parent", path));
        }
        above = domains[*above].parent;
    }
}

void refuse_depth(const Table<DomainId, Domain>& domains, DomainId start, const Toml& table) {
    std::size_t depth = 0;
    for (std::optional above = start; above; above = domains[*above].parent) {
        if (++depth > max_domain_depth) {
            table.at("parent").fail(
                fmt::format("makes a cycle, or a tree more than {} levels deep", max_domain_depth));
        }
    }
}

void read_place_on_parent(const Toml& table, DomainId id, Table<DomainId, Domain>& domains) {
    Domain& domain = domains[id];
    const std::optional<Toml> lines = table.find("lines");
    if (!lines) {
        return;
    }
    domain.lines = lines->parsed(parse_lines);
    if (domain.phases > 1 || !domain.parent) {
        lines->fail("is for a domain with one phase, and says where it hangs on its parent");
    }
    if (const Result<void> fits = vet_lines(domains, *domain.parent, domain.lines); !fits) {
        lines->fail(fits.error());
    }
}

void refuse_phases_beneath_one(const Table<DomainId, Domain>& domains, DomainId start,
                               const Toml& table) {
    for (auto above = domains[start].parent; above; above = domains[*above].parent) {
        if (domains[start].phases > 1 && domains[*above].lines != 0) {
            table.at("phases").fail(fmt::format(R"("{}", above it, is a single phase on {})",
                                                domains[*above].name,
                                                lines_text(domains[*above].lines)));
        }
    }
}

}  // namespace

Table<DomainId, Domain> read_domains(const std::vector<Toml>& tables) {
    if (tables.size() > max_domains) {
        tables[max_domains].fail(fmt::format("a site may have at most {} domains", max_domains));
    }
    Table<DomainId, Domain> domains;
    NameIndex<DomainId> names("domain");
    for (const Toml& table : tables) {
        const DomainId id = domains.add(read_domain(table));
        names.add(domains[id].name, id, table.at("name"));
    }
    for (const DomainId id : domains.ids()) {
        if (const std::optional<Toml> parent = tables[index_of(id)].find("parent")) {
            domains[id].parent = names.resolve(*parent);
            refuse_cycle(domains, id, *parent);
        }
    }
    for (const DomainId id : domains.ids()) {
        refuse_depth(domains, id, tables[index_of(id)]);
    }
    for (const DomainId id : domains.ids()) {
        read_place_on_parent(tables[index_of(id)], id, domains);
    }
    for (const DomainId id : domains.ids()) {
        refuse_phases_beneath_one(domains, id, tables[index_of(id)]);
    }
    return domains;
}

void read_modes(const std::vector<Toml>& tables, Site& site) {
    Table<DomainId, Domain>& domains = site.domains;
    for (const DomainId id : domains.ids()) {
        std::optional<Toml> stated;
        for (std::optional at = id; at && !stated; at = domains[*at].parent) {
            stated = tables[index_of(*at)].find("mode");
        }
        domains[id].mode = stated ? stated->choice<Mode>(mode_names) : site.mode;
    }
    // A domain with no limit only groups others, and must not take their nodes out of shadow.
    const auto only_groups = [&](DomainId id) {
        const Domain& domain = domains[id];
        return !domain.power_limit && !domain.current_limit && domain.further_limits.empty();
    };
    for (const Domain& domain : domains) {
        for (auto above = domain.parent;
             domain.mode == Mode::shadow && above && only_groups(*above);
             above = domains[*above].parent) {
            domains[*above].mode = Mode::shadow;
        }
    }
    const Mode first = domains.begin()->mode;
    const bool alike =
        std::ranges::all_of(domains, [&](const Domain& domain) { return domain.mode == first; });
    site.mode = alike ? first : Mode::mixed;
}

}  // namespace headroom::config
