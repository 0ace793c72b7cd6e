#include "agent/controller/metrics/exposition.hpp"

#include <fmt/format.h>

namespace headroom::agent {
namespace {

void append_sample(std::string& text, std::string_view name, std::string_view part,
                   std::string_view labels, double value) {
    text.append(name).append(part);
    if (!labels.empty()) {
        text.append("{").append(labels).append("}");
    }
    fmt::format_to(std::back_inserter(text), " {}\n", value);
}

}  // namespace

std::string Exposition::labels(Labels pairs) {
    std::string text;
    for (const auto& [key, value] : pairs) {
        text.append(text.empty() ? "" : ",").append(key).append("=\"");
        for (const char c : value) {
            if (c == '"' || c == '\\' || c == '\n') {
                text += '\\';
            }
            text += c == '\n' ? 'n' : c;
        }
        text += '"';
    }
    return text;
}

void Exposition::add(const Metric& metric, std::string_view labels, std::optional<double> value) {
    if (value) {
        append_sample(family(metric, metric.name.ends_with("_total") ? "counter" : "gauge"),
                      metric.name, "", labels, *value);
    }
}

void Exposition::add_to_histogram(const Metric& metric, std::string_view part,
                                  std::string_view labels, double value) {
    append_sample(family(metric, "histogram"), metric.name, part, labels, value);
}

std::string Exposition::text() const {
    std::string text;
    for (const auto& [name, lines] : families_) {
        text += lines;
    }
    return text;
}

std::string& Exposition::family(const Metric& metric, std::string_view type) {
    std::string& lines = families_[metric.name];
    if (lines.empty()) {
        lines = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", metric.name, metric.help, type);
    }
    return lines;
}

}  // namespace headroom::agent
