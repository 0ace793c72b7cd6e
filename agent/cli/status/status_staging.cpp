#include "agent/cli/status/status_staging.hpp"

#include <fmt/core.h>

#include "agent/cli/api_client.hpp"
#include "agent/program/text_table.hpp"
#include "policy/staging/disks.hpp"

namespace headroom::agent {

std::string staging_in_words(const boost::json::object& status) {
    const boost::json::value* staging = status.if_contains("staging");
    if (staging == nullptr || staging->is_null()) {
        return "";
    }
    const auto size = [](const boost::json::value& mib) {
        return mib.is_null() ? "-" : size_text(mib.to_number<std::int64_t>());
    };
    TextTable disks({"DISK", "HELD", "CAPACITY"});
    bool any_held = false;
    for (const boost::json::value& disk : staging->at("disks").as_array()) {
        if (disk.at("held_mib") != 0) {
            any_held = true;
            disks.add(
                {shown(disk, "name"), size(disk.at("held_mib")), size(disk.at("capacity_mib"))});
        }
    }
    const bool limited = !staging->at("most_transfers").is_null();
    return fmt::format("{}\nStaging: {} in and {} out{}; {} waiting for a slot, {} for disk\n",
                       any_held ? '\n' + disks.text() : "", shown(*staging, "copying_in"),
                       shown(*staging, "copying_out"),
                       limited ? ", of at most " + shown(*staging, "most_transfers") : "",
                       shown(*staging, "waiting_for_slot"), shown(*staging, "waiting_for_disk"));
}

}  // namespace headroom::agent
