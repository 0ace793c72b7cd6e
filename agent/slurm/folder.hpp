#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "hal/system/descriptor.hpp"
#include "policy/errors.hpp"
#include "policy/ids.hpp"
#include "policy/units.hpp"

namespace headroom::slurm {

/// Lines of "key=value" that headroomd leaves for the scripts in packaging/slurm, and for
/// `headroom slurm`.
using Terms = std::map<std::string, std::string>;

/// The FIFOs on which prologs wait, by job.
using Asks = std::multimap<JobId, std::string>;

/// The folder that headroomd shares with slurmctld's scripts. Only those two may write in it, which
/// is what keeps users from lifting the gate.
class Folder {
public:
    explicit Folder(std::filesystem::path path) : path_(std::move(path)) {}

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    /// Waits for the right to change jobs in Slurm, which lasts as long as the result. Absent if
    /// another program keeps it. A folder that cannot be locked is nobody's to keep.
    [[nodiscard]] std::optional<hal::Descriptor> lock(Duration patience) const;
    /// What is wrong with its owner or its mode, or nothing.
    [[nodiscard]] std::string flaw(uid_t slurm_user) const;

    /// Clears away those whose prolog has gone.
    [[nodiscard]] Asks asks() const;
    /// Ends a prolog, and with it the wait of its job.
    void let_pass(const std::string& ask) const;
    /// Tells a prolog that headroomd is looking after its job.
    void reassure(const std::string& ask) const;

    [[nodiscard]] bool released() const;
    [[nodiscard]] Result<void> set_released(bool released) const;

    /// Empty if headroomd has never run.
    [[nodiscard]] Terms terms() const;
    [[nodiscard]] Result<void> set_terms(const Terms& terms) const;

    /// Empty if there is no such file.
    [[nodiscard]] std::string read(const std::string& name) const;
    /// A reader finds all of the old contents, or all of the new.
    [[nodiscard]] Result<void> write(const std::string& name, std::string_view contents,
                                     bool waits_for_disk = false) const;

private:
    /// Invalid if nothing reads it.
    [[nodiscard]] hal::Descriptor open_ask(const std::string& ask) const;

    std::filesystem::path path_;
};

}  // namespace headroom::slurm
