#include "agent/controller/api/placement_route.hpp"

#include <fmt/core.h>

#include <boost/json/parse.hpp>
#include <cmath>

#include "agent/controller/api/api_paths.hpp"
#include "agent/controller/api/view_parts.hpp"
#include "agent/protocol/bounds.hpp"
#include "policy/gpu_models.hpp"

namespace headroom::agent {
namespace {

class SupposedJob {
public:
    Result<void> take(const boost::json::key_value_pair& member) {
        const std::string_view key = member.key();
        if (key == "nodes") {
            return take_count(member, nodes_, 1, most_nodes_joined);
        }
        if (key == "gpus") {
            return take_count(member, part_.gpus, 0, most_gpus_asked);
        }
        if (key == "threads") {
            return take_count(member, part_.threads, 1, most_threads_asked);
        }
        if (key == "memory_mib") {
            return take_count(member, part_.memory_mib, std::int64_t{}, most_mebibytes_asked);
        }
        if (key == "gpu_models") {
            return take_models(member.value());
        }
        if (key == "expected_run_s") {
            return take_length(member.value());
        }
        return failure(fmt::format(R"(unknown key "{}")", key));
    }

    [[nodiscard]] JobRequest request() const {
        JobRequest request = request_;
        request.parts.assign(static_cast<std::size_t>(nodes_), part_);
        return request;
    }

private:
    template <typename Count>
    static Result<void> take_count(const boost::json::key_value_pair& member, Count& count,
                                   Count least, Count most) {
        boost::json::error_code error;
        count = member.value().to_number<Count>(error);
        if (error || count < least || count > most) {
            return failure(fmt::format(R"("{}" must be a whole number from {} to {})",
                                       std::string_view(member.key()), least, most));
        }
        return {};
    }

    Result<void> take_models(const boost::json::value& list) {
        const auto is_text = [](const boost::json::value& item) { return item.is_string(); };
        if (!list.is_array() || !std::ranges::all_of(list.get_array(), is_text)) {
            return failure(R"("gpu_models" must be a list of names)");
        }
        std::string all;
        for (const boost::json::value& model : list.get_array()) {
            all.append("|").append(model.get_string());
        }
        if (all.empty()) {
            return {};
        }
        return parse_gpu_models(std::string_view(all).substr(1)).map([&](const auto& models) {
            request_.gpu_models = models;
        });
    }

    Result<void> take_length(const boost::json::value& value) {
        boost::json::error_code error;
        const auto seconds = value.to_number<double>(error);
        if (error || seconds < 0 || seconds > in_seconds(max_duration)) {
            return failure(fmt::format(R"("expected_run_s" must be a number from 0 to {})",
                                       in_seconds(max_duration)));
        }
        request_.expected_run = Duration{std::llround(seconds * 1e6)};
        return {};
    }

    int nodes_ = 1;
    Part part_{.gpus = 1, .threads = 1};
    JobRequest request_;
};

}  // namespace

HttpReply preview_placement(const Controller& controller, Time now, const std::string& body) {
    boost::json::error_code error;
    const boost::json::value asked = boost::json::parse(body.empty() ? "{}" : body, error);
    if (error || !asked.is_object()) {
        return refused(400, "the body is not a JSON object");
    }
    SupposedJob job;
    for (const boost::json::key_value_pair& member : asked.get_object()) {
        if (const Result<void> taken = job.take(member); !taken) {
            return refused(400, taken.error());
        }
    }
    const Site& site = controller.site();
    const Result<std::vector<NodeId>> nodes = controller.where(now, job.request());
    return {.body = json_text(boost::json::object{
                {"mode", name_of(site.mode)},
                {"nodes", node_names(site, nodes.value_or(std::vector<NodeId>{}))},
                {"why", nodes ? boost::json::value() : boost::json::value(nodes.error())}})};
}

}  // namespace headroom::agent
