#include "agent/history/history_routes.hpp"

#include <boost/json/parse.hpp>
#include <charconv>

#include "agent/controller/api/api_paths.hpp"

namespace headroom::agent {
namespace {

constexpr std::int64_t runs_a_page = 2000;

Result<std::vector<StoredRun>> runs_to_import(const std::string& body) {
    boost::json::error_code error;
    const boost::json::value parsed = boost::json::parse(body, error);
    const boost::json::value* list =
        parsed.is_object() ? parsed.get_object().if_contains("runs") : nullptr;
    if (list == nullptr || !list->is_array()) {
        return failure(R"(the body must be a JSON object with a list of "runs")");
    }
    std::vector<StoredRun> runs;
    runs.reserve(list->get_array().size());
    for (const boost::json::value& item : list->get_array()) {
        Result<StoredRun> run = run_from_json(item);
        if (!run || run->import_key.empty()) {
            return failure(run ? R"(a run needs an "import_key")" : run.error());
        }
        runs.push_back(*std::move(run));
    }
    return runs;
}

}  // namespace

HttpReply page_reply(const HistoryFile& file, const std::string& after, const std::string& mode) {
    std::int64_t last = 0;
    const auto [end, error] = std::from_chars(after.data(), after.data() + after.size(), last);
    if (error != std::errc{} || end != after.data() + after.size()) {
        return refused(400, R"(a page is 0, or the "next" of the one before)");
    }
    const Result<HistoryPage> page = file.page(last, runs_a_page);
    if (!page) {
        return refused(500, page.error());
    }
    boost::json::array runs;
    for (const StoredRun& run : page->runs) {
        runs.push_back(run_json(run));
    }
    boost::json::object reply{
        {"mode", mode}, {"next", nullptr}, {"complete_after_unix_s", nullptr}};
    if (const std::optional<std::int64_t> next = page->next) {
        reply["next"] = *next;
    }
    if (const std::optional<Time> complete = page->complete_after) {
        reply["complete_after_unix_s"] = in_seconds(complete->time_since_epoch());
    }
    reply["runs"] = std::move(runs);
    return {.body = json_text(reply)};
}

HttpReply import_reply(const HistoryFile& file, const std::string& body,
                       const PredictionSettings& settings, const std::string& mode) {
    const Result<std::vector<StoredRun>> runs = runs_to_import(body);
    if (!runs) {
        return refused(400, runs.error());
    }
    const Result<std::int64_t> added = file.add(*runs, settings);
    if (!added) {
        return refused(500, added.error());
    }
    return {.body = json_text(boost::json::object{
                {"mode", mode}, {"added", *added}, {"already_there", std::ssize(*runs) - *added}})};
}

}  // namespace headroom::agent
