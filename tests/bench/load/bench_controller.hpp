#pragma once

#include "agent/program/address.hpp"
#include "tests/support/process.hpp"

namespace headroom::test {

/// A real headroomd on loopback, started under the usual soft limit of 1,024 descriptors.
class BenchController {
public:
    BenchController(const std::filesystem::path& programs, const std::string& site, bool tls,
                    const Words& flags = {});

    [[nodiscard]] const agent::Address& address() const { return address_; }
    [[nodiscard]] const agent::Address& api() const { return api_; }
    /// Empty without TLS.
    [[nodiscard]] const std::filesystem::path& certs() const { return certs_; }
    [[nodiscard]] std::filesystem::path state() const { return folder_.path() / "state"; }
    [[nodiscard]] pid_t pid() const { return process_->pid(); }

    /// Returns once the new core has taken over.
    void reload();
    /// It would otherwise fill the disk.
    void empty_log() const;

private:
    ScratchFolder folder_;
    std::filesystem::path certs_;
    std::optional<Process> process_;
    agent::Address address_;
    agent::Address api_;
};

}  // namespace headroom::test
