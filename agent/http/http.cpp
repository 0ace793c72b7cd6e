// The client and the server share a file because Beast is slow to compile.

#include "agent/http/http.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>
#include <csignal>
#include <sstream>

#include "agent/http/http_client.hpp"
#include "agent/http/http_server.hpp"
#include "agent/tls/foreign_server.hpp"

namespace headroom::agent {
namespace {

namespace http = boost::beast::http;
using boost::system::error_code;

constexpr int http_1_1 = 11;
constexpr std::uint64_t longest_request_body = 4096;
constexpr std::uint64_t longest_reply_body = std::uint64_t{256} << 20U;
constexpr std::chrono::seconds longest_exchange{10};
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

template <typename Message>
std::string wire_text(const Message& message) {
    std::ostringstream text;
    text << message;
    return std::move(text).str();
}

/// Gathers one message from the pieces that a stream gives.
template <typename Parser>
struct Inbox {
    explicit Inbox(std::uint64_t longest_body) {
        parser.eager(true);
        parser.body_limit(longest_body);
    }

    /// Parses so many more bytes of `chunk`.
    error_code take(std::size_t size) {
        unparsed.append(chunk.data(), size);
        error_code error;
        while (!error && !unparsed.empty() && !parser.is_done()) {
            unparsed.erase(0, parser.put(boost::asio::buffer(unparsed), error));
        }
        if (error != http::error::need_more) {
            return error;
        }
        // Beast has no limit on the line that heads a chunk.
        return unparsed.size() > chunk.size() ? http::error::header_limit : error_code{};
    }

    Parser parser;
    std::array<char, 16384> chunk{};
    std::string unparsed;
};

http::request<http::string_body> wire_request(const std::string& host, const HttpRequest& request) {
    boost::urls::url target("/");
    for (const std::string& segment : request.path) {
        target.segments().push_back(segment);
    }
    for (const auto& [key, value] : request.query) {
        target.params().append({key, value});
    }
    http::request<http::string_body> message(http::string_to_verb(request.method), target.buffer(),
                                             http_1_1, request.body);
    message.set(http::field::host, host);
    message.set(http::field::content_type, request.content_type);
    message.prepare_payload();
    return message;
}

/// A client's connection. Asio's blocking calls have no time limit, so each step runs as an
/// asynchronous one.
class HttpCall {
public:
    explicit HttpCall(std::chrono::seconds longest) { allow(longest); }

    void allow(std::chrono::seconds longest) {
        deadline_ = std::chrono::steady_clock::now() + longest;
        timed_out_ = false;
    }

    /// From any thread.
    void abort() {
        post(io_, [this] {
            aborted_ = true;
            stream_.close();
        });
    }

    [[nodiscard]] bool is_open() { return stream_.socket().is_open(); }
    /// Whether the last request failed before any of its reply, and not for lack of time.
    [[nodiscard]] bool found_closed() const { return !heard_ && !timed_out_; }
    void close() { stream_.close(); }

    Result<std::size_t> connect(const Address& server) {
        using boost::asio::ip::tcp;
        error_code error;
        const auto endpoints = tcp::resolver(io_).resolve(server.host, std::to_string(server.port),
                                                          tcp::resolver::numeric_service, error);
        Result<std::size_t> reached = failure(error.message());
        for (auto next = endpoints.begin(); !reached && next != endpoints.end(); ++next) {
            reached = connect(next->endpoint());
        }
        stream_.socket().set_option(tcp::no_delay(true), error);
        return reached;
    }

    Result<std::size_t> connect(const Socket::endpoint_type& server) {
        stream_ = Stream(Socket(io_));
        return step([&](const Stream::Done& done) {
            stream_.socket().async_connect(server, [done](error_code error) {
                done(error ? failure(error.message()) : Result<std::size_t>(0));
            });
        });
    }

    Result<std::size_t> secure(Owned<SSL> session, Stream::Server expected) {
        // OpenSSL writes to the socket without MSG_NOSIGNAL.
        std::signal(SIGPIPE, SIG_IGN);
        return step([&](const Stream::Done& done) {
            stream_.shake_hands(std::move(session), done, expected);
        });
    }

    Result<HttpReply> ask(const std::string& request, const HttpClient::Pieces& pieces = {}) {
        heard_ = false;
        // If this fails, what the server said before it closed tells why.
        std::ignore = step([&](const Stream::Done& done) { stream_.write(request, done); });
        Inbox<http::response_parser<http::string_body>> inbox(longest_reply_body);
        while (!inbox.parser.is_done()) {
            const Result<std::size_t> size =
                step([&](const Stream::Done& done) { stream_.read_some(inbox.chunk, done); });
            error_code error;
            if (size) {
                heard_ = true;
                error = inbox.take(*size);
            } else if (!timed_out_ && inbox.parser.is_header_done() && inbox.parser.need_eof()) {
                inbox.parser.put_eof(error);
            } else {
                return failure(size.error());
            }
            if (error) {
                return failure(error.message());
            }
            if (pieces && inbox.parser.get().result() == http::status::ok) {
                pieces(std::exchange(inbox.parser.get().body(), {}));
            }
        }
        return HttpReply{inbox.parser.get().result_int(), std::move(inbox.parser.get().body())};
    }

private:
    Result<std::size_t> step(const std::function<void(const Stream::Done&)>& begin) {
        if (aborted_) {
            return failure(error_code(boost::asio::error::operation_aborted).message());
        }
        std::optional<Result<std::size_t>> outcome;
        begin([&](const Result<std::size_t>& result) { outcome = result; });
        io_.restart();
        io_.run_until(deadline_);
        if (outcome) {
            return *outcome;
        }
        // An unfinished step refers to its caller's buffers, so it ends before they do.
        timed_out_ = true;
        stream_.close();
        io_.restart();
        io_.run();
        return failure(error_code(boost::asio::error::timed_out).message());
    }

    boost::asio::io_context io_;
    Stream stream_{Socket(io_)};
    std::chrono::steady_clock::time_point deadline_;
    bool timed_out_ = false;
    bool heard_ = false;
    bool aborted_ = false;
};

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

Result<HttpReply> fetch(const Address& server, const Credentials* credentials,
                        const HttpRequest& request) {
    HttpCall call(longest_exchange);
    Result<std::size_t> reached = call.connect(server);
    if (reached && credentials != nullptr) {
        reached = call.secure(credentials->client_session(server.host), Stream::Server::controller);
    }
    return reached.and_then([&](std::size_t /*size*/) {
        return call.ask(wire_text(wire_request(to_text(server), request)));
    });
}

Result<HttpReply> fetch(const std::filesystem::path& socket, const HttpRequest& request,
                        std::chrono::seconds longest) {
    if (socket.native().size() >= sizeof(sockaddr_un::sun_path)) {
        return failure("the path is too long for a socket");
    }
    HttpCall call(longest);
    return call.connect(boost::asio::local::stream_protocol::endpoint(socket.native()))
        .and_then([&](std::size_t /*size*/) {
            return call.ask(wire_text(wire_request("localhost", request)));
        });
}

class HttpClient::Call : public HttpCall {
    using HttpCall::HttpCall;
};

HttpClient::HttpClient(Address server, std::filesystem::path authorities)
    : server_(std::move(server)),
      authorities_(std::move(authorities)),
      call_(std::make_unique<Call>(longest_exchange)) {}

HttpClient::~HttpClient() = default;

void HttpClient::abort() { call_->abort(); }

Result<HttpReply> HttpClient::ask(const HttpRequest& request, const std::string& bearer_token,
                                  std::chrono::seconds longest, const Pieces& pieces) {
    http::request<http::string_body> message = wire_request(to_text(server_), request);
    message.set(http::field::authorization, "Bearer " + bearer_token);
    message.set(http::field::user_agent, "headroom");
    const std::string text = wire_text(message);
    call_->allow(longest);
    const bool kept = call_->is_open();
    Result<HttpReply> reply = kept ? call_->ask(text, pieces) : failure("");
    if (!reply && (!kept || call_->found_closed())) {
        reply = foreign_session(server_.host, authorities_).and_then([&](Owned<SSL> session) {
            return call_->connect(server_)
                .and_then([&](std::size_t /*size*/) {
                    return call_->secure(std::move(session), Stream::Server::foreign);
                })
                .and_then([&](std::size_t /*size*/) { return call_->ask(text, pieces); });
        });
    }
    if (!reply) {
        call_->close();
    }
    return reply;
}

}  // namespace headroom::agent
