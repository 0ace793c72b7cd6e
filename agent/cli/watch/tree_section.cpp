#include "agent/cli/watch/tree_section.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "agent/cli/api_client.hpp"
#include "agent/cli/watch/table_section.hpp"

namespace headroom::agent::watch {
namespace {

using boost::json::value;

constexpr double nearly_full = 0.9;

std::string bar_of(double share, std::size_t width, std::string_view fill) {
    const double filled = std::clamp(share, 0.0, 1.0) * static_cast<double>(width);
    std::string bar;
    for (std::size_t at = 0; at < width; ++at) {
        bar += static_cast<double>(at) + 0.5 < filled ? fill : "·";
    }
    return bar;
}

/// Each character has the peak of its points. Only a load over the limit is a full block.
std::string sparkline_of(const boost::json::array& percents, std::size_t width) {
    constexpr auto blocks = std::to_array<std::string_view>({"▁", "▂", "▃", "▄", "▅", "▆", "▇"});
    std::vector<int> peaks(width, -1);
    for (std::size_t at = 0; at < percents.size(); ++at) {
        int& peak = peaks[at * width / percents.size()];
        peak = percents[at].is_null() ? peak : std::max({peak, percents[at].to_number<int>(), 0});
    }
    std::string line;
    for (const int peak : peaks) {
        if (peak < 0) {
            line += "·";
        } else {
            line +=
                peak > 100 ? "█" : blocks.at(static_cast<std::size_t>(peak) * blocks.size() / 101);
        }
    }
    return line;
}

class TreeSection {
public:
    TreeSection(const value& summary, std::size_t columns)
        : mixed_(summary.at("mode") == "mixed"),
          wide_(columns >= 110),
          chart_width_(columns >= 150 ? 30 : 10 + (columns >= 120 ? 5 : 0)),
          table_(cells("DOMAIN", "LOAD", "LIMIT", "BUDGET",
                       {"", "", "LAST 5 MIN", "IN 30 MIN", "IN 1 H"})) {
        for (const value& domain : summary.at("domains").as_array()) {
            const value& parent = domain.at("parent");
            children_[parent.is_null() ? "" : shown(domain, "parent")].push_back(&domain);
        }
        for (const value& domain : summary.at("forecast").as_array()) {
            forecasts_[shown(domain, "name")] = &domain.at("forecasts").as_array();
        }
        add_children("", "");
    }

    [[nodiscard]] Section section() const { return table_.section(); }

private:
    [[nodiscard]] std::vector<std::string> cells(const std::string& name, const std::string& load,
                                                 const std::string& limit,
                                                 const std::string& budget,
                                                 std::vector<std::string> rest) const {
        if (wide_) {
            rest.insert(rest.begin(), budget);
        }
        rest.insert(rest.begin(), {clipped(name, wide_ ? 40 : 20), load, limit});
        return rest;
    }

    void add_children(const std::string& parent, const std::string& indent) {
        for (const value* domain : children_[parent]) {
            const std::string name = shown(*domain, "name");
            add_limit(indent + name, *domain, *domain, outlook_of(*domain));
            for (const value& phase : domain->at("phases").as_array()) {
                add_limit(fmt::format("{}{} L{}", indent, name, shown(phase, "phase")), phase,
                          *domain);
            }
            for (const value& also : domain->at("also").as_array()) {
                const std::string phase =
                    also.as_object().contains("phase") ? " L" + shown(also, "phase") : "";
                add_limit(fmt::format("{}{}{} ({})", indent, name, phase, shown(also, "name")),
                          also, *domain);
            }
            add_children(name, indent + ' ');
        }
    }

    /// The sparkline, the forecasts and any notes.
    [[nodiscard]] std::vector<std::string> outlook_of(const value& domain) const {
        std::vector<std::string> outlook{
            sparkline_of(domain.at("trend_percent").as_array(), chart_width_)};
        if (const auto found = forecasts_.find(shown(domain, "name")); found != forecasts_.end()) {
            for (const value& ahead : *found->second) {
                const bool over =
                    ahead.at("excess") == "likely" || ahead.at("excess") == "possible";
                outlook.push_back(shown(ahead, "expected_w") + (over ? "!" : ""));
            }
        }
        outlook.resize(3, "-");
        if (mixed_ && domain.at("enforced") == false) {
            outlook.emplace_back("shadow");
        }
        if (const std::string harshest = shown(domain, "harshest");
            domain.at("enforced") == true && (harshest == "hold" || harshest == "throttle")) {
            outlook.push_back("up to " + harshest);
        }
        if (domain.at("tightened") == true) {
            outlook.emplace_back("operator's limit");
        }
        return outlook;
    }

    /// `row` is the domain itself, one of its phases or one of its further limits.
    void add_limit(const std::string& name, const value& row, const value& domain,
                   std::vector<std::string> rest = {}) {
        const std::string unit = row.as_object().contains("phase") ? "_a" : "_w";
        const bool metered = domain.at("metered") == true;
        const std::string load_key = (metered ? "measured" : "budget") + unit;
        const value& load = row.at(load_key);
        const value& limit = row.at("limit" + unit);

        std::string bar;
        Line state{.tone = load.is_null() ? Tone::warning : Tone::plain,
                   .rank = load.is_null() ? nearly_full : 0};
        if (!load.is_null() && !limit.is_null()) {
            const double share =
                load.to_number<double>() / std::max(limit.to_number<double>(), 0.001);
            bar = bar_of(share, chart_width_, metered ? "█" : "░");
            state = {fmt::format("{:.0f}%", std::min(share * 100, 999.0)),
                     share >= nearly_full ? Tone::warning : Tone::plain, share};
        }
        if (!row.at("time_left_s").is_null() ||
            (state.rank > 1 && !row.as_object().contains("contract"))) {
            state = {state.text + " OVER", Tone::critical, state.rank + 1};
        } else if (&row == &domain && domain.at("dead") == true) {
            state = {"DEAD", Tone::critical, 1};
        }
        rest.insert(rest.begin(), {bar, state.text});
        const std::string figure = (metered ? "" : "~") + shown(row, load_key);
        table_.add(cells(name, load.is_null() ? "unknown" : figure, shown(row, "limit" + unit),
                         shown(row, "budget" + unit), std::move(rest)),
                   state.tone, state.rank);
    }

    bool mixed_;
    bool wide_;
    std::size_t chart_width_;
    TableSection table_;
    std::map<std::string, std::vector<const value*>> children_;
    std::map<std::string, const boost::json::array*> forecasts_;
};

}  // namespace

Section tree_section(const value& summary, std::size_t columns) {
    return TreeSection(summary, columns).section();
}

}  // namespace headroom::agent::watch
