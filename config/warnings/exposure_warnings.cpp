#include "config/warnings/exposure_warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "config/warnings/exposure.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::config {
namespace {

/// Twice the silence after which a node gives up a link.
constexpr Duration least_useful_lease = std::chrono::seconds{10};
/// IEC 60898-1 lets a breaker trip within a minute at 2.55 times its rating, and sooner if warm.
constexpr Duration slow_for_a_breaker = std::chrono::seconds{10};
constexpr Share badly_unbalanced = Share::of(2, 3);
constexpr std::size_t most_named_alike = 5;

/// Each rule says what is wrong with one limit, or nothing.
struct Exposed : Exposure {
    const Site& site;
    const Wiring& wiring;
    const Row& terms;

    [[nodiscard]] std::string text(Power load) const { return to_text(site, terms, load); }
    [[nodiscard]] bool is_breaker() const { return terms.phase.has_value(); }
    [[nodiscard]] bool in_shadow() const { return site.mode == Mode::shadow || terms.only_watched; }
    [[nodiscard]] bool overloads_on_loss() const {
        return rides_through && worst_load > terms.limit;
    }
};

std::string slow_for_its_deadline(const Exposed& limit) {
    // A contract's meter may take minutes, and a slight overload there harms nothing meanwhile.
    const bool mild = !limit.is_breaker() && limit.deadline == longest_response;
    if (!limit.deadline || !limit.reaction || *limit.reaction <= *limit.deadline || mild ||
        limit.terms.harshest == Harshest::hold) {
        return "";
    }
    return fmt::format(
        "{} it could carry {}, which it may for {}, but its meter and a freeze take {}; "
        "use a faster meter{}, or a longer response if its maker allows",
        limit.from_feed_loss ? "after a feed is lost" : "with its nodes at nameplate",
        limit.text(limit.worst_load), to_text(*limit.deadline), to_text(*limit.reaction),
        limit.from_feed_loss ? ", a lower derate" : "");
}

std::string slow_for_other_load(const Exposed& limit) {
    if (!limit.is_breaker() || limit.terms.further || !slow_for_its_deadline(limit).empty()) {
        return "";
    }
    for (const MeterId id : limit.site.domains[*limit.terms.domain].meters) {
        const Meter& meter = limit.site.meters[id];
        if (const Duration delay = meter.lag() + meter.poll; delay > slow_for_a_breaker) {
            return fmt::format(
                "meter {} lags by {}, so a breaker could trip before other load shows", meter.name,
                to_text(delay));
        }
        if (meter.stale_after > slow_for_a_breaker) {
            return fmt::format(
                "meter {} stays trusted through {} of silence, so a breaker could trip before any "
                "alarm",
                meter.name, to_text(meter.stale_after));
        }
    }
    return "";
}

std::string unwatched_feed(const Exposed& limit) {
    const bool asked = limit.site.control.feed_loss == FeedLoss::ride_through;
    if (!asked || !limit.inherits_load || limit.reaction) {
        return "";
    }
    return limit.rides_through
               ? "it rides through with no meter of its own, so a lost feed shows only on other "
                 "meters, and can take several seconds to; give it one"
               : "no meter would show a lost feed, so it is budgeted for the loss in spite of "
                 R"(feed_loss = "ride-through"; give it one)";
}

std::string cannot_ride_through(const Exposed& limit) {
    if (!limit.overloads_on_loss()) {
        return "";
    }
    if (limit.idle_load > limit.terms.limit) {
        return fmt::format(
            "after a feed is lost, idle load alone, {}, passes the limit of {}, and neither "
            "shedding nor a fallback can help",
            limit.text(limit.idle_load), limit.text(limit.terms.limit));
    }
    const StepSettings& steps = limit.site.steps;
    const bool can_stop = (steps.freeze && limit.terms.harshest >= Harshest::freeze) ||
                          (steps.kill && limit.terms.harshest == Harshest::kill);
    return can_stop ? ""
                    : "it rides through a lost feed, but may not freeze or kill jobs, so it may "
                      "not be able to shed enough";
}

std::string unbalanced(const Exposed& limit) {
    if (limit.terms.further || limit.most_phase <= limit.terms.limit ||
        limit.least_phase >= limit.most_phase * badly_unbalanced) {
        return "";
    }
    return fmt::format(
        "at nameplate its phases carry from {} to {}, so one fills while another has room; spread "
        "the supplies over the lines",
        limit.text(limit.least_phase), limit.text(limit.most_phase));
}

std::string weak_fallback(const Exposed& limit) {
    if (!limit.is_breaker() || limit.in_shadow() || limit.unasked_load <= limit.terms.rating ||
        limit.idle_load > limit.terms.limit) {
        return "";
    }
    const char* cause =
        limit.site.steps.throttle ? "least_gpu_limit is too high" : "[steps] switches throttle off";
    return fmt::format(
        "with no controller, work that does not ask Headroom could draw {} against a rating of {}, "
        "since {}",
        limit.text(limit.unasked_load), limit.text(limit.terms.rating),
        limit.terms.harshest == Harshest::hold ? R"(harshest is "hold")" : cause);
}

std::string long_lease(const Exposed& limit) {
    const Duration lease = limit.site.control.lease.value_or(Duration{});
    if (!limit.is_breaker() || !limit.deadline || lease <= longest_response) {
        return "";
    }
    return fmt::format(
        "nodes that lose the controller run unwatched for the lease, {}, and it may carry {} for "
        "only {}; shorten the lease",
        to_text(lease), limit.text(limit.worst_load), to_text(*limit.deadline));
}

/// Whether a node's excess would show on the domain's own meter, or on one beneath it.
bool is_metered_within(const Exposed& limit, NodeId node) {
    return std::ranges::any_of(limit.wiring.node_weights[node], [&](const Weight& weight) {
        std::optional<DomainId> at = limit.wiring.rows[weight.row].domain;
        const bool metered = at && !limit.site.domains[*at].meters.empty();
        while (at && at != limit.terms.domain) {
            at = limit.site.domains[*at].parent;
        }
        return metered && at;
    });
}

std::string unwatched_predictions(const Exposed& limit) {
    const std::optional<PredictionSettings>& prediction = limit.site.prediction;
    if (!prediction || prediction->admit_at == Budgeting::nameplate || limit.in_shadow() ||
        limit.most_phase <= limit.terms.limit ||
        std::ranges::all_of(limit.wiring.nodes_on[limit.row],
                            [&](NodeId node) { return is_metered_within(limit, node); })) {
        return "";
    }
    return fmt::format(
        "jobs that draw more than predicted could take it to {} against a limit of {}, and it has "
        R"(no meter to show that; give it one, or set admit_at = "nameplate")",
        limit.text(limit.most_phase), limit.text(limit.terms.limit));
}

std::string others_alike(std::vector<std::string> names) {
    if (names.empty()) {
        return "";
    }
    const std::size_t unnamed = names.size() - std::min(names.size(), most_named_alike);
    names.resize(names.size() - unnamed);
    return fmt::format(" (likewise {}{})", fmt::join(names, ", "),
                       unnamed > 0 ? fmt::format(" and {} more", unnamed) : "");
}

}  // namespace

std::vector<std::string> exposure_warnings(const Site& site, const Wiring& wiring) {
    const std::vector<Exposure> exposures = exposures_of(site, wiring);
    std::vector<std::string> warnings;
    for (const auto rule :
         {slow_for_its_deadline, slow_for_other_load, unwatched_feed, cannot_ride_through,
          unbalanced, weak_fallback, long_lease, unwatched_predictions}) {
        // By what is said, in the order first met.
        std::map<std::string, std::vector<std::string>> names;
        std::vector<std::string> said;
        for (const Exposure& exposure : exposures) {
            const Row& row = wiring.rows[exposure.row];
            const std::string text = rule({exposure, site, wiring, row});
            if (text.empty()) {
                continue;
            }
            std::vector<std::string>& alike = names[text];
            if (alike.empty()) {
                said.push_back(text);
            }
            if (alike.empty() || alike.back() != limit_name(site, row)) {
                alike.push_back(limit_name(site, row));
            }
        }
        for (const std::string& text : said) {
            const std::vector<std::string>& alike = names[text];
            warnings.push_back(fmt::format("{}: {}{}", alike.front(), text,
                                           others_alike({alike.begin() + 1, alike.end()})));
        }
    }
    if (site.control.lease && *site.control.lease < least_useful_lease) {
        warnings.push_back(fmt::format(
            "control: a lease of {} leaves no time to mend a link, which takes 5 s to be found "
            "dead, or to restart the controller; give it {} or more",
            to_text(*site.control.lease), to_text(least_useful_lease)));
    }
    return warnings;
}

}  // namespace headroom::config
