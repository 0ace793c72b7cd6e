#include "agent/cli/shadow_report_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "agent/cli/api_client.hpp"
#include "agent/program/text_table.hpp"
#include "agent/shadow/report/verdict.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

using boost::json::value;

constexpr std::size_t most_subtotals_shown = 3;

std::string spaced(std::string word) {
    std::ranges::replace(word, '_', ' ');
    return word;
}

std::string inset(const std::string& lines) {
    std::string text;
    for (const char letter : lines) {
        text += letter != '\n' && (text.empty() || text.back() == '\n') ? "  " : "";
        text += letter;
    }
    return text;
}

/// "alice (3), bob (1)".
std::string subtotals_in_words(const value& list) {
    std::vector<std::string> words;
    for (const value& sum : list.as_array()) {
        if (words.size() == most_subtotals_shown) {
            words.emplace_back("...");
            break;
        }
        words.push_back(fmt::format("{} ({})", shown(sum, "name"), shown(sum, "jobs")));
    }
    return words.empty() ? "-" : fmt::format("{}", fmt::join(words, ", "));
}

std::string setbacks_in_words(const value& domain) {
    TextTable table({"WOULD HAVE BEEN", "JOBS", "IN ALL", "LONGEST", "WHOSE", "FOR"});
    std::string examples;
    for (const auto& [kind, sums] : domain.at("would_have_been").as_object()) {
        const value& longest = sums.at("longest");
        if (longest.is_null()) {
            continue;
        }
        const bool lasts = kind != "killed" && kind != "refused";
        table.add({std::string(kind), shown(sums, "jobs"), lasts ? shown(sums, "time_s") : "-",
                   lasts ? shown(longest, "time_s") : "-", subtotals_in_words(sums.at("users")),
                   subtotals_in_words(sums.at("causes"))});
        examples += fmt::format("{} {}: {}: {}\n", lasts ? "Longest" : "Last", std::string(kind),
                                shown(longest, "job"), shown(longest, "why"));
    }
    if (!examples.empty()) {
        return table.text() + examples + '\n';
    }
    return domain.at("in_shadow_s") == 0.0 ? "" : "No job would have been held or shed for it.\n\n";
}

std::string loads_in_words(const value& domain) {
    if (domain.at("meters").as_array().empty()) {
        return "";
    }
    TextTable table({"LOAD", "LIMIT", "PEAK", "AT", "OVER FOR", "LONGEST", "MEAN", "ESTIMATE",
                     "WORST UNDERESTIMATE"});
    for (const value& row : domain.at("limits").as_array()) {
        const auto load = [&](const std::string& stem) {
            return shown(row, stem + (row.as_object().contains("limit_a") ? "_a" : "_w"));
        };
        table.add({shown(row, "name"), load("limit"), load("peak"), shown(row, "peak_at"),
                   shown(row, "over_s"), shown(row, "longest_over_s"), load("mean"),
                   load("mean_estimate"), load("worst_underestimate")});
    }
    std::string text = table.text();
    for (const value& meter : domain.at("meters").as_array()) {
        if (!meter.at("usable_percent").is_null()) {
            text += fmt::format("Meter {} was usable for {}% of the time.\n", shown(meter, "name"),
                                meter.at("usable_percent").to_number<double>());
        }
    }
    return text + '\n';
}

std::string evidence_in_words(const value& domain) {
    std::string text = setbacks_in_words(domain) + loads_in_words(domain);
    for (const value& reason : domain.at("reasons").as_array()) {
        text += fmt::format("{}: {}\n", shown(reason, "gravity"), shown(reason, "text"));
    }
    return fmt::format("\n{}: {}\n{}", shown(domain, "name"), spaced(shown(domain, "verdict")),
                       inset(text + "Next step: " + shown(domain, "next_step") + '\n'));
}

std::string accusation_in_words(const value& node) {
    TextTable table({"METER", "SHOULD SHOW", "SHOWS"});
    for (const value& meter : node.at("shown_on").as_array()) {
        const auto percent = [&](std::string_view key) {
            return std::lround(meter.at(key).to_number<double>());
        };
        table.add({shown(meter, "name"), fmt::format("{}%", percent("expected_percent")),
                   fmt::format("{}% +/- {}", percent("seen_percent"), percent("error_percent"))});
    }
    return fmt::format("{}: {} Of {} changes in its GPUs:\n{}", shown(node, "name"),
                       shown(node, "text"), shown(node, "changes"), inset(table.text()));
}

std::string wiring_in_words(const boost::json::array& nodes) {
    std::string text;
    for (const std::string_view finding : shadow::finding_names) {
        std::vector<std::string> names;
        std::string meaning;
        for (const value& node : nodes) {
            if (node.at("finding").as_string() != finding) {
                continue;
            }
            names.push_back(shown(node, "name"));
            meaning = shown(node, "text");
            text += finding == "elsewhere" ? accusation_in_words(node) : "";
        }
        if (!names.empty() && finding != "elsewhere") {
            text += fmt::format("{}: {}\n", shadow::some_of(names), meaning);
        }
    }
    const auto count = [&](std::string_view finding) {
        return std::ranges::count_if(
            nodes, [&](const value& node) { return node.at("finding").as_string() == finding; });
    };
    return fmt::format("\nWiring of {}: {} confirmed, {} elsewhere, {} not known\n{}",
                       counted(std::ssize(nodes), "node"), count("agrees"), count("elsewhere"),
                       std::ssize(nodes) - count("agrees") - count("elsewhere"), inset(text));
}

}  // namespace

std::string shadow_report_in_words(const boost::json::object& report) {
    TextTable summary({"DOMAIN", "MODE", "SINCE", "WATCHED", "IN SHADOW", "VERDICT"});
    std::string details;
    for (const value& domain : report.at("domains").as_array()) {
        summary.add(
            {shown(domain, "name"),
             domain.at("enforced") == true ? "up to " + shown(domain, "harshest") : "shadow",
             shown(domain, "since"), shown(domain, "watched_s"), shown(domain, "in_shadow_s"),
             spaced(shown(domain, "verdict"))});
        details += evidence_in_words(domain);
    }
    return fmt::format("Evidence until {}\n\n{}{}{}", std::string(report.at("until").as_string()),
                       summary.text(), wiring_in_words(report.at("nodes").as_array()), details);
}

}  // namespace headroom::agent
