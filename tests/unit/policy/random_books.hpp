#pragma once

#include <deque>
#include <random>

#include "policy/queue/prospects.hpp"
#include "policy/queue/queue.hpp"

namespace headroom::test {

/// The books of a site just large enough for shortlists, kept nearly full by random changes. Its
/// racks and rooms are short of watts, its nodes are of two types, and some have two feeds.
class RandomBooks {
public:
    explicit RandomBooks(unsigned seed);

    int below(std::size_t bound) { return static_cast<int>(random_() % bound); }
    NodeId any_node() { return static_cast<NodeId>(below(site.nodes.size())); }

    /// A waiting job of so many parts, for any of the nodes if none is named.
    Job& invent_job(std::size_t parts, std::vector<NodeId> nodes = {});
    /// Starts or ends a job, or changes a link, a mark or a reading.
    void stir();
    /// Keeps some room and watts, as for jobs further up the queue.
    void keep_some(Draft& kept);

private:
    Site make_site();
    void start_job();

    std::mt19937 random_;
    std::deque<Job> jobs_;

public:
    const Site site = make_site();
    const Wiring wiring{site};
    Ledger ledger{site, wiring};
    std::vector<Job*> running;

private:
    std::deque<Line> lines_;
    Shape shape_;
};

}  // namespace headroom::test
