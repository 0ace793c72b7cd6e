#pragma once

#include <map>

#include "agent/shadow/evidence.hpp"
#include "policy/controller.hpp"

namespace headroom::agent::shadow {

/// Follows jobs through the decisions that were not carried out, and adds each setback to the
/// domain whose limit called for it. A job counts once for each domain and kind.
class SetbackLog {
public:
    /// `domains` are in the order of the site file.
    explicit SetbackLog(std::vector<DomainRecord>& domains) : domains_(domains) {}

    /// With `carried_over`, the decision only takes up what an earlier core was doing.
    void take(Time now, const Decision& decision, const Controller& controller, bool carried_over);
    /// Adds the time of those under way. Returns whether there are any.
    bool catch_up(Time now);
    /// The core is gone, and the next will decide anew.
    void end_all(Time now);
    /// A job can leave without a decision, when its scheduler changes it or it joins another.
    void drop_absent(Time now, const Controller& controller);
    /// The domain's sums have been cleared, so what is under way there counts afresh.
    void count_again(Time now, DomainId domain);

private:
    struct Stretch {
        Setback kind{};
        DomainId domain{};
        std::string cause;
        std::string why;
        Time began;
        Time added_until;
    };
    struct Followed {
        std::string user;
        std::optional<Stretch> stretch;
        /// By the domain's name, which outlasts a reload.
        std::vector<std::pair<Setback, std::string>> counted;
    };
    using Entry = std::pair<const std::string, Followed>;

    void begin(Entry& job, Stretch stretch, bool counts);
    void add(Time now, Entry& job, int jobs);
    void end(Time now, Entry& job);

    std::vector<DomainRecord>& domains_;
    /// By name. No more than the controller has.
    std::map<std::string, Followed> jobs_;
};

}  // namespace headroom::agent::shadow
