#pragma once

#include <fmt/core.h>

#include "agent/daemon/log.hpp"
#include "agent/daemon/state_folder.hpp"
#include "agent/daemon/stored_format.hpp"
#include "agent/protocol/fields.hpp"

// A struct in a file of a node's state folder. See fields.hpp.

namespace headroom::agent {

inline constexpr int node_state_version = 1;

/// Absent if there is no such file, or it is damaged. Throws `InputError` if it is of a later
/// format.
template <typename Record>
std::optional<Record> load_record(const StateFolder& folder, const std::string& name, Log& log) {
    const std::optional<std::string> text = folder.read(name);
    if (!text) {
        return std::nullopt;
    }
    Result<Record> record = decode_record<Record>(*text, node_state_version);
    if (!record) {
        refuse_later_format(folder.path() / name, *text, "version", node_state_version);
        // A power cut can leave it empty, and the node must come back from that unaided.
        log.warn(fmt::format("ignoring {}: {}", (folder.path() / name).string(), record.error()));
        return std::nullopt;
    }
    return std::move(*record);
}

template <typename Record>
Result<void> save_record(const StateFolder& folder, const std::string& name, const Record& record,
                         Outlasts outlasts) {
    return folder.write(name, encode_record(record, node_state_version) + '\n', outlasts);
}

}  // namespace headroom::agent
