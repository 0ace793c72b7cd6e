#include "agent/kubernetes/kubernetes_command.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "agent/kubernetes/release.hpp"
#include "agent/program/json_text.hpp"
#include "config/shipped.hpp"
#include "config/site_file.hpp"
#include "hal/system/whole_file.hpp"

namespace headroom::agent {
namespace {

struct KubernetesOptions {
    std::string site;
    bool json = false;
};

config::SiteFile load_kubernetes_site(const std::string& path) {
    config::SiteFile file = config::load_site(path);
    if (!file.kubernetes) {
        throw InputError(path + ": it has no [kubernetes] table");
    }
    return file;
}

std::string shipped_manifest(const std::string& name) {
    const std::filesystem::path path = config::shipped_path("kubernetes/" + name);
    std::string text = hal::whole_file(path).value_or("");
    if (text.empty()) {
        throw std::runtime_error("cannot read " + path.string());
    }
    return text;
}

int print_manifests(const KubernetesOptions& options) {
    const config::SiteFile file = load_kubernetes_site(options.site);
    const std::set<std::string>& namespaces = file.kubernetes->namespaces;
    std::string text = shipped_manifest("watch.yaml");
    if (file.site.mode != Mode::shadow) {
        for (const std::string& name : namespaces) {
            text += "---\n" + boost::replace_all_copy(shipped_manifest("namespace.yaml"),
                                                      "${namespace}", name);
        }
        text += "---\n" +
                boost::replace_all_copy(shipped_manifest("gate.yaml"), "${namespaces}",
                                        fmt::format("[\"{}\"]", fmt::join(namespaces, "\", \"")));
    }
    if (options.json) {
        print_json(boost::json::object{{"yaml", text}});
    } else {
        fmt::print("{}", text);
    }
    return exit_done;
}

boost::json::object json_of_release(const kubernetes::Released& outcome) {
    boost::json::object held;
    for (const auto& [node, pods] : outcome.held) {
        held[node] = boost::json::array(pods.begin(), pods.end());
    }
    return {{"ok", outcome.complete()},
            {"gates_lifted", outcome.gates_lifted},
            {"still_held", held},
            {"problems", boost::json::array(outcome.problems.begin(), outcome.problems.end())}};
}

int release_kubernetes(const KubernetesOptions& options) {
    const kubernetes::Released outcome =
        kubernetes::release(*load_kubernetes_site(options.site).kubernetes);
    if (options.json) {
        print_json(json_of_release(outcome));
        return outcome.complete() ? exit_done : exit_failed;
    }
    for (const std::string& problem : outcome.problems) {
        fmt::print(stderr, "{}\n", problem);
    }
    for (const auto& [node, pods] : outcome.held) {
        fmt::print(
            "still frozen or throttled: {}; start the controller, or run `headroom-node release` "
            "on {}\n",
            fmt::join(pods, ", "), node);
    }
    fmt::print(
        "{} lifted; {}\n", counted(static_cast<std::int64_t>(outcome.gates_lifted), "gate"),
        outcome.complete() ? "pods now start without Headroom" : "the release is incomplete");
    return outcome.complete() ? exit_done : exit_failed;
}

}  // namespace

void add_kubernetes_command(Flags& program) {
    Flags group = program.command("kubernetes", "Put Headroom in a cluster's path, or take it out");
    const auto add = [&](const std::string& name, const std::string& help,
                         int (*run)(const KubernetesOptions&)) {
        const auto options = std::make_shared<KubernetesOptions>();
        Flags flags = group.command(name, help);
        flags.text("SITE", options->site, "The site file").required();
        flags.toggle("--json", options->json, "Print one JSON object");
        flags.action([options, run] { return run(*options); });
    };
    add("manifests", "Print the account, its roles and the gate, for `kubectl apply -f -`",
        print_manifests);
    add("release", "Stop gating and shedding pods, and lift every gate", release_kubernetes);
}

}  // namespace headroom::agent
