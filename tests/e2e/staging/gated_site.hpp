#pragma once

#include <fmt/core.h>

#include <fstream>

#include "tests/live_site/live_site.hpp"

namespace headroom::test {

/// A live site with one transfer slot and 10 MiB of disk on each node. Its rsync is the real one,
/// behind a script that notes its pid in "copying" and waits while "gate" exists.
class GatedSite : public LiveSite {
public:
    explicit GatedSite(const SiteOptions& options = {})
        : LiveSite({.text = site_text(options) + R"([staging]
transfers = 1
disk = [{ nodes = "n[1-2]", capacity = "10 MiB" }])"}) {
        write("bin/rsync", R"(#!/bin/sh
echo $$ >copying
while [ -e gate ]; do sleep 0.02; done
PATH=${PATH#*:} exec rsync "$@")");
        permissions(path("bin/rsync"), std::filesystem::perms::owner_all);
        write("data/set", "input");
    }

    void write(std::string_view name, std::string_view text) const {
        create_directories(path(name).parent_path());
        std::ofstream(path(name)) << text;
    }
    [[nodiscard]] std::string read(std::string_view name) const { return contents_of(path(name)); }
    [[nodiscard]] bool has(std::string_view name) const { return exists(path(name)); }

    void close_gate() const {
        remove(path("copying"));
        write("gate", "");
    }
    void open_gate() const { remove(path("gate")); }
    /// Returns the pid of the copy that waits at the gate.
    [[nodiscard]] pid_t await_copy() const {
        REQUIRE(eventually([&] { return has("copying") && read("copying").ends_with('\n'); }));
        return std::stoi(read("copying"));
    }

    [[nodiscard]] Process run(const std::string& node, Words words) const {
        Surroundings surroundings = on(node);
        surroundings.environment.push_back(
            fmt::format("PATH={}:{}", path("bin").string(), std::getenv("PATH")));
        words.insert(words.begin(), {program_path("headroom"), "run"});
        return Process(words, surroundings);
    }
    /// Stages "data" in to NAME.in, copies it to NAME.out, and stages that out to NAME.done.
    [[nodiscard]] Process relay(const std::string& node, const std::string& name, Words flags = {},
                                const std::string& then = "true") const {
        flags.insert(flags.end(), {"--stage-in", "data/:" + name + ".in", "--stage-out",
                                   name + ".out:" + name + ".done", "sh", "-c",
                                   "cp $0.in/set $0.out && " + then, name});
        return run(node, flags);
    }

    [[nodiscard]] boost::json::value staging() const { return json({"status"}).at("staging"); }
    void await_nothing_held() const {
        await_no_jobs();
        const boost::json::value left = staging();
        CHECK(left.at("copying_in") == 0);
        CHECK(left.at("copying_out") == 0);
        for (const boost::json::value& disk : left.at("disks").as_array()) {
            CHECK(disk.at("held_mib") == 0);
        }
    }
};

}  // namespace headroom::test
