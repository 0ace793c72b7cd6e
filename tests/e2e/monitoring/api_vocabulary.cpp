// Prints the code's routes and names, for the tests that hold the documents to them.

#include <boost/json/value_from.hpp>

#include "agent/controller/api/routes.hpp"
#include "agent/program/json_text.hpp"
#include "policy/effects.hpp"
#include "policy/forecast/forecaster.hpp"
#include "policy/reports/census.hpp"

namespace headroom::agent {
namespace {

template <typename Enum>
boost::json::array names_up_to(std::size_t count) {
    boost::json::array names;
    for (std::size_t at = 0; at < count; ++at) {
        names.emplace_back(name_of(static_cast<Enum>(at)));
    }
    return names;
}

boost::json::object vocabulary() {
    using boost::json::value_from;
    boost::json::array operations;
    for (const Route& route : api_routes) {
        operations.emplace_back(std::string(route.method) + ' ' + std::string(route.path));
    }
    return {{"operations", operations},
            {"actions", value_from(decision_actions)},
            {"enums",
             {{"AlarmKind", value_from(alarm_names)},
              {"Excess", value_from(excess_names)},
              {"Harshest", names_up_to<Harshest>(index_of(Harshest::kill) + 1)},
              {"HoldReason", names_up_to<HoldReason>(Census().by_reason.size())},
              {"JobState", names_up_to<JobPhase>(Census().by_phase.size())},
              {"Method", value_from(method_names)},
              {"Mode", names_up_to<Mode>(index_of(Mode::mixed) + 1)},
              {"Policy", value_from(policy_names)},
              {"PowerState", value_from(power_state_names)},
              {"StagePriority", value_from(stage_priority_names)},
              {"StageState", value_from(stage_state_names)}}}};
}

}  // namespace
}  // namespace headroom::agent

int main() { headroom::agent::print_json(headroom::agent::vocabulary()); }
