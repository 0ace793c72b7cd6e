#pragma once

#include "agent/companion/companion.hpp"

namespace headroom::agent {

/// Serves the shipped OpenAPI description, which it reads once, before anything is under control.
class ApiDescription final : public Companion {
public:
    ApiDescription();

    void brief(const std::shared_ptr<const config::SiteFile>& /*file*/) override {}
    bool serve(const HttpRequest& request, const Respond& respond) override;

private:
    HttpReply reply_;
};

}  // namespace headroom::agent
