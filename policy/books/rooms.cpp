#include "policy/books/rooms.hpp"

#include <bit>
#include <utility>

namespace headroom {
namespace {

/// A host may have more GPUs than its node type, which may have lost some since a job started.
GpuSet among(const std::vector<int>& gpu_use, GpuSet gpus) {
    return gpus & static_cast<GpuSet>((std::uint64_t{1} << gpu_use.size()) - 1);
}

/// Adds `milli` to the use of each of `gpus`. Returns those that came into use or fell out of it.
GpuSet add_use(std::vector<int>& gpu_use, GpuSet gpus, int milli) {
    GpuSet flipped = 0;
    for (GpuSet left = among(gpu_use, gpus); left != 0; left &= left - 1) {
        const auto gpu = static_cast<std::size_t>(std::countr_zero(left));
        const int before = std::exchange(gpu_use[gpu], gpu_use[gpu] + milli);
        flipped |= before == 0 || gpu_use[gpu] == 0 ? GpuSet{1} << gpu : 0;
    }
    return flipped;
}

Room room_change(const Part& part, GpuSet flipped, int sign) {
    const Room room{std::popcount(flipped), part.threads, part.memory_mib};
    return sign > 0 ? -room : room;
}

}  // namespace

Rooms::Rooms(const Site& site) : share_gpus_(site.queue.share_gpus) {
    for (const NodeId node : site.nodes.ids()) {
        const NodeType& type = site.type_of(node);
        const Room all{type.gpus, type.threads, type.memory_mib};
        const std::vector<int> unused(static_cast<std::size_t>(type.gpus));
        nodes_.add({.now = all,
                    .settled = all,
                    .idle_gpus = static_cast<GpuSet>((std::uint64_t{1} << type.gpus) - 1),
                    .gpu_use = unused,
                    .settled_gpu_use = unused});
    }
}

void Rooms::set_connected(NodeId node, bool connected) {
    if (nodes_[node].connected == connected) {
        return;
    }
    nodes_[node].connected = connected;
    const auto at = std::ranges::lower_bound(vacancies_, vacancy_of(node));
    if (connected) {
        vacancies_.insert(at, vacancy_of(node));
    } else {
        vacancies_.erase(at);
    }
}

GpuSet Rooms::pick_gpus(NodeId node, const Part& part) const {
    if (const GpuSet shared = shares(part) ? gpu_to_share(node, part) : 0; shared != 0) {
        return shared;
    }
    GpuSet left = nodes_[node].idle_gpus;
    for (int taken = 0; taken < part.gpus; ++taken) {
        left &= left - 1;
    }
    return nodes_[node].idle_gpus & ~left;
}

void Rooms::occupy(NodeId node, const Part& part, GpuSet gpus) {
    change_now(node, part, gpus, +1);
    change_settled(node, part, gpus, +1);
}

void Rooms::expect_back(NodeId node, const Part& part, GpuSet gpus, bool expected) {
    change_settled(node, part, gpus, expected ? -1 : +1);
}

void Rooms::vacate(NodeId node, const Part& part, GpuSet gpus) { change_now(node, part, gpus, -1); }

Room Rooms::freed_by(NodeId node, const Part& part, GpuSet gpus, int supposed_gone) const {
    const std::vector<int>& gpu_use = nodes_[node].settled_gpu_use;
    int freed = 0;
    for (GpuSet left = among(gpu_use, gpus); left != 0; left &= left - 1) {
        const int use = gpu_use[static_cast<std::size_t>(std::countr_zero(left))];
        freed += use == use_of(part) + supposed_gone ? 1 : 0;
    }
    return {freed, part.threads, part.memory_mib};
}

bool Rooms::has_vacancies(const Room& need, std::size_t count) const {
    // From the emptiest down, one run of equal free GPUs at a time.
    for (auto end = vacancies_.end(); std::cmp_less_equal(count, end - vacancies_.begin());) {
        const Vacancy& last_needed = *(end - static_cast<std::ptrdiff_t>(count));
        const int gpus = std::prev(end)->gpus;
        if (last_needed.gpus < need.gpus) {
            break;
        }
        if (last_needed.gpus == gpus && last_needed.threads >= need.threads) {
            return true;
        }
        if (vacancies_.front().gpus == gpus) {
            break;
        }
        const auto enough =
            std::lower_bound(vacancies_.begin(), end, Vacancy{gpus, need.threads, {}});
        count -= static_cast<std::size_t>(end - enough);
        end = std::lower_bound(vacancies_.begin(), enough, Vacancy{gpus, 0, {}});
    }
    return false;
}

/// The fullest GPU that stays in use and still has room for the part, or none.
GpuSet Rooms::gpu_to_share(NodeId node, const Part& part) const {
    const std::vector<int>& gpu_use = nodes_[node].gpu_use;
    GpuSet best = 0;
    int most_used = 0;
    for (std::size_t gpu = 0; gpu < gpu_use.size(); ++gpu) {
        if (nodes_[node].settled_gpu_use[gpu] > 0 && gpu_use[gpu] > most_used &&
            gpu_use[gpu] + use_of(part) <= whole_gpu) {
            best = GpuSet{1} << gpu;
            most_used = gpu_use[gpu];
        }
    }
    return best;
}

Rooms::Vacancy Rooms::vacancy_of(NodeId node) const {
    const Room& room = nodes_[node].settled;
    return {std::max(room.gpus, 0), std::max(room.threads, 0), node};
}

void Rooms::change_now(NodeId node, const Part& part, GpuSet gpus, int sign) {
    const GpuSet flipped = add_use(nodes_[node].gpu_use, gpus, sign * use_of(part));
    nodes_[node].idle_gpus ^= flipped;
    nodes_[node].now += room_change(part, flipped, sign);
}

void Rooms::change_settled(NodeId node, const Part& part, GpuSet gpus, int sign) {
    const Vacancy before = vacancy_of(node);
    const GpuSet flipped = add_use(nodes_[node].settled_gpu_use, gpus, sign * use_of(part));
    nodes_[node].settled += room_change(part, flipped, sign);
    const Vacancy after = vacancy_of(node);
    if (!nodes_[node].connected || before == after) {
        return;
    }
    const auto from = std::ranges::lower_bound(vacancies_, before);
    const auto to = std::ranges::lower_bound(vacancies_, after);
    if (from < to) {
        *std::move(from + 1, to, from) = after;
    } else {
        std::move_backward(to, from, from + 1);
        *to = after;
    }
}

}  // namespace headroom
