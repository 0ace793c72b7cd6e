#pragma once

#include <array>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <chrono>
#include <sstream>
#include <string>

// What the client and the server share. Beast is slow to compile, so nothing else includes this.

namespace headroom::agent {

namespace http = boost::beast::http;

inline constexpr std::chrono::seconds longest_exchange{10};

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
    boost::system::error_code take(std::size_t size) {
        unparsed.append(chunk.data(), size);
        boost::system::error_code error;
        while (!error && !unparsed.empty() && !parser.is_done()) {
            unparsed.erase(0, parser.put(boost::asio::buffer(unparsed), error));
        }
        if (error != http::error::need_more) {
            return error;
        }
        // Beast has no limit on the line that heads a chunk.
        return unparsed.size() > chunk.size() ? http::error::header_limit
                                              : boost::system::error_code{};
    }

    Parser parser;
    std::array<char, 16384> chunk{};
    std::string unparsed;
};

}  // namespace headroom::agent
