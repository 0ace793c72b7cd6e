#include "config/meters/meter_list.hpp"

#include <fmt/core.h>

#include <map>

#include "config/meters/meter_table.hpp"
#include "config/name_index.hpp"
#include "hal/meters/endpoint.hpp"

namespace headroom::config {
namespace {

constexpr std::size_t max_meters = 4096;

class MeterList {
public:
    explicit MeterList(SiteFile& loaded) : loaded_(loaded) {}

    void read_load_meters(DomainId id, const Toml& domain_table) {
        Domain& domain = loaded_.site.domains[id];
        const std::vector<Toml> tables = domain_table.all("meter");
        for (const Toml& table : tables) {
            const std::string name = numbered(domain.name, domain.meters.size(), tables.size());
            domain.meters.push_back(add(reader_.read(table, domain), id, name, table));
        }
    }

    void read_generators(DomainId id, const Toml& domain_table) {
        Domain& domain = loaded_.site.domains[id];
        auto limit = domain.further_limits.begin();
        for (const Toml& also : domain_table.all("also")) {
            const std::string stem = fmt::format("{}.{}.generation", domain.name, limit->name);
            std::optional<Contract>& contract = limit++->contract;
            const std::vector<Toml> tables = also.all("generation");
            for (std::size_t at = 0; contract && at < tables.size(); ++at) {
                contract->generators.push_back(add(reader_.read_generator(tables[at]), id,
                                                   numbered(stem, at, tables.size()), tables[at]));
            }
        }
    }

private:
    static std::string numbered(const std::string& stem, std::size_t at, std::size_t count) {
        return count == 1 ? stem : fmt::format("{}.{}", stem, at + 1);
    }

    MeterId add(LoadedMeter read, DomainId domain, const std::string& usual_name,
                const Toml& table) {
        if (loaded_.site.meters.size() == max_meters) {
            table.fail(fmt::format("a site may have at most {} meters", max_meters));
        }
        refuse_repeat(read.source, table.at("url"));
        read.meter.domain = domain;
        if (read.meter.name.empty()) {
            read.meter.name = usual_name;
        }
        const MeterId id = loaded_.site.meters.add(read.meter);
        loaded_.sources.add(std::move(read.source));
        names_.add(read.meter.name, id, table);
        return id;
    }

    void refuse_repeat(const hal::MeterSource& source, const Toml& url) {
        if (const std::optional<std::string> identity = hal::meter_identity(source)) {
            if (const auto [earlier, is_new] = lines_.emplace(*identity, url.line()); !is_new) {
                url.fail(fmt::format(
                    "this meter is already given on line {}; check the address, unit and branch",
                    earlier->second));
            }
        }
    }

    SiteFile& loaded_;
    MeterTables reader_;
    NameIndex<MeterId> names_{"meter"};
    /// Where each meter so far was given.
    std::map<std::string, std::size_t> lines_;
};

}  // namespace

void read_meters(const std::vector<Toml>& domain_tables, SiteFile& loaded) {
    MeterList list(loaded);
    for (const DomainId id : loaded.site.domains.ids()) {
        list.read_load_meters(id, domain_tables[index_of(id)]);
    }
    for (const DomainId id : loaded.site.domains.ids()) {
        list.read_generators(id, domain_tables[index_of(id)]);
    }
}

}  // namespace headroom::config
