#include <set>

#include "policy/queue/make_room.hpp"
#include "policy/queue/strategy.hpp"
#include "tests/support/doctest.hpp"
#include "tests/unit/policy/random_books.hpp"

// Each shortcut that a search takes on a large site, against the long way.

namespace headroom::test {
namespace {

std::size_t any_width(RandomBooks& books) {
    return books.below(2) == 0 ? 1U : 2U + static_cast<std::size_t>(books.below(12));
}

/// The jobs that run and are not leaving, the most served first.
std::vector<Job*> by_service(const RandomBooks& books) {
    std::vector<Job*> jobs;
    std::ranges::copy_if(books.running, std::back_inserter(jobs),
                         [](const Job* job) { return job->charge == Charge::full; });
    std::ranges::stable_sort(jobs, std::greater{}, &Job::estimate);
    return jobs;
}

/// Supposes each stopped in turn, wherever it is, until the job fits.
std::optional<std::set<JobId>> plain_victims(const RandomBooks& books, const Job& job,
                                             const Draft& kept) {
    RoomMaker maker(books.ledger);
    maker.begin(job, kept);
    const std::vector<Job*> victims = by_service(books);
    for (auto next = victims.begin(); !maker.fits(); ++next) {
        if (next == victims.end()) {
            return std::nullopt;
        }
        if (books.ledger.all_connected(**next)) {
            maker.suppose_stopped(**next, *(*next)->preempted_by());
        }
    }
    std::set<JobId> needed;
    for (const Job* victim : maker.needed_victims()) {
        needed.insert(victim->id());
    }
    return needed;
}

TEST_CASE("a shortlist puts a job where a search of every node does") {
    std::map<std::string_view, int> outcomes;
    for (const Fit fit : {Fit::first, Fit::best, Fit::proportional, Fit::earliest_finish}) {
        RandomBooks books(static_cast<unsigned>(fit));
        Placer quick(books.ledger, fit);
        Placer plain(books.ledger, fit);
        Draft kept(books.ledger);
        for (int round = 0; round < 700; ++round) {
            CAPTURE(round);
            books.stir();
            books.keep_some(kept);
            const Job& job = books.invent_job(any_width(books));
            const View view = View::to_start(books.ledger, kept, nullptr);
            REQUIRE(quick.shortlists(job));
            const bool placed = plain.place_without_shortlist(job, view);
            REQUIRE(quick.place(job, view) == placed);
            if (placed) {
                REQUIRE((quick.placement() == plain.placement()));
                ++outcomes["placed"];
            } else {
                REQUIRE(quick.hold().row.has_value() == plain.hold().row.has_value());
                ++outcomes[plain.hold().row ? "watts" : "room"];
            }
        }
    }
    CHECK(std::min({outcomes["placed"], outcomes["watts"], outcomes["room"]}) > 50);
}

TEST_CASE("a shortlist gives the watts that a job really lacks on a node with room") {
    RandomBooks books(7);
    Placer placer(books.ledger, Fit::first);
    const Draft nothing(books.ledger);
    const View view = View::to_start(books.ledger, nothing, nullptr);
    int held = 0;
    for (int round = 0; round < 1500; ++round) {
        CAPTURE(round);
        books.stir();
        const Job& job = books.invent_job(1);
        if (placer.place(job, view) || !placer.ruled_out() || !placer.hold().row) {
            continue;
        }
        const RowId row = *placer.hold().row;
        REQUIRE(std::ranges::any_of(books.wiring.nodes_on[row], [&](NodeId node) {
            const Need need = books.ledger.need_of(job, 0, node);
            const Power load = need.power * books.wiring.weight_of(node, row).worst;
            return view.holds(node, need.room) && load - view.spare(row) == placer.hold().missing;
        }));
        ++held;
    }
    CHECK(held > 20);
}

TEST_CASE("a shortlist counts the watts and room of jobs that are supposed stopped") {
    RandomBooks books(5);
    RoomMaker maker(books.ledger);
    Placer plain(books.ledger, Fit::best);
    const Draft kept(books.ledger);
    int helped = 0;
    for (int round = 0; round < 60; ++round) {
        CAPTURE(round);
        books.stir();
        const Job& job = books.invent_job(any_width(books));
        maker.begin(job, kept);
        const View view = View::once_settled(books.ledger, kept, maker.supposed());
        std::vector<NodeId> opened;
        for (const Job* victim : by_service(books)) {
            const bool fits = plain.place_without_shortlist(job, view, opened);
            REQUIRE(maker.fits() == fits);
            if (fits) {
                REQUIRE((maker.placement() == plain.placement()));
                helped += opened.empty() ? 0 : 1;
                break;
            }
            maker.suppose_stopped(*victim, *victim->preempted_by());
            if (const NodeId node = victim->grants[0].node;
                victim->preempted_by() == Step::save && books.ledger.rooms().connected(node) &&
                view.holds(node, books.ledger.rooms().least_for(job.request.parts[0]))) {
                opened.push_back(node);
            }
        }
    }
    CHECK(helped > 10);
}

TEST_CASE("least-served picks the victims that trying every running job does") {
    int preempting = 0;
    for (unsigned seed = 0; seed < 4; ++seed) {
        RandomBooks books(seed);
        const std::unique_ptr<Strategy> strategy = make_least_served(books.ledger);
        for (const Job* job : by_service(books)) {
            strategy->on_running(Time{}, *job);
        }
        const Time now = Time{} + books.site.queue.min_run;
        Draft kept(books.ledger);
        for (int round = 0; round < 40; ++round) {
            CAPTURE(seed);
            CAPTURE(round);
            Job& ended = *by_service(books)[static_cast<std::size_t>(books.below(100))];
            strategy->on_stopping(ended);
            books.ledger.recharge(ended, Charge::none);
            books.keep_some(kept);
            Job& job = round % 2 == 0 ? books.invent_job(any_width(books))
                                      : books.invent_job(1, {books.any_node()});
            job.request.priority = 1;
            const auto expected = plain_victims(books, job, kept);
            const Plan* plan = strategy->make_room(now, job, kept, true);
            REQUIRE((plan != nullptr) == expected.has_value());
            if (plan != nullptr) {
                REQUIRE((std::set(plan->victims.begin(), plan->victims.end()) == expected));
                preempting += plan->victims.empty() ? 0 : 1;
            }
        }
    }
    CHECK(preempting > 20);
}

TEST_CASE("while a stall holds its job cannot start and lacks what it did") {
    RandomBooks books(6);
    Placer placer(books.ledger, Fit::best);
    Draft kept(books.ledger);
    const Draft nothing(books.ledger);
    std::vector<std::pair<Job*, Stall>> waiting;
    for (const NodeId node : books.site.nodes.ids()) {
        waiting.emplace_back(&books.invent_job(1, {node}), Stall{});
    }
    std::array<int, 2> held{};
    for (int round = 0; round < 300; ++round) {
        CAPTURE(round);
        books.stir();
        books.keep_some(kept);
        for (auto& [job, stall] : waiting) {
            const bool fits_later =
                placer.place(*job, View::once_settled(books.ledger, kept, nothing));
            const bool fits = placer.place(*job, View::to_start(books.ledger, kept, nullptr));
            if (stall.holds(Time{}, books.ledger, kept, nullptr)) {
                REQUIRE_FALSE((fits || fits_later));
                REQUIRE(placer.hold().row.has_value() == stall.for_watts);
                ++held.at(stall.for_watts ? 1 : 0);
            } else {
                job->line->hold = placer.hold();
                stall = fits ? Stall{} : Stall::of(*job, books.ledger);
            }
        }
    }
    CHECK(std::ranges::min(held) > 1000);
}

}  // namespace
}  // namespace headroom::test
