#include "tests/bench/policy/host.hpp"

namespace headroom::test {
namespace {

constexpr std::size_t gpus_in_host = 8;
constexpr Power idle_gpu = watts(70);
constexpr Power rated_gpu = watts(700);

Power draw_on(const KnownPart& part, std::optional<Power> limit) {
    const Power appetite = watts(450 + static_cast<int>(index_of(part.request.id) % 200));
    return part.state == PartState::frozen ? watts(120)
                                           : std::min(appetite, limit.value_or(rated_gpu));
}

template <typename Visit>
void visit_busy_gpus(const Host& host, const Visit& visit) {
    for (const auto& [id, part] : host.parts) {
        const bool there = part.state == PartState::running || part.state == PartState::frozen;
        for (std::size_t gpu = 0; there && gpu < gpus_in_host; ++gpu) {
            if (has_gpu(part.gpus, gpu)) {
                visit(gpu, id, draw_on(part, host.throttle.limit_of(gpu)));
            }
        }
    }
}

}  // namespace

std::optional<Report> Host::obey(const Command& command) {
    if (command.step == Step::forget) {
        parts.erase(command.job);
        return std::nullopt;
    }
    const KnownPart unknown{.request = {.id = command.job, .owner = Owner::trace}};
    KnownPart& part = parts.try_emplace(command.job, unknown).first->second;
    part.state = part.state == PartState::ended ? part.state : goal_of(command.step);
    part.number = command.number;
    part.gpus = command.gpus;
    const Report report{command.job, part.number, part.state};
    if (part.state == PartState::saved && part.request.owner == Owner::trace) {
        parts.erase(command.job);
    }
    return report;
}

Hello Host::hello() const {
    Hello hello{.gpus = cards(), .allowance = allowance};
    for (const auto& [id, part] : parts) {
        hello.parts.push_back(part);
    }
    return hello;
}

CardReport Host::cards(Power wobble) const {
    CardReport report{.throttle_number = throttle.number};
    for (std::size_t gpu = 0; gpu < gpus_in_host; ++gpu) {
        const std::optional<Power> asked = throttle.limit_of(gpu);
        report.cards.push_back({.known = true,
                                .limits = {asked.value_or(rated_gpu), watts(200), rated_gpu, true},
                                .asked = asked,
                                .idle = idle_gpu});
    }
    visit_busy_gpus(*this, [&](std::size_t gpu, JobId job, Power drawn) {
        Card& card = report.cards[gpu];
        card.job = job;
        card.peak = drawn - wobble;
        card.use = {.mean = drawn - idle_gpu};
    });
    return report;
}

Power Host::draw() const {
    Power total;
    visit_busy_gpus(
        *this, [&](std::size_t /*gpu*/, JobId /*job*/, Power drawn) { total += drawn - idle_gpu; });
    return total;
}

}  // namespace headroom::test
