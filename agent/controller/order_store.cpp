#include "agent/controller/order_store.hpp"

#include <fmt/core.h>

#include "hal/system/clock.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

std::string describe_order(const OrderSubject& subject, const std::optional<OrderTerms>& terms,
                           Time now) {
    if (!terms) {
        return "lifted " + describe(subject);
    }
    std::string text = "set " + describe(subject);
    if (terms->power) {
        text += " to " + to_text(*terms->power);
    }
    if (terms->current) {
        text += (terms->power ? " and " : " to ") + to_text(*terms->current);
    }
    return terms->until == never ? text : text + " for " + to_text(terms->until - now);
}

}  // namespace

OrderStore::OrderStore(StateStore& store, ControlLoop& loop, Log& log)
    : store_(store), loop_(loop), log_(log) {
    restore();
}

void OrderStore::give(const Order& order, const std::string& who, Saved saved) {
    const Time now = hal::monotonic_now();
    const OrderSubject subject = subject_of(order, loop_.controller().site());
    const std::optional<OrderTerms> terms = terms_of(order);
    const Change change{now, who, describe_order(subject, terms, now)};
    log_.info(fmt::format("{} {}", who, change.what));
    tell(order);
    store_.keep(subject, terms, change, std::move(saved));
}

void OrderStore::restore() {
    const Time now = hal::monotonic_now();
    const Controller& controller = loop_.controller();
    for (const auto& [subject, terms] : Orders(store_.orders())) {
        if (terms.until <= now) {
            continue;
        }
        const std::optional<Order> order = order_for(subject, terms, controller.site());
        if (!order) {
            const std::string what = "dropped " + describe(subject) + ", which the site file lacks";
            log_.warn(what);
            store_.keep(subject, std::nullopt, {now, "headroomd", what}, {});
            continue;
        }
        // It is kept even so. It loosens nothing, and the next site file may need it again.
        const Result<void> valid =
            std::visit([&](const auto& one) { return controller.vet(one); }, *order);
        if (!valid) {
            log_.warn(fmt::format("{} no longer suits the site file: {}", describe(subject),
                                  valid.error()));
        }
        tell(*order);
    }
}

void OrderStore::tell(const Order& order) {
    std::visit([&](const auto& one) { loop_.tell(one); }, order);
}

}  // namespace headroom::agent
