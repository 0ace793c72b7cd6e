#include "agent/node/gpu_store.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <thread>

#include "agent/daemon/stored_format.hpp"
#include "agent/protocol/fields.hpp"
#include "agent/protocol/policy_fields.hpp"
#include "hal/system/descriptor.hpp"

namespace headroom::hal {

void fields(auto& field, GpuMemory::Card& card) {
    field("uuid", card.uuid, std::size_t{nvml_uuid_size});
    field("own_limit_mw", card.own);
    field("lowest_limit_mw", card.lowest);
}

void fields(auto& field, GpuMemory& memory) {
    field("throttle", memory.throttle);
    field("cards", memory.cards, std::size_t{max_gpus_per_node});
}

}  // namespace headroom::hal

namespace headroom::agent {
namespace {

constexpr int gpu_file_version = 1;
constexpr const char* gpu_file_name = "gpus.json";

}  // namespace

hal::GpuMemory load_gpu_memory(const StateFolder& folder, Log& log) {
    const std::optional<std::string> text = folder.read(gpu_file_name);
    if (!text) {
        return {};
    }
    const Result<hal::GpuMemory> memory = decode_record<hal::GpuMemory>(*text, gpu_file_version);
    if (!memory) {
        refuse_later_format(folder.path() / gpu_file_name, *text, "version", gpu_file_version);
        log.warn(fmt::format("ignoring {}: {}; each GPU's present limit now counts as its own",
                             (folder.path() / gpu_file_name).string(), memory.error()));
    }
    return memory.value_or(hal::GpuMemory{});
}

void save_gpu_memory(const StateFolder& folder, const hal::GpuMemory& memory, Log& log) {
    const std::string text = encode_record(memory, gpu_file_version) + '\n';
    if (const auto written = folder.write(gpu_file_name, text, Outlasts::restart); !written) {
        log.warn(written.error() + "; a restart of this agent could lose track of GPU limits");
        return;
    }
    std::thread([path = folder.path()] {
        for (const std::filesystem::path& entry : {path / gpu_file_name, path}) {
            fsync(hal::Descriptor(open(entry.c_str(), O_RDONLY | O_CLOEXEC)).get());
        }
    }).detach();
}

}  // namespace headroom::agent
