#include "agent/controller/api/order_body.hpp"

#include <fmt/core.h>

#include <boost/json/parse.hpp>
#include <cmath>

namespace headroom::agent {
namespace {

using Member = boost::json::key_value_pair;

/// A member's number, in thousandths.
Result<std::int64_t> thousandths(const Member& member, double least, double most) {
    boost::json::error_code error;
    const auto number = member.value().to_number<double>(error);
    if (error || number < least || number > most) {
        return failure(fmt::format(R"("{}" must be a number from {} to {})",
                                   std::string_view(member.key()), least, most));
    }
    return std::llround(number * 1000);
}

/// What limits and marks have in common.
Result<void> take_end(const Member& member, Time now, Time& until) {
    if (member.key() != "for_s") {
        return failure(fmt::format(R"(unknown key "{}")", std::string_view(member.key())));
    }
    if (member.value().is_null()) {
        until = never;
        return {};
    }
    return thousandths(member, 0.001, in_seconds(max_duration)).map([&](std::int64_t milli) {
        until = now + std::chrono::milliseconds{milli};
    });
}

Result<void> take_member(const Member& member, Time now, SetLimit& change) {
    if (member.key() == "power_w") {
        return thousandths(member, 0, max_power.real()).map([&](std::int64_t milli) {
            change.power = Power{milli};
        });
    }
    if (member.key() == "current_a") {
        return thousandths(member, 0, max_operator_current.real()).map([&](std::int64_t milli) {
            change.current = Current{milli};
        });
    }
    return take_end(member, now, change.until);
}

Result<Order> filled_in(SetLimit change, const boost::json::object& asked, Time now) {
    for (const Member& member : asked) {
        if (const Result<void> taken = take_member(member, now, change); !taken) {
            return failure(taken.error());
        }
    }
    if (!change.power && !change.current) {
        return failure(R"(a limit needs "power_w" or "current_a")");
    }
    return change;
}

Result<Order> filled_in(Mark mark, const boost::json::object& asked, Time now) {
    mark.until = now + usual_mark_span;
    for (const Member& member : asked) {
        if (const Result<void> taken = take_end(member, now, *mark.until); !taken) {
            return failure(taken.error());
        }
    }
    return mark;
}

}  // namespace

Result<Order> read_order(const Order& blank, const std::string& body, Time now) {
    boost::json::error_code error;
    const boost::json::value parsed = boost::json::parse(body.empty() ? "{}" : body, error);
    if (error || !parsed.is_object()) {
        return failure("the body is not a JSON object");
    }
    const boost::json::object& asked = parsed.get_object();
    if (const boost::json::value* clear = asked.if_contains("clear")) {
        if (*clear != true || asked.size() > 1) {
            return failure(R"("clear" must be true, and the only key)");
        }
        return blank;
    }
    return std::visit([&](const auto& order) { return filled_in(order, asked, now); }, blank);
}

}  // namespace headroom::agent
