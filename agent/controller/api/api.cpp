#include "agent/controller/api/api.hpp"

#include <fmt/core.h>

#include "agent/controller/api/api_paths.hpp"
#include "agent/controller/api/placement_route.hpp"
#include "agent/controller/api/routes.hpp"
#include "agent/controller/api/views.hpp"
#include "agent/program/json_text.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {

Api::Api(boost::asio::io_context& io, const Address& address, const Keyring& keys,
         ControlLoop& loop, OrderStore& orders, Companion& companions, Log& log)
    : loop_(loop),
      orders_(orders),
      companions_(companions),
      log_(log),
      guard_(io, address, keys, log,
             [this](const auto& request, const auto& respond) { route(request, respond); }) {}

void Api::route(const HttpRequest& request, const HttpServer::Respond& respond) {
    if (const std::optional<HttpReply> refusal = misrouted(request)) {
        return respond(*refusal);
    }
    loop_.settle();
    if (companions_.serve(request, respond)) {
        return;
    }
    const std::span path = request.path;
    const auto subject = request.method == "POST" ? path.first(path.size() - 1) : path;
    if (matches(path, {"v1", "placement", "preview"})) {
        respond(preview_placement(loop_.controller(), hal::monotonic_now(), request.body));
    } else if (matches(subject, {"v1", "domains", "*", "limit"}) ||
               matches(subject, {"v1", "marks", "*", "*"})) {
        take_order(request, respond);
    } else {
        respond(show(request.path));
    }
}

HttpReply Api::show(const std::vector<std::string>& path) const {
    const Controller& controller = loop_.controller();
    const Time now = hal::monotonic_now();
    const std::string_view mode = name_of(controller.site().mode);
    if (!matches(path, {"v1", "jobs", "*"})) {
        return refused(404, "there is no such path; try /v1/status");
    }
    const std::optional<JobStatus> job = controller.job(now, path.back());
    if (!job) {
        return refused(404, fmt::format(R"(no job "{}" is waiting or running)", path.back()));
    }
    boost::json::object view = job_view(Layout::of(controller), *job, now);
    view["mode"] = mode;
    return {.body = json_text(view)};
}

}  // namespace headroom::agent
