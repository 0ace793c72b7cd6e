#pragma once

#include <csignal>
#include <fstream>

#include "tests/live_site/live_site.hpp"

namespace headroom::test {

inline constexpr std::string_view state_file = "controller/state.db";

inline void stop_controller(LiveSite& site) {
    site.controller().signal(SIGTERM);
    REQUIRE(site.controller().wait().status == 0);
}

/// As an operator would ask. Without the last newline.
inline std::string sql(const LiveSite& site, const std::string& query) {
    const Finished done = run({"sqlite3", "-cmd", ".timeout 30000", site.path(state_file), query});
    REQUIRE_MESSAGE(done.status == 0, done.err);
    return done.out.substr(0, done.out.find_last_not_of('\n') + 1);
}

/// For a controller on the site's ports and state, once its own has stopped.
inline Words controller_words(const LiveSite& site, const Words& more = {}) {
    Words words{program_path("headroomd"),
                site.path("site.toml"),
                "--state",
                site.path("controller"),
                "--listen",
                site.listen(),
                "--api",
                site.api()};
    words.insert(words.end(), more.begin(), more.end());
    return words;
}

inline boost::json::value rack1(const LiveSite& site, std::string_view key) {
    return site.json({"status"}).at("domains").at(1).at(key);
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
    REQUIRE(contains(text, from));
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
        text.replace(at, from.size(), to);
    }
    return text;
}

/// The site of `site_text`, in which `n1` and `n2` have other ids.
inline std::string with_nodes_swapped(const std::string& text) {
    const std::string first = R"("n1", type = "small", feeds = ["rack1"])";
    const std::string second = R"("n2", type = "small", feeds = ["rack2"])";
    return replaced(replaced(replaced(text, first, "@"), second, first), "@", second);
}

}  // namespace headroom::test
