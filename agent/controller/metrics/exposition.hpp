#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace headroom::agent {

/// A metric's name says its type: a counter's ends in "_total".
struct Metric {
    std::string_view name;
    std::string_view help;
};

/// Prometheus's text format, version 0.0.4. Samples may come in any order.
class Exposition {
public:
    static constexpr std::string_view content_type = "text/plain; version=0.0.4; charset=utf-8";
    using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

    /// `key="value",...`, to be used for several samples.
    static std::string labels(Labels pairs);

    /// An unknown value gives no sample. The metric's name must outlive this.
    void add(const Metric& metric, std::string_view labels, std::optional<double> value);
    /// `part` is "_bucket", "_sum" or "_count".
    void add_to_histogram(const Metric& metric, std::string_view part, std::string_view labels,
                          double value);

    [[nodiscard]] std::string text() const;

private:
    std::string& family(const Metric& metric, std::string_view type);

    std::map<std::string_view, std::string> families_;
};

}  // namespace headroom::agent
