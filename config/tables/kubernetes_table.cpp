#include "config/tables/kubernetes_table.hpp"

#include <fmt/core.h>

#include <charconv>

#include "config/site_file.hpp"

namespace headroom::config {
namespace {

constexpr std::uint16_t https_port = 443;
constexpr std::size_t longest_namespace = 63;

void read_api_server(const Toml& value, KubernetesSettings& settings) {
    constexpr std::string_view scheme = "https://";
    const std::string url = value.text();
    std::string host = url.starts_with(scheme) ? url.substr(scheme.size()) : "";
    if (host.ends_with('/')) {
        host.pop_back();
    }
    settings.port = https_port;
    bool good = host.find_first_of("/@?# ") == std::string::npos;
    if (const std::size_t colon = host.rfind(':');
        colon != std::string::npos && !host.ends_with(']')) {
        const char* last = host.data() + host.size();
        const auto [end, error] = std::from_chars(host.data() + colon + 1, last, settings.port);
        good = good && error == std::errc{} && end == last && settings.port != 0;
        host.resize(colon);
    }
    const bool bracketed = host.starts_with('[') && host.ends_with(']');
    settings.host = bracketed ? host.substr(1, host.size() - 2) : host;
    if (!good || settings.host.empty() ||
        (!bracketed && host.find_first_of(":[]") != std::string::npos)) {
        value.fail("must be https://HOST or https://HOST:PORT");
    }
}

std::string read_gated_namespace(const Toml& value) {
    std::string name = value.text();
    if (name.empty() || name.size() > longest_namespace || name.starts_with('-') ||
        name.ends_with('-') ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
        value.fail(
            fmt::format("\"{}\" cannot be a namespace, which has 1 to {} small letters, "
                        "digits and inner hyphens",
                        name, longest_namespace));
    }
    if (name.starts_with("kube-") || name == "headroom-system") {
        value.fail(fmt::format("{} is for system pods, which are never gated", name));
    }
    return name;
}

void read_text_set(const Toml& table, std::string_view key, std::set<std::string>& texts) {
    if (const std::optional<Toml> list = table.find(key)) {
        texts.clear();
        for (const Toml& item : list->list()) {
            texts.insert(item.text());
        }
    }
}

}  // namespace

void read_kubernetes(const Toml& table, SiteFile& loaded) {
    table.allow_keys({"server", "ca_file", "token_file", "namespaces", "gpu_resources",
                      "evict_owners", "eviction_grace", "bind_timeout", "page_size"});
    KubernetesSettings settings{.ca_file = table.at("ca_file").path(),
                                .token_file = table.at("token_file").path()};
    if (const std::optional<Toml> server = table.find("server")) {
        read_api_server(*server, settings);
    }
    for (const Toml& item : table.at("namespaces").list()) {
        settings.namespaces.insert(read_gated_namespace(item));
    }
    if (settings.namespaces.empty()) {
        table.at("namespaces").fail("must name at least one");
    }
    read_text_set(table, "gpu_resources", settings.gpu_resources);
    read_text_set(table, "evict_owners", settings.evict_owners);
    if (const std::optional<Toml> grace = table.find("eviction_grace")) {
        // Never zero, which would remove a pod from the API while it still ran.
        settings.eviction_grace = std::chrono::ceil<std::chrono::seconds>(grace->duration());
    }
    table.read("bind_timeout", settings.bind_timeout, &Toml::duration);
    if (const std::optional<Toml> size = table.find("page_size")) {
        settings.page_size = size->integer(1, 5000);
    }
    loaded.kubernetes = std::make_shared<const KubernetesSettings>(std::move(settings));
    loaded.site.schedulers.push_back(Owner::kubernetes);
}

}  // namespace headroom::config
