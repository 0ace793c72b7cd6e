#include "agent/controller/api/api_description.hpp"

#include "agent/controller/api/api_paths.hpp"
#include "config/shipped.hpp"
#include "hal/system/whole_file.hpp"

namespace headroom::agent {
namespace {

/// Its absence is no reason to leave a site without a controller.
HttpReply read_api_description() {
    try {
        const std::filesystem::path file = config::shipped_path("openapi.yaml");
        std::string text = hal::whole_file(file).value_or("");
        if (text.empty()) {
            return refused(500, "cannot read " + file.string());
        }
        return {.body = std::move(text), .content_type = "application/yaml"};
    } catch (const std::runtime_error& error) {
        return refused(500, error.what());
    }
}

}  // namespace

ApiDescription::ApiDescription() : reply_(read_api_description()) {}

bool ApiDescription::serve(const HttpRequest& request, const Respond& respond) {
    if (!matches(request.path, {"v1", "openapi.yaml"})) {
        return false;
    }
    respond(reply_);
    return true;
}

}  // namespace headroom::agent
