#include "config/meters/meter_options.hpp"

#include <fmt/core.h>

#include "config/features.hpp"
#include "config/meters/meter_credentials.hpp"
#include "config/meters/meter_profile.hpp"
#include "hal/meters/url.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::config {
namespace {

using OptionCheck = tl::expected<void, BadMeterOption>;

constexpr Duration least_timeout = std::chrono::milliseconds{1};
constexpr Duration max_timeout = std::chrono::seconds{30};
constexpr Duration snmp_timeout = std::chrono::seconds{1};
constexpr Duration command_timeout = std::chrono::seconds{2};
constexpr int last_addressable_unit = 247;

tl::unexpected<BadMeterOption> bad_option(std::string key, std::string cause) {
    return tl::unexpected(BadMeterOption{std::move(key), std::move(cause)});
}

template <typename... Kinds>
bool is_one_of(const hal::Link& link) {
    return (std::holds_alternative<Kinds>(link) || ...);
}

OptionCheck refuse_strays(const MeterOptions& options, const hal::Link& link) {
    struct Use {
        std::string_view key;
        bool given;
        bool suits;
        std::string_view kind;
    };
    const bool modbus = is_one_of<hal::TcpLink, hal::SerialLink>(link);
    const bool snmp = is_one_of<hal::SnmpLink>(link);
    const bool trace = is_one_of<hal::TraceLink>(link);
    const auto uses = std::to_array<Use>(
        {{"profile", !options.profile.empty(), modbus || snmp, "Modbus and SNMP"},
         {"branch", options.branch.has_value(), modbus || snmp, "Modbus and SNMP"},
         {"unit", options.unit.has_value(), modbus, "Modbus"},
         {"credentials", !options.credentials.empty(), snmp, "SNMP"},
         {"args", !options.args.empty(), is_one_of<hal::CommandLink>(link), "command:"},
         {"column", !options.series.columns.empty(), trace, "trace:"},
         {"date_order", options.series.date_order != hal::DateOrder::unknown, trace, "trace:"}});
    for (const Use& use : uses) {
        if (use.given && !use.suits) {
            return bad_option(std::string(use.key), fmt::format("is only for {} meters", use.kind));
        }
    }
    return {};
}

OptionCheck add_profile(hal::MeterSource& source, const MeterOptions& options,
                        const std::filesystem::path& folder) {
    if (options.profile.empty()) {
        return bad_option("profile", "is needed, to say what kind of meter this is");
    }
    const Result<std::filesystem::path> file = find_profile(options.profile, folder);
    if (!file) {
        return bad_option("profile", file.error());
    }
    source.profile = std::make_shared<const hal::Profile>(read_profile(Toml::load(*file)));
    const hal::Profile& profile = *source.profile;
    if (profile.is_modbus() == is_one_of<hal::SnmpLink>(source.link)) {
        return bad_option("profile", fmt::format("{} needs a URL that starts with {}", profile.name,
                                                 profile.is_modbus() ? "tcp: or rtu:" : "snmp:"));
    }
    source.demand.power = !options.branch && profile.count_of(hal::Quantity::power) > 0;
    source.demand.needed_phases = source.demand.power ? 0 : 1;
    if (!source.demand.power && profile.count_of(hal::Quantity::current) == 0 &&
        profile.count_of(hal::Quantity::temperature) > 0) {
        source.demand.thermal.emplace();
    }
    if (options.branch) {
        const auto branches = static_cast<int>(profile.count_of(hal::Quantity::branch_current));
        if (*options.branch > branches) {
            return bad_option("branch", fmt::format("{} knows {}", profile.name,
                                                    counted(branches, "branch breaker")));
        }
        source.demand.branch = *options.branch - 1;
    }
    return {};
}

OptionCheck check_unit(const hal::MeterSource& source) {
    const bool serial = is_one_of<hal::SerialLink>(source.link);
    if (serial && (source.unit < 1 || source.unit > last_addressable_unit)) {
        return bad_option("unit", "must be from 1 to 247 on a serial line");
    }
    if (source.unit > last_addressable_unit && source.unit != max_unit) {
        return bad_option("unit", "must be from 0 to 247, or 255");
    }
    return {};
}

/// For a file that is missing, the line that names it is of more use than the system's message.
OptionCheck need_file(const std::string& key, const std::filesystem::path& file) {
    std::error_code error;
    if (!exists(file, error)) {
        return bad_option(key, fmt::format("there is no file {:?}", file.string()));
    }
    return {};
}

void add_steps(hal::TraceLink& link, const hal::SeriesOptions& options) {
    const hal::PowerSeries series = hal::read_power_series(link.file, options);
    std::vector<hal::TraceStep> steps;
    steps.reserve(series.samples.size());
    for (const hal::PowerSample& sample : series.samples) {
        steps.push_back({sample.at - series.samples.front().at, sample.power});
    }
    link.steps = std::make_shared<const std::vector<hal::TraceStep>>(std::move(steps));
}

OptionCheck complete_source(hal::MeterSource& source, const MeterOptions& options,
                            const std::filesystem::path& folder) {
    if (auto* trace = std::get_if<hal::TraceLink>(&source.link)) {
        return need_file("url", trace->file).map([&] { add_steps(*trace, options.series); });
    }
    if (auto* command = std::get_if<hal::CommandLink>(&source.link)) {
        command->arguments = options.args;
        source.timeout = command_timeout;
        return need_file("url", command->program);
    }
    if (auto* snmp = std::get_if<hal::SnmpLink>(&source.link)) {
        source.timeout = snmp_timeout;
        return add_profile(source, options, folder).and_then([&]() -> OptionCheck {
            // Not quoted, in case the community itself was given here.
            std::error_code error;
            if (options.credentials.empty() || !exists(folder / options.credentials, error)) {
                return bad_option("credentials",
                                  "must name a file with the SNMP version and community or user");
            }
            snmp->credentials = load_snmp_credentials(folder / options.credentials);
            return {};
        });
    }
    source.unit = options.unit.value_or(source.unit);
    return check_unit(source).and_then([&] { return add_profile(source, options, folder); });
}

}  // namespace

tl::expected<hal::MeterSource, BadMeterOption> make_meter_source(
    const MeterOptions& options, const std::filesystem::path& folder) {
    const Result<hal::Link> link = hal::parse_meter_url(options.url, folder);
    if (!link) {
        return bad_option("url", link.error());
    }
    if (is_one_of<hal::SnmpLink>(*link) && !is_built_in(Feature::snmp)) {
        return bad_option("url", left_out_text(Feature::snmp));
    }
    if (options.timeout && (*options.timeout < least_timeout || *options.timeout > max_timeout)) {
        return bad_option("timeout", fmt::format("must be from {} to {}", to_text(least_timeout),
                                                 to_text(max_timeout)));
    }
    hal::MeterSource source{options.url, *link};
    return refuse_strays(options, *link)
        .and_then([&] { return complete_source(source, options, folder); })
        .map([&] {
            source.timeout = options.timeout.value_or(source.timeout);
            return std::move(source);
        });
}

}  // namespace headroom::config
