#include "agent/controller/api/api.hpp"
#include "agent/controller/api/api_paths.hpp"
#include "agent/controller/api/order_body.hpp"
#include "agent/controller/api/views.hpp"
#include "agent/controller/names.hpp"
#include "hal/system/clock.hpp"

// The routes that give or preview an operator's limit or mark.

namespace headroom::agent {
namespace {

/// A preview builds a second controller on the control thread. Together they get a tenth of its
/// time, and 0.2 s of that at a stretch.
constexpr int preview_cost_factor = 10;
constexpr Duration preview_credit = std::chrono::seconds{2};

/// The order that would clear what a path names.
Result<Order> blank_order(const Site& site, const std::vector<std::string>& path) {
    if (path[1] == "domains") {
        return find_named(site.domains, "domain", path[2]).map([](DomainId domain) {
            return Order{SetLimit{.domain = domain}};
        });
    }
    return find_subject(site, path[2], path[3]).map([](Mark::Subject subject) {
        return Order{Mark{subject}};
    });
}

/// How the subject of an order stands now.
boost::json::object outcome_view(const Controller& controller, const Order& order) {
    const Time now = hal::monotonic_now();
    const SiteStatus status = controller.status(now);
    if (const auto* limit = std::get_if<SetLimit>(&order)) {
        return domain_view(Layout::of(controller), status.domains.at(index_of(limit->domain)), now);
    }
    const Mark::Subject subject = std::get<Mark>(order).subject;
    const auto mark = std::ranges::find(status.marks, subject, &Mark::subject);
    return mark_view(controller.site(), mark == status.marks.end() ? Mark{subject} : *mark, now);
}

}  // namespace

void Api::take_order(const HttpRequest& request, const HttpServer::Respond& respond) {
    const Controller& controller = loop_.controller();
    const Time now = hal::monotonic_now();
    const Result<Order> blank = blank_order(controller.site(), request.path);
    if (!blank) {
        return respond(refused(404, blank.error()));
    }
    const Result<Order> order =
        request.method == "DELETE" ? blank : read_order(*blank, request.body, now);
    const Result<void> valid = order.and_then([&](const Order& asked) {
        return std::visit([&](const auto& change) { return controller.vet(change); }, asked);
    });
    if (!valid) {
        return respond(refused(400, valid.error()));
    }
    if (request.method == "POST" && previews_paid_at_ > now + preview_credit) {
        return respond(refused(
            429, "previews are taking too much of the controller's time; try again shortly"));
    }
    const boost::json::array consequences = consequences_view(
        std::visit([&](const auto& change) { return controller.preview(now, change); }, *order));
    previews_paid_at_ =
        std::max(previews_paid_at_, now) + ((hal::monotonic_now() - now) * preview_cost_factor);
    if (request.method == "POST") {
        return respond(
            {.body = json_text(boost::json::object{{"mode", name_of(controller.site().mode)},
                                                   {"consequences", consequences}})});
    }
    orders_.give(*order, request.caller,
                 [this, respond, consequences, path = request.path](const Result<void>& saved) {
                     respond(receipt(path, consequences, saved));
                 });
}

// The path is looked up again, since a reload may have come while the order was being stored.
HttpReply Api::receipt(const std::vector<std::string>& path, const boost::json::array& consequences,
                       const Result<void>& saved) {
    if (!saved) {
        const std::string why =
            "the change is in force, but a restart would undo it: " + saved.error();
        log_.warn(why);
        return refused(500, why);
    }
    loop_.settle();
    const Controller& controller = loop_.controller();
    const Result<Order> subject = blank_order(controller.site(), path);
    if (!subject) {
        return refused(404, subject.error());
    }
    boost::json::object view = outcome_view(controller, *subject);
    view["mode"] = name_of(controller.site().mode);
    view["consequences"] = consequences;
    return {.body = json_text(view)};
}

}  // namespace headroom::agent
