#include "agent/cli/status/status_domains.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agent/cli/api_client.hpp"
#include "agent/program/text_table.hpp"

namespace headroom::agent {
namespace {

std::string operator_note(const boost::json::value& domain) {
    if (domain.at("tightened") != true) {
        return "";
    }
    return domain.at("tightened_for_s").is_null()
               ? "operator's limit, until cleared"
               : "operator's limit, for " + shown(domain, "tightened_for_s");
}

bool reads_over(const boost::json::value& row, const std::string& unit) {
    const boost::json::value& measured = row.at("measured" + unit);
    const boost::json::value& limit = row.at("limit" + unit);
    return measured.is_number() && limit.is_number() &&
           measured.to_number<double>() > limit.to_number<double>();
}

std::string overload_note(const boost::json::value& row, const std::string& unit) {
    const bool is_contract = row.as_object().contains("contract");
    if (row.at("time_left_s").is_null()) {
        // In shadow mode no deadline runs for the load of jobs that would have been held.
        return !is_contract && reads_over(row, unit) ? "OVER by its meter" : "";
    }
    if (is_contract) {
        return "OVER";  // No breaker is about to trip.
    }
    const auto left = row.at("time_left_s").to_number<double>();
    return left > 0 ? fmt::format("OVER, with {:.1f} s left", left) : "OVER, past its deadline";
}

std::vector<std::string> contract_notes(const boost::json::value& row) {
    const boost::json::value* contract = row.as_object().if_contains("contract");
    std::vector<std::string> notes;
    if (contract == nullptr) {
        return notes;
    }
    if (const boost::json::value& window = contract->at("window"); !window.is_null()) {
        const auto kwh = [&](const char* key) { return window.at(key).to_number<double>() / 1000; };
        notes.push_back(fmt::format("mean of {}: {:.2f} of {:.2f} kWh used, {} left",
                                    shown(*contract, "agreed_w"), kwh("used_wh"), kwh("allowed_wh"),
                                    shown(window, "left_s")));
    }
    if (contract->at("generation_w").to_number<double>() > 0) {
        notes.push_back("with " + shown(*contract, "generation_w") + " generated");
    }
    if (contract->at("for_new_jobs_w") != row.at("limit_w")) {
        notes.push_back(shown(*contract, "for_new_jobs_w") + " for new jobs");
    }
    if (const boost::json::value& change = contract->at("change"); !change.is_null()) {
        notes.push_back(shown(change, "to_w") + " in " + shown(change, "in_s"));
    }
    return notes;
}

/// Empty for a phase of the domain's own limit, which the line above speaks for.
std::string enforced_cell(const boost::json::value& domain, const boost::json::value& row) {
    if (!row.as_object().contains("harshest")) {
        return "";
    }
    return domain.at("enforced") == true ? "up to " + shown(row, "harshest") : "no (shadow)";
}

/// `row` is the domain itself, one of its phases or one of its further limits.
void add_limit_row(TextTable& table, const std::string& name, const boost::json::value& domain,
                   const boost::json::value& row, std::vector<std::string> notes = {}) {
    const std::string unit = row.as_object().contains("phase") ? "_a" : "_w";
    const bool unknown = domain.at("metered") == true && row.at("measured" + unit).is_null();
    notes.insert(notes.begin(), overload_note(row, unit));
    std::erase(notes, "");
    table.add({name, shown(row, "limit" + unit),
               unknown ? "unknown" : shown(row, "measured" + unit), shown(row, "budget" + unit),
               shown(row, "spare" + unit), enforced_cell(domain, row),
               fmt::to_string(fmt::join(notes, "; "))});
}

void add_domain_rows(TextTable& table, const boost::json::array& domains,
                     const boost::json::value& domain, const std::string& indent) {
    const std::string name = indent + shown(domain, "name");
    add_limit_row(table, name, domain, domain,
                  {domain.at("dead") == true ? "DEAD" : "", operator_note(domain)});
    for (const boost::json::value& phase : domain.at("phases").as_array()) {
        add_limit_row(table, name + " L" + shown(phase, "phase"), domain, phase);
    }
    for (const boost::json::value& also : domain.at("also").as_array()) {
        const std::string phase =
            also.as_object().contains("phase") ? " L" + shown(also, "phase") : "";
        add_limit_row(table, fmt::format("{}{} ({})", name, phase, shown(also, "name")), domain,
                      also, contract_notes(also));
    }
    for (const boost::json::value& child : domains) {
        if (child.at("parent") == domain.at("name")) {
            add_domain_rows(table, domains, child, indent + "  ");
        }
    }
}

}  // namespace

std::string domain_table(const boost::json::array& domains) {
    TextTable table({"DOMAIN", "LIMIT", "MEASURED", "BUDGETED", "SPARE", "ENFORCED"});
    for (const boost::json::value& domain : domains) {
        const auto is_parent = [&](const boost::json::value& other) {
            return other.at("name") == domain.at("parent");
        };
        if (std::ranges::none_of(domains, is_parent)) {
            add_domain_rows(table, domains, domain, "");
        }
    }
    return table.text();
}

}  // namespace headroom::agent
