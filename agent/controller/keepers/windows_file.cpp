#include "agent/controller/keepers/windows_file.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "agent/daemon/stored_format.hpp"

namespace headroom::agent {
namespace {

constexpr int windows_format = 1;

std::string windows_text(const WindowAccounts& accounts) {
    boost::json::array windows;
    for (const WindowAccount& account : accounts) {
        windows.push_back(boost::json::object{{"limit", account.limit},
                                              {"start_us", account.start.count()},
                                              {"end_us", account.end.count()},
                                              {"as_of_us", account.as_of.count()},
                                              {"used_mwh", account.used.milli},
                                              {"exposure_mw", account.exposure.milli}});
    }
    return serialize(boost::json::object{{"format", windows_format}, {"windows", windows}});
}

/// Throws if the text is not what `windows_text` made.
WindowAccounts parse_windows(const std::string& text) {
    const boost::json::value file = boost::json::parse(text);
    if (file.at("format") != windows_format) {
        throw std::runtime_error("its format is unknown");
    }
    WindowAccounts accounts;
    for (const boost::json::value& window : file.at("windows").as_array()) {
        const auto number = [&](const char* key, std::int64_t most) {
            const std::int64_t value = window.at(key).as_int64();
            if (value < 0 || value > most) {
                throw std::runtime_error(std::string(key) + " is out of range");
            }
            return value;
        };
        const auto time = [&](const char* key) {
            return UnixTime{number(key, max_duration.count())};
        };
        accounts.push_back({std::string(window.at("limit").as_string()),
                            time("start_us"),
                            time("end_us"),
                            time("as_of_us"),
                            {number("used_mwh", max_power.milli)},
                            {number("exposure_mw", max_power.milli)}});
    }
    return accounts;
}

}  // namespace

WindowAccounts load_windows(const StateFolder& folder, Log& log) {
    std::optional<std::string> text;
    try {
        text = folder.read(windows_file);
        return text ? parse_windows(*text) : WindowAccounts{};
    } catch (const std::exception& error) {
        refuse_later_format(folder.path() / windows_file, text.value_or(""), "format",
                            windows_format);
        log.warn(std::string("cannot read ") + windows_file + " (" + error.what() +
                 "), so windows under way are taken to have used their share");
        return {};
    }
}

Result<void> save_windows(const StateFolder& folder, const WindowAccounts& accounts) {
    return folder.write(windows_file, windows_text(accounts), Outlasts::power_cut);
}

}  // namespace headroom::agent
