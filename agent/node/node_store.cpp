#include "agent/node/node_store.hpp"

#include <fmt/core.h>

#include "agent/node/record_file.hpp"
#include "agent/protocol/policy_fields.hpp"
#include "hal/system/clock.hpp"

namespace headroom::hal {

void fields(auto& field, ProcessId& process) {
    field("pid", process.pid, 1);
    field("started", process.started);
}

void fields(auto& field, Container& container) {
    field("id", container.id);
    field("first", container.first);
    field("cgroup", container.cgroup);
}

}  // namespace headroom::hal

namespace headroom::agent {
namespace {

constexpr const char* node_file_name = "node.json";

struct JobFile {
    JobRecord record;
    /// Pids and the monotonic clock mean nothing in another boot.
    std::string boot;
    Duration written{};
};

void fields(auto& field, JobFile& file) {
    field("part", file.record.part);
    field("caller", file.record.caller);
    field("leader", file.record.leader);
    field("hook", file.record.hook);
    field("cgroup", file.record.cgroup);
    field("container_label", file.record.containers.label);
    field("containers", file.record.containers.adopted, most_containers);
    field("rank", file.record.rank, 0);
    field("asked_to_save", file.record.asked_to_save);
    field("saved", file.record.saved);
    field("cuda_target", file.record.cuda_target);
    field("boot", file.boot);
    field("written_us", file.written);
}

std::string file_name_of(JobId job) {
    return fmt::format("job-{}.json", static_cast<std::uint64_t>(job));
}

}  // namespace

void fields(auto& field, NodeStore::NodeFile& file) { field("jobs_named", file.jobs_named); }

template <typename File>
void NodeStore::save(const std::string& name, const File& file) {
    if (const Result<void> written = save_record(folder_, name, file, Outlasts::restart);
        !written) {
        log_.warn(written.error() + "; a restart of this agent could lose track of its jobs");
    }
}

std::unique_ptr<hal::Enclosure> enclosure_of(const JobRecord& record) {
    return record.cgroup.empty() ? hal::group_enclosure(record.leader.value())
                                 : hal::cgroup_enclosure(record.cgroup);
}

NodeStore::NodeStore(const std::filesystem::path& folder, Log& log)
    : folder_(folder, "headroom-node"),
      log_(log),
      node_(load_record<NodeFile>(folder_, node_file_name, log).value_or(NodeFile{})) {}

std::filesystem::path NodeStore::socket_path() const { return folder_.path() / node_socket_name; }

std::uint64_t NodeStore::next_job_number() {
    ++node_.jobs_named;
    save(node_file_name, node_);
    return node_.jobs_named;
}

std::vector<JobRecord> NodeStore::started_jobs() {
    std::vector<JobRecord> records;
    for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
        const std::string name = entry.path().filename();
        if (!name.starts_with("job-") || !name.ends_with(".json")) {
            continue;
        }
        std::optional<JobFile> file = load_record<JobFile>(folder_, name, log_);
        if (file && file->boot != boot_) {
            folder_.remove(name);
        } else if (file) {
            KnownPart& part = file->record.part;
            const Duration since =
                std::max(hal::monotonic_now().time_since_epoch() - file->written, Duration{});
            part.age += since;
            part.ran += part.state == PartState::running ? since : Duration{};
            records.push_back(std::move(file->record));
        }
    }
    return records;
}

void NodeStore::keep(const JobRecord& record) {
    save(file_name_of(record.part.request.id),
         JobFile{record, boot_, hal::monotonic_now().time_since_epoch()});
}

void NodeStore::forget(JobId job) { folder_.remove(file_name_of(job)); }

}  // namespace headroom::agent
