#include <algorithm>
#include <map>

#include "sim/cluster.hpp"
#include "tests/scenario/modes.hpp"
#include "tests/scenario/random_site.hpp"
#include "tests/support/doctest.hpp"

// Sites that are partly in shadow, judged by what their hosts do and draw.

namespace headroom::test {
namespace {

using namespace std::chrono_literals;

/// When, where, to which job, and what.
using Deed = std::tuple<Time, NodeId, JobId, Step>;

Site mixed_site(Dice& dice) {
    Site site = random_site(dice);
    site.queue.share_gpus = false;
    while (site.mode != Mode::mixed) {
        for (const DomainId id : site.domains.ids()) {
            set_mode(site, id,
                     dice.one_in(id == DomainId{0} ? 4 : 2) ? Mode::enforce : Mode::shadow);
        }
    }
    return site;
}

/// Users who submit jobs on their nodes, some of them joined, and never ask for a GPU twice.
class Workplace {
public:
    Workplace(const Site& site, std::uint64_t seed)
        : cluster(site, {.network_delay = 20ms,
                         .on_decision =
                             [this](Time /*now*/, const Decision& made) {
                                 shadow_decisions += made.shadow ? 1 : 0;
                             },
                         .on_step =
                             [this](Time now, NodeId node, const Perform& step) {
                                 deeds.emplace_back(now, node, step.job, step.step);
                             }}),
          site_(site),
          dice_(seed) {
        cluster.run_until(Time{1s});
    }

    void submit_one() {
        std::vector nodes{any_node()};
        if (const NodeId other = any_node(); other != nodes[0] && dice_.one_in(4)) {
            nodes.push_back(other);
        }
        const int gpus = dice_.between(2, 4);
        const Duration length = dice_.between(60, 1200) * 1s;
        const int priority = dice_.between(-1, 1);
        if (std::ranges::any_of(nodes, [&](NodeId node) { return free_gpus(node) < gpus; })) {
            return;
        }
        const std::string key = std::to_string(jobs.size());
        for (const NodeId node : nodes) {
            JobRequest request{.id = JobId{jobs.size()},
                               .name = "job" + std::to_string(jobs.size()),
                               .privileged = true,
                               .parts = {{.gpus = gpus}},
                               .nodes = {node},
                               .priority = priority};
            if (nodes.size() > 1) {
                request.joint = {key, 2};
            }
            jobs.push_back({node, gpus, cluster.now()});
            cluster.submit({.request = std::move(request), .length = length});
        }
    }

    void wait(Duration span) { cluster.run_until(cluster.now() + span); }
    void wait_a_while() { wait(dice_.between(0, 60'000) * 1ms); }

    /// Whether each enforced limit that may take this step holds.
    [[nodiscard]] bool holds_limits(Harshest step) const {
        const Controller& controller = cluster.controller();
        bool holds = true;
        for (const RowId id : controller.wiring().rows.ids()) {
            const Row& row = controller.wiring().rows[id];
            holds = holds && (controller.site().mode_of(*row.domain) == Mode::shadow ||
                              row.harshest < step || cluster.row_power(id) <= row.limit);
        }
        return holds;
    }

    [[nodiscard]] std::ptrdiff_t count(JobId job, Step step) const {
        return std::ranges::count_if(deeds, [&](const Deed& deed) {
            return std::get<JobId>(deed) == job && std::get<Step>(deed) == step;
        });
    }

    struct Submitted {
        NodeId node;
        int gpus;
        Time at;
    };
    std::vector<Submitted> jobs;
    std::vector<Deed> deeds;
    int shadow_decisions = 0;
    sim::Cluster cluster;

private:
    NodeId any_node() {
        return static_cast<NodeId>(dice_.between(0, static_cast<int>(site_.nodes.size()) - 1));
    }

    [[nodiscard]] int free_gpus(NodeId node) const {
        int free = site_.type_of(node).gpus;
        for (std::size_t job = 0; job < jobs.size(); ++job) {
            free -= jobs[job].node == node && cluster.exists(JobId{job}) ? jobs[job].gpus : 0;
        }
        return free;
    }

    Site site_;
    Dice dice_;
};

void work_within_limits(Workplace& place) {
    for (int round = 0; round < 50; ++round) {
        place.submit_one();
        place.wait_a_while();
        if (round % 16 == 15) {
            place.cluster.restart_controller();
        }
        REQUIRE(place.holds_limits(Harshest::hold));
    }
}

Site with_shadow_limits_cut(Site site) {
    for (Domain& domain : site.domains) {
        if (domain.mode == Mode::shadow) {
            domain.power_limit = watts(5000);
        }
    }
    return site;
}

void switch_one(Site& site, Dice& dice, Workplace& place, Harshest most) {
    const auto id =
        static_cast<DomainId>(dice.between(0, static_cast<int>(site.domains.size()) - 1));
    set_mode(site, id, dice.one_in(2) ? Mode::enforce : Mode::shadow);
    site.domains[id].harshest = dice.one_in(3) ? Harshest::hold : most;
    place.cluster.change_enforcement(site);
    place.cluster.restart_controller();
    // Some jobs come while the nodes have yet to hear of it.
    place.wait(dice.between(0, 60) * 1ms);
    place.submit_one();
}

/// From all in shadow, through switches at random, and back. Returns how many jobs were frozen.
std::ptrdiff_t walk_the_ladder(std::uint64_t seed, Harshest most) {
    Dice dice(seed);
    Site site = random_site(dice);
    site.queue = {.policy = Policy::fifo};
    for (const DomainId id : site.domains.ids()) {
        set_mode(site, id, Mode::shadow);
        site.domains[id].harshest = most;
    }
    const Site in_shadow = site;
    Workplace place(site, seed);
    for (int round = 0; round < 60; ++round) {
        place.submit_one();
        place.wait_a_while();
        if (round % 6 == 5) {
            switch_one(site, dice, place, most);
            place.wait(5s);
            REQUIRE(place.holds_limits(Harshest::freeze));
        }
    }
    place.cluster.change_enforcement(in_shadow);
    place.cluster.restart_controller();
    place.wait(1h);
    std::ptrdiff_t freezes = 0;
    for (std::size_t number = 0; number < place.jobs.size(); ++number) {
        const JobId job{number};
        REQUIRE(place.count(job, Step::start) <= 1);
        REQUIRE(place.count(job, Step::kill) == 0);
        REQUIRE(place.count(job, Step::thaw) == place.count(job, Step::freeze));
        REQUIRE_FALSE(place.cluster.exists(job));
        freezes += place.count(job, Step::freeze);
    }
    REQUIRE(place.cluster.controller().jobs(place.cluster.now()).empty());
    return freezes;
}

}  // namespace

TEST_CASE("enforced limits hold and those in shadow change nothing that happens") {
    int more_in_shadow = 0;
    int delayed = 0;
    for (std::uint64_t seed = 1; seed <= 60; ++seed) {
        CAPTURE(seed);
        Dice dice(seed);
        const Site site = mixed_site(dice);
        Workplace place(site, seed);
        Workplace tighter(with_shadow_limits_cut(site), seed);
        work_within_limits(place);
        work_within_limits(tighter);
        REQUIRE((place.deeds == tighter.deeds));
        more_in_shadow += tighter.shadow_decisions - place.shadow_decisions;
        for (const NodeId node : site.nodes.ids()) {
            REQUIRE((place.cluster.fallback(node) == tighter.cluster.fallback(node)));
        }
        for (const auto& [at, node, job, step] : place.deeds) {
            const bool at_once = step == Step::start && at == place.jobs[index_of(job)].at;
            REQUIRE((at_once || site.mode_of(node) == Mode::enforce));
            delayed += at > place.jobs[index_of(job)].at + 1s ? 1 : 0;
        }
    }
    CHECK(more_in_shadow > 100);
    CHECK(delayed > 100);
}

TEST_CASE("switching domains in and out of shadow stops a job only as a limit demands") {
    std::ptrdiff_t freezes = 0;
    for (std::uint64_t seed = 1; seed <= 40; ++seed) {
        CAPTURE(seed);
        REQUIRE(walk_the_ladder(seed, Harshest::hold) == 0);
        freezes += walk_the_ladder(seed, Harshest::freeze);
    }
    CHECK(freezes > 40);
}

}  // namespace headroom::test
