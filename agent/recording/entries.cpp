#include "agent/recording/entries.hpp"

#include <zlib.h>

#include "agent/recording/decision_fields.hpp"
#include "agent/recording/packing.hpp"

namespace headroom::agent {

std::string recorder_version() { return HEADROOM_VERSION; }

Cycle cycle_of(Time at, const Controller& controller, const Effects& effects) {
    std::string bytes;
    Time origin;
    packing::Packer pack(bytes, origin);
    pack(effects.messages);
    pack(effects.outcomes);
    pack(effects.errands);
    pack(effects.sleep_changes);
    Cycle cycle{at, checksum(bytes)};
    for (const Decision& decision : effects.decisions) {
        cycle.decisions.push_back(decision_fields(controller, decision));
    }
    return cycle;
}

void EntryBlock::add(const Entry& entry) { packing::Packer(bytes_, last_time_)(entry); }

Entry take_entry(std::string_view& bytes, Time& last_time, const packing::Layout& layout) {
    return packing::Unpacker(bytes, last_time).next<Entry>(layout);
}

std::string entry_layout() { return packing::layout_of<Entry>(); }

std::uint32_t checksum(std::string_view bytes) {
    return static_cast<std::uint32_t>(
        crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace headroom::agent
