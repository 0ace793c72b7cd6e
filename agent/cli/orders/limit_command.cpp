#include "agent/cli/orders/limit_command.hpp"

#include <fmt/format.h>

#include <memory>

#include "agent/cli/orders/order_flags.hpp"
#include "agent/cli/status/status_domains.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

struct LimitOptions : OrderFlags {
    std::string domain;
    /// Two words if it was typed as "40 kW".
    std::vector<std::string> limit;
};

boost::json::object limit_request(const LimitOptions& options) {
    if (options.limit.empty()) {
        throw InputError("give a limit, like 40kW or 32A, or --clear");
    }
    const std::string limit = fmt::format("{}", fmt::join(options.limit, " "));
    const bool in_amps = limit.ends_with('A') || limit.ends_with('a');
    const Result<double> amount =
        in_amps ? parse_current(limit).map(&Current::real) : parse_power(limit).map(&Power::real);
    if (!amount) {
        throw InputError(amount.error());
    }
    boost::json::object request;
    request[in_amps ? "current_a" : "power_w"] = *amount;
    return request;
}

int change_limit(const LimitOptions& options) {
    return options.send({"domains", options.domain, "limit"},
                        options.clear ? boost::json::object{} : limit_request(options),
                        [](const boost::json::object& domain) {
                            return domain_table(boost::json::array(1, domain));
                        });
}

}  // namespace

void add_limit_command(Flags& program) {
    const auto options = std::make_shared<LimitOptions>();
    Flags flags = program.command("limit", "Tighten a domain's limit, or return it to the site's");
    flags.text("DOMAIN", options->domain, "The domain").required();
    Flags::Option limit =
        flags.texts("LIMIT", options->limit, "Like 40kW, or 32A on each phase; it is not derated");
    options->declare_order(flags, "How long it lasts, like 2h (default: until it is cleared)",
                           "Return to the site file's limit");
    limit.excludes("--clear");
    flags.action([options] { return change_limit(*options); });
}

}  // namespace headroom::agent
