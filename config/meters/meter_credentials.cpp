#include "config/meters/meter_credentials.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/toml.hpp"

// `Toml` quotes what it objects to. Here that may be a secret in the wrong place, so each
// objection is worded anew.

namespace headroom::config {
namespace {

/// RFC 3414, section 11.2.
constexpr std::size_t least_password_length = 8;
constexpr std::size_t max_secret_length = 255;

Toml load_without_quoting(const std::filesystem::path& file) {
    try {
        return Toml::load(file);
    } catch (const InputError& error) {
        // Only a complaint about the contents has a line, as "FILE:LINE: CAUSE".
        const std::string_view message = error.what();
        const std::size_t end = message.find(": ", file.native().size());
        if (end == file.native().size()) {
            throw;
        }
        throw InputError(fmt::format(R"({}: is not valid TOML; write each line as key = "value")",
                                     message.substr(0, end)));
    }
}

void allow_only(const Toml& file, std::initializer_list<std::string_view> keys) {
    for (const Toml& entry : file.entries()) {
        if (std::ranges::find(keys, entry.key()) == keys.end()) {
            throw InputError(file.file(), entry.line(),
                             fmt::format("unexpected key; use {}", fmt::join(keys, ", ")));
        }
    }
}

std::string secret_text(const Toml& value, std::size_t least = 1) {
    std::string text;
    try {
        text = value.text();
    } catch (const InputError&) {
        value.fail("must be text in quotes, with no control character");
    }
    if (text.size() < least || text.size() > max_secret_length) {
        value.fail(fmt::format("must have {} to {} characters", least, max_secret_length));
    }
    return text;
}

template <typename Enum>
Enum unquoted_choice(const Toml& value, std::initializer_list<std::string_view> names) {
    const auto* found = std::ranges::find(names, secret_text(value));
    if (found == names.end()) {
        value.fail(fmt::format(R"(must be one of "{}")", fmt::join(names, R"(", ")")));
    }
    return static_cast<Enum>(found - names.begin());
}

void read_snmp_user(const Toml& file, hal::SnmpCredentials& credentials) {
    credentials.user = secret_text(file.at("user"));
    // A password alone must not pass for no protection, so it makes its method required.
    if (file.find("auth") || file.find("auth_password")) {
        credentials.auth = unquoted_choice<hal::SnmpAuth>(
            file.at("auth"), {"none", "md5", "sha1", "sha224", "sha256", "sha384", "sha512"});
    }
    if (file.find("privacy") || file.find("privacy_password")) {
        credentials.privacy = unquoted_choice<hal::SnmpPrivacy>(
            file.at("privacy"), {"none", "des", "aes", "aes192", "aes256"});
    }
    if (credentials.auth != hal::SnmpAuth::none) {
        credentials.auth_password = secret_text(file.at("auth_password"), least_password_length);
    }
    if (credentials.privacy != hal::SnmpPrivacy::none) {
        if (credentials.auth == hal::SnmpAuth::none) {
            file.at("privacy").fail("needs auth too");
        }
        credentials.privacy_password =
            secret_text(file.at("privacy_password"), least_password_length);
    }
}

}  // namespace

hal::SnmpCredentials load_snmp_credentials(const std::filesystem::path& file) {
    const Toml toml = load_without_quoting(file);
    hal::SnmpCredentials credentials{
        unquoted_choice<hal::SnmpVersion>(toml.at("version"), {"1", "2c", "3"})};
    if (credentials.version == hal::SnmpVersion::v3) {
        allow_only(toml,
                   {"version", "user", "auth", "auth_password", "privacy", "privacy_password"});
        read_snmp_user(toml, credentials);
    } else {
        allow_only(toml, {"version", "community"});
        credentials.community = secret_text(toml.at("community"));
    }
    return credentials;
}

}  // namespace headroom::config
