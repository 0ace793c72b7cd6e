#include "agent/http/http_client.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/url/url.hpp>
#include <csignal>

#include "agent/http/wire.hpp"
#include "agent/tls/foreign_server.hpp"
#include "agent/tls/stream.hpp"

namespace headroom::agent {
namespace {

using boost::system::error_code;

constexpr int http_1_1 = 11;
constexpr std::uint64_t longest_reply_body = std::uint64_t{256} << 20U;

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
