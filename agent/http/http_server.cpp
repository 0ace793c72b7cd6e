#include "agent/http/http_server.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/url/parse.hpp>

#include "agent/http/wire.hpp"

namespace headroom::agent {
namespace {

using boost::system::error_code;

constexpr std::uint64_t longest_request_body = 4096;
/// The status page loads only its own files, and no string can become markup or code in it.
constexpr const char* content_security_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

std::optional<HttpRequest> plain_request(const http::request<http::string_body>& message) {
    const auto target = boost::urls::parse_origin_form(message.target());
    const auto authority = boost::urls::parse_authority(message[http::field::host]);
    if (!target || !authority) {
        return std::nullopt;
    }
    const std::string type = message[http::field::content_type];
    return HttpRequest{
        .method = message.method_string(),
        .path = {target->segments().begin(), target->segments().end()},
        .host = boost::to_lower_copy(authority->host_address()),
        .content_type = boost::to_lower_copy(type.substr(0, type.find_first_of("; "))),
        .body = message.body()};
}

}  // namespace

class HttpServer::Exchange : public std::enable_shared_from_this<Exchange> {
public:
    Exchange(Stream stream, Handler handler)
        : stream_(std::move(stream)),
          deadline_(stream_.socket().get_executor(), longest_exchange),
          handler_(std::move(handler)) {}

    void start() {
        deadline_.async_wait([weak = weak_from_this()](error_code /*cancelled*/) {
            if (const std::shared_ptr<Exchange> self = weak.lock()) {
                self->close();
            }
        });
        read();
    }

    void close() { stream_.close(); }

private:
    void read() {
        stream_.read_some(
            inbox_.chunk, [self = shared_from_this()](const Result<std::size_t>& size) {
                const error_code error = size ? self->take(*size) : http::error::partial_message;
                if (error || self->inbox_.parser.is_done()) {
                    self->answer(error);
                } else {
                    self->read();
                }
            });
    }

    error_code take(std::size_t size) {
        const error_code error = inbox_.take(size);
        const auto& parser = inbox_.parser;
        const bool too_long =
            parser.is_header_done() && parser.get().target() != upload_target &&
            parser.content_length().value_or(parser.get().body().size()) > longest_request_body;
        return too_long ? http::error::body_limit : error;
    }

    void answer(error_code error) {
        if (error == http::error::body_limit || error == http::error::header_limit) {
            respond({413, R"({"error":"the request is too long"})"});
        } else if (const auto request = error ? std::nullopt : plain_request(inbox_.parser.get())) {
            handler_(*request, [self = shared_from_this()](HttpReply reply) {
                self->respond(std::move(reply));
            });
        } else {
            respond({400, R"({"error":"the request is not well-formed HTTP"})"});
        }
    }

    void respond(HttpReply reply) {
        http::response_header<> response;
        response.result(reply.status);
        response.set(http::field::content_type, reply.content_type);
        response.set("X-Content-Type-Options", "nosniff");
        response.set("Content-Security-Policy", content_security_policy);
        response.set(http::field::cache_control, "no-store");
        response.set(http::field::connection, "close");
        if (!reply.body.ends_with('\n')) {
            reply.body += '\n';
        }
        response.set(http::field::content_length, std::to_string(reply.body.size()));
        // In place, since a body may have megabytes, and this is the control thread.
        reply_ = std::move(reply.body.insert(0, wire_text(response)));
        stream_.write(reply_, [self = shared_from_this()](const Result<std::size_t>& /*sent*/) {
            self->stream_.stop_writing();
        });
    }

    Stream stream_;
    boost::asio::steady_timer deadline_;
    Handler handler_;
    Inbox<http::request_parser<http::string_body>> inbox_{longest_upload_body};
    std::string reply_;
};

void HttpServer::serve(Stream stream, Handler handler) {
    std::erase_if(open_, [](const std::weak_ptr<Exchange>& one) { return one.expired(); });
    if (open_.size() >= most_connections) {
        open_.front().lock()->close();
        open_.pop_front();
    }
    const auto exchange = std::make_shared<Exchange>(std::move(stream), std::move(handler));
    open_.push_back(exchange);
    exchange->start();
}

}  // namespace headroom::agent
