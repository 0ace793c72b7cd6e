#include "tests/bench/policy/world.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <ctime>

#include "policy/overloaded.hpp"

namespace headroom::test {
namespace {

using namespace std::chrono_literals;

constexpr Duration answer_time = 20ms;

Cost read_clocks() {
    timespec cpu{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    return {std::chrono::seconds{cpu.tv_sec} + std::chrono::nanoseconds{cpu.tv_nsec},
            std::chrono::steady_clock::now().time_since_epoch()};
}

void add_load(const Site& site, Table<DomainId, Power>& loads, DomainId feed, Power load) {
    for (std::optional at = feed; at; at = site.domains[*at].parent) {
        loads[*at] += load;
    }
}

void add_load(const Site& site, Table<DomainId, Power>& loads, NodeId node, Power load) {
    for (const DomainId feed : site.nodes[node].feeds) {
        add_load(site, loads, feed, load / std::ssize(site.nodes[node].feeds));
    }
}

}  // namespace

World::World(const Site& site, std::size_t queued)
    : controller_(site, now_),
      hosts_(site.nodes.size()),
      draws_(site.nodes.size()),
      loads_(site.domains.size()),
      foreign_(site.domains.size()),
      registers_(site.meters.size()) {
    tell({}, KeepTallies{});
    const auto greet_all_within = [&](Duration span, const auto& prepare) {
        for (const NodeId node : hosts_.ids()) {
            now_ += span / std::ssize(hosts_);
            prepare(node);
            say({}, node, hosts_[node].hello());
        }
    };
    // A job that can be saved seldom outlasts its minimum run, so those are found last.
    Table<NodeId, std::map<JobId, KnownPart>> young(hosts_.size());
    greet_all_within(1h, [&](NodeId node) {
        for (const KnownPart& part : invent_running_jobs(node)) {
            (part.request.stops.checkpoint ? young[node] : hosts_[node].parts)
                .emplace(part.request.id, part);
        }
    });
    const std::size_t submissions = queued + (queued / 8);  // Some will start at once.
    for (std::size_t job = 0; job < submissions; ++job) {
        now_ += Duration{4h} / static_cast<int>(submissions);
        submit();
    }
    greet_all_within(site.queue.min_run, [&](NodeId node) {
        hosts_[node].parts.merge(young[node]);
        draws_[node] = hosts_[node].draw();
        add_load(site, loads_, node, site.type_of(node).idle_power + draws_[node]);
    });
    settle();
}

Costs World::run(Duration span) {
    const Site& site = controller_.site();
    for (const MeterId meter : site.meters.ids()) {
        every(site.meters[meter].poll, [this, meter] { read(meter, false); });
    }
    for (const NodeId node : hosts_.ids()) {
        every(30s, [this, node] { report_cards(node); });
    }
    // Once a second on 10,000 nodes. Mishaps are far rarer in life, but need their samples.
    const Duration beat = Duration{10'000s} / std::ssize(hosts_);
    every(beat / 10, [this] { submit(); });
    every(beat / 8, [this] { end_one(PartState::running, "Job ends"); });
    every(beat / 4, [this] { end_one(PartState::waiting, "Cancellation"); });
    every(beat, [this] { overload_a_rack(); });
    every(beat, [this] { limit_a_rack(); });
    every(beat / 2, [this] { drop_a_link(); });
    timing_ = true;
    advance_to(now_ + 1s);
    costs_.clear();
    advance_to(now_ + span);
    return std::move(costs_);
}

void World::every(Duration period, const Action& action) {
    repeat(Duration{below(static_cast<std::size_t>(period.count()))}, period, action);
}

void World::repeat(Duration delay, Duration period, const Action& action) {
    after(delay, [=, this] {
        action();
        repeat(period, period, action);
    });
}

void World::advance_to(Time end) {
    while (now_ < end) {
        if (wake_ <= agenda_.begin()->first) {
            now_ = std::max(now_, wake_);
            tell("Wake-up", std::nullopt);
        } else {
            const auto next = agenda_.extract(agenda_.begin());
            now_ = std::max(now_, next.key());
            next.mapped()();
        }
    }
}

void World::settle() {
    for (int round = 0; round < 3; ++round) {
        for (const MeterId meter : registers_.ids()) {
            read(meter, true);
        }
        const Cost before = read_clocks();
        wake_ = controller_.decide(now_, effects_);
        if (round == 0) {
            first_decision_ = read_clocks().cpu - before.cpu;
        }
        for (deliver(); !agenda_.empty(); deliver()) {
            agenda_.extract(agenda_.begin()).mapped()();
        }
        now_ += 4s;
    }
}

void World::tell(std::string_view kind, const std::optional<Event>& event) {
    if (!timing_) {
        return controller_.apply(now_, *event, effects_);
    }
    const Cost before = read_clocks();
    if (event) {
        controller_.apply(now_, *event, effects_);
    }
    wake_ = controller_.decide(now_, effects_);
    const Cost then = read_clocks();
    costs_[kind].push_back({then.cpu - before.cpu, then.wall - before.wall});
    deliver();
}

void World::say(std::string_view kind, NodeId node, ToController message) {
    if (hosts_[node].connected) {
        tell(kind, FromNode{node, std::move(message)});
    }
}

void World::deliver() {
    for (Outgoing& sent : effects_.messages) {
        if (!std::holds_alternative<Notice>(sent.message)) {
            after(answer_time,
                  [this, sent = std::move(sent)] { receive(sent.node, sent.message); });
        }
    }
    effects_.clear();
}

void World::receive(NodeId node, const ToNode& message) {
    Host& host = hosts_[node];
    if (!host.connected) {
        return;
    }
    const auto note = [&](auto... figures) { (boost::hash_combine(digest_, figures), ...); };
    std::visit(Overloaded{[&](const Command& command) {
                              note(node, command.job, command.step, command.gpus);
                              if (const std::optional<Report> report = host.obey(command)) {
                                  seats_[command.job].push_back(node);
                                  say("Confirmation", node, *report);
                                  report_cards(node);
                              }
                          },
                          [&](const Throttle& throttle) {
                              for (const std::optional<Power>& limit : throttle.limits) {
                                  note(node, limit.value_or(Power{}).milli);
                              }
                              host.throttle = throttle;
                              report_cards(node);
                          },
                          [&](const Fallback& fallback) {
                              note(node, fallback.allowance.milli);
                              host.allowance = fallback.allowance;
                              say("Fallback kept", node, FallbackKept{fallback.allowance});
                          },
                          [](const auto& /*other*/) {}},
               message);
}

JobRequest World::invent_job() {
    const int gpus = 1 << below(4);
    const int threads = gpus * (4 << below(3));
    const int gibibytes = gpus * 24 * (1 + below(8));
    JobRequest request{.id = JobId{++last_job_}};
    request.name = "job" + std::to_string(last_job_);
    request.user = "user" + std::to_string(below(500));
    request.parts = {{.gpus = gpus, .threads = threads, .memory_mib = gibibytes * 1024L}};
    request.stops.checkpoint = below(4) == 0;
    request.priority = below(20) == 0 ? 1 : 0;
    request.time_limit = 1h * (1 << below(5));
    return request;
}

/// The site starts nearly as full as its limits allow, as a restarted controller would find it.
std::vector<KnownPart> World::invent_running_jobs(NodeId node) {
    std::vector<KnownPart> parts;
    const bool short_of_watts = index_of(node) * 5 < hosts_.size() * 3;
    const int room = short_of_watts ? 4 + (4 * static_cast<int>(index_of(node) % 2)) : 8;
    for (int used = 0; used < room;) {
        KnownPart part{.request = invent_job(), .state = PartState::running, .number = 1};
        const int gpus = part.request.parts[0].gpus;
        if (used + gpus <= room) {
            part.gpus = ((GpuSet{1} << gpus) - 1) << used;
            part.age = part.ran = 1s * below(3600);
            used += gpus;
            parts.push_back(part);
        }
    }
    return parts;
}

/// Half come from a host, as with `headroom run`. Of the others, one in eight spans nodes.
void World::submit() {
    JobRequest request = invent_job();
    if (const NodeId node = any_node(); below(2) == 0 && hosts_[node].connected) {
        hosts_[node].parts.emplace(request.id, KnownPart{.request = request});
        return say("Submission, for one host", node, Submit{std::move(request)});
    }
    request.owner = Owner::trace;
    if (const Part part = request.parts[0]; part.gpus == 8 && below(2) == 0) {
        request.parts.assign(std::size_t{2} << below(4), part);
    }
    tell("Submission, for anywhere", Submit{std::move(request)});
}

void World::end_one(PartState state, std::string_view kind) {
    const NodeId first = any_node();
    const auto found = std::ranges::find(hosts_[first].parts, state,
                                         [](const auto& part) { return part.second.state; });
    if (found == hosts_[first].parts.end()) {
        return;
    }
    const JobId job = found->first;
    seats_[job].push_back(first);
    const auto seats = seats_.extract(job);
    for (const NodeId node : seats.mapped()) {
        const auto part = hosts_[node].parts.find(job);
        if (part != hosts_[node].parts.end() && part->second.state == state) {
            part->second.state = PartState::ended;
            say(kind, node, Report{job, part->second.number, PartState::ended, false, true});
            report_cards(node);
        }
    }
}

void World::report_cards(NodeId node) {
    const Power draw = hosts_[node].draw();
    add_load(controller_.site(), loads_, node, draw - std::exchange(draws_[node], draw));
    say("GPU report", node, hosts_[node].cards(watts(below(30))));
}

/// One poll in four finds new registers, with 2% of noise.
void World::read(MeterId meter, bool standing) {
    const DomainId domain = controller_.site().meters[meter].domain;
    Power& power = registers_[meter];
    const Power before = power;
    if (standing || below(4) == 0) {
        power = loads_[domain] * (980 + below(41)) / 1000;
    }
    Reading reading{.power = power};
    if (const std::optional<Voltage> voltage = controller_.site().domains[domain].voltage) {
        reading.current.fill(power / 3 / *voltage);
        reading.voltage.fill(voltage);
    }
    const bool overloaded = foreign_[domain] != Power{} && power != before;
    const std::string_view kind = power == before ? unchanged_reading : "Reading";
    tell(overloaded ? "Reading, of an overload" : kind, MeterRead{meter, reading, now_, standing});
}

void World::overload_a_rack() {
    const DomainId rack = controller_.site().nodes[any_node()].feeds[0];
    const auto add = [this, rack](Power load) {
        foreign_[rack] += load;
        add_load(controller_.site(), loads_, rack, load);
    };
    const Power limit = controller_.wiring().rows[controller_.wiring().rows_of[rack].back()].limit;
    const Power load = std::max((limit * 3 * 11 / 10) - loads_[rack], watts(1));
    add(load);
    after(5s, [=] { add(-load); });
}

void World::limit_a_rack() {
    const DomainId rack = controller_.site().nodes[any_node()].feeds[0];
    const Current rating = controller_.site().domains[rack].current_limit.value_or(Current{});
    tell("Limit", SetLimit{.domain = rack, .current = rating * 3 / 4, .until = now_ + 10s});
}

void World::drop_a_link() {
    const NodeId node = any_node();
    if (std::exchange(hosts_[node].connected, false)) {
        tell("Link lost", NodeLost{node});
        after(5s, [this, node] {
            hosts_[node].connected = true;
            say("Link back", node, hosts_[node].hello());
        });
    }
}

}  // namespace headroom::test
