#pragma once

#include <boost/json/array.hpp>

#include "agent/controller/access_guard.hpp"
#include "agent/controller/control_loop.hpp"
#include "agent/controller/order_store.hpp"

namespace headroom::agent {

/// The HTTP API of docs/api.md.
class Api {
public:
    Api(boost::asio::io_context& io, const Address& address, const Keyring& keys, ControlLoop& loop,
        OrderStore& orders, Companion& companions, Log& log);

    [[nodiscard]] const Address& address() const { return guard_.address(); }

private:
    void route(const HttpRequest& request, const HttpServer::Respond& respond);
    [[nodiscard]] HttpReply show(const std::vector<std::string>& path) const;
    void take_order(const HttpRequest& request, const HttpServer::Respond& respond);
    [[nodiscard]] HttpReply receipt(const std::vector<std::string>& path,
                                    const boost::json::array& consequences,
                                    const Result<void>& saved);

    ControlLoop& loop_;
    OrderStore& orders_;
    Companion& companions_;
    Log& log_;
    Time previews_paid_at_;
    AccessGuard guard_;
};

}  // namespace headroom::agent
