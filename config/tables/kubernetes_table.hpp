#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>

#include "policy/units.hpp"

namespace headroom::config {

class Toml;
struct SiteFile;

/// The `[kubernetes]` table of a site file.
struct KubernetesSettings {
    std::string host = "127.0.0.1";
    std::uint16_t port = 6443;
    std::filesystem::path ca_file;
    std::filesystem::path token_file;
    /// Those whose pods are gated.
    std::set<std::string> namespaces;
    /// Each unit of these is a whole GPU.
    std::set<std::string> gpu_resources{"nvidia.com/gpu"};
    /// The kinds of owner that replace an evicted pod.
    std::set<std::string> evict_owners{"Job", "ReplicaSet", "ReplicationController", "StatefulSet"};
    /// The longest that an evicted pod has to end.
    std::chrono::seconds eviction_grace{1};
    /// An admitted pod that is not bound after this long raises an alarm.
    Duration bind_timeout = std::chrono::seconds{30};
    int page_size = 500;

    bool operator==(const KubernetesSettings&) const = default;
};

/// Opens neither of the files that it names.
void read_kubernetes(const Toml& table, SiteFile& loaded);

}  // namespace headroom::config
