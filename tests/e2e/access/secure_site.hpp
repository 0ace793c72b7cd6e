#pragma once

#include <optional>

#include "tests/support/doctest.hpp"
#include "tests/support/process.hpp"
#include "tests/support/text.hpp"

namespace headroom::test {

/// A site file with a rack and nodes `n1` and `n2`, and `headroom certs init` run on it. Paths are
/// within its scratch folder, where the certificates are in "certs".
class SecureSite {
public:
    explicit SecureSite(const Words& init_flags = {});

    /// Every program from now on is run through these words.
    void run_through(Words prefix) { prefix_ = std::move(prefix); }

    [[nodiscard]] std::filesystem::path path(std::string_view name) const;
    [[nodiscard]] std::string read(std::string_view name) const;
    /// In one step, as a careful copy would.
    void put(std::string_view name, std::string_view contents);

    /// An empty `cert` is for no TLS.
    Process& start_controller(const std::string& cert = "certs/controller.pem",
                              const std::string& host = "127.0.0.1");
    [[nodiscard]] Process& controller() { return *controller_; }
    [[nodiscard]] std::string listen(const std::string& host = "127.0.0.1") const;
    [[nodiscard]] std::string api(const std::string& host = "127.0.0.1") const;

    [[nodiscard]] Process agent(const std::string& node, const std::string& cert,
                                const std::string& host = "127.0.0.1") const;
    [[nodiscard]] Process start(const Words& words, std::string input = "") const;
    /// With the variables that lead to the API, and to the socket of `n1`.
    [[nodiscard]] Process start_headroom(const Words& words) const;
    [[nodiscard]] Finished headroom(const Words& words) const;
    /// `headroom certs`, which must succeed. Returns its output.
    std::string certs(const Words& words) const;  // NOLINT(modernize-use-nodiscard)
    /// The list in `headroom status --json`, as text.
    [[nodiscard]] std::string alarms() const;

    /// Sends lines to the nodes' port, with another program's TLS. Returns all that comes back.
    [[nodiscard]] std::string converse_as(const std::string& cert, const std::string& lines) const;

private:
    ScratchFolder folder_;
    Words prefix_;
    std::string listen_port_ = "0";
    std::string api_port_ = "0";
    std::optional<Process> controller_;
};

/// The status, and then a part of the message.
void check_fails(const Finished& finished, int status, std::string_view cause);

/// The lines with which an agent opens a link.
std::string opening_of(const std::string& node);

}  // namespace headroom::test
