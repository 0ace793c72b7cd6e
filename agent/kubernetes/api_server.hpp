#pragma once

#include "agent/http/http_client.hpp"
#include "agent/kubernetes/json_paths.hpp"
#include "config/tables/kubernetes_table.hpp"

namespace headroom::agent::kubernetes {

using Settings = config::KubernetesSettings;

/// Objects of one kind.
struct Collection {
    /// Beneath /api/v1.
    std::vector<std::string> path;
    /// Empty for all.
    std::string only_name;
};

struct Answer {
    /// Zero if none came, and the request may or may not have taken effect.
    unsigned status = 0;
    Json body;
    /// Why it failed.
    std::string problem;

    [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
};

inline constexpr unsigned not_found = 404;
inline constexpr unsigned conflict = 409;
inline constexpr unsigned expired = 410;
inline constexpr unsigned invalid = 422;

/// One connection to the API server. Every call blocks, for a bounded time.
class ApiServer {
public:
    explicit ApiServer(const Settings& settings);

    Answer get(std::vector<std::string> path);
    Answer remove(std::vector<std::string> path);
    Answer post(std::vector<std::string> path, const Json& body);
    /// A strategic merge.
    Answer patch(std::vector<std::string> path, const Json& body);

    /// Page by page. The answer is the last page's.
    Answer list(const Collection& collection, const std::function<void(const Json&)>& take);
    /// Gives the events after a resource version until the server ends the watch, as it is asked to
    /// within a minute. An event that is an error becomes the answer.
    Answer watch(const Collection& collection, const std::string& version,
                 const std::function<void(const std::string& type, const Json& object)>& take,
                 const std::function<void()>& on_open);

    /// From any thread. All calls fail from then on.
    void abort() { client_.abort(); }

private:
    Answer ask(const HttpRequest& request, std::chrono::seconds longest,
               const HttpClient::Pieces& pieces = {});

    std::filesystem::path token_file_;
    int page_size_;
    HttpClient client_;
};

}  // namespace headroom::agent::kubernetes
