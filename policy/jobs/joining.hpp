#pragma once

#include <optional>
#include <set>
#include <string>

#include "policy/jobs/lifecycle.hpp"

namespace headroom {

/// Makes one job of what a user submits on several nodes under one `Joint`. Until all have asked,
/// each is a job of its own that is in no queue.
class Joining {
public:
    Joining(const Ledger& ledger, Roster& roster, Lifecycle& lifecycle)
        : ledger_(ledger), roster_(roster), lifecycle_(lifecycle) {}

    /// Why a node's request cannot be part of its joint. Only one that is `found` on a node that
    /// connects may join a job that has started.
    [[nodiscard]] std::optional<std::string> objection(const JobRequest& request, NodeId node,
                                                       bool found) const;

    /// Takes a job that was just enrolled or adopted. Returns the whole, if that is now complete
    /// and has not started, for the caller to queue. If some parts ran ahead in shadow mode, it
    /// returns a job made of the others.
    Job* join(const Moment& moment, Job& newcomer);

    /// A member that had started has ended, so others that are still unheard were admitted too.
    void note_end(const JobRequest& member);
    /// Such members, and saved ones, do not wait for others that have ended, which is certain once
    /// every node is heard. Returns the jobs made of them, for the caller to queue.
    std::vector<Job*> close_remnants(const Moment& moment);

    /// Splits a joined job that holds no grant, so that one of its members can leave.
    void split(const Moment& moment, Job& whole);

private:
    struct Member;

    static std::vector<Member> members_of(Time now, const Job& job);
    Job* gather_waiting(const Moment& moment, const std::vector<Job*>& jobs);
    Job& enrol(std::vector<Member>& members);
    [[nodiscard]] bool find_seat(Member& member) const;

    const Ledger& ledger_;
    Roster& roster_;
    Lifecycle& lifecycle_;
    /// By user and key, until every node is heard.
    std::set<std::pair<std::string, std::string>> outlived_;
};

}  // namespace headroom
