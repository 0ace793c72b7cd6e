#include "tests/bench/load/bench_controller.hpp"

#include <fmt/core.h>

#include <csignal>

namespace headroom::test {

BenchController::BenchController(const std::filesystem::path& programs, const std::string& site,
                                 bool tls, const Words& flags) {
    const std::string file = folder_.write("site.toml", site);
    Words line{"prlimit", "--nofile=1024:", programs / "headroomd", file, "--state", state()};
    line.insert(line.end(), {"--listen", "127.0.0.1:0", "--api", "127.0.0.1:0"});
    line.insert(line.end(), flags.begin(), flags.end());
    if (tls) {
        certs_ = folder_.path() / "certs";
        const Finished made = run({programs / "headroom", "certs", "init", file, "--dir", certs_});
        if (made.status != 0) {
            throw std::runtime_error(made.err);
        }
        line.insert(line.end(), {"--cert", certs_ / "controller.pem"});
    }
    process_.emplace(line);
    const auto logged_address = [&](std::string_view words) {
        const std::string rest = process_->await(words);
        return agent::parse_address(rest.substr(0, rest.find('"'))).value();
    };
    address_ = logged_address("listening for nodes on ");
    api_ = logged_address("serving the API on ");
}

void BenchController::reload() {
    empty_log();
    process_->signal(SIGHUP);
    process_->await("reloaded; ");
}

void BenchController::empty_log() const {
    std::filesystem::resize_file(fmt::format("/proc/{}/fd/2", process_->pid()), 0);
}

}  // namespace headroom::test
