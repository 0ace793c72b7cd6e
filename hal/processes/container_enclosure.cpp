#include "hal/processes/container_enclosure.hpp"

#include <algorithm>
#include <tuple>

#include "hal/system/clock.hpp"

namespace headroom::hal {

ContainerEnclosure::ContainerEnclosure(std::unique_ptr<Enclosure> own, std::function<void()> search)
    : own_(std::move(own)), search_(std::move(search)) {}

void ContainerEnclosure::take_in(Container container) {
    // One that was restarted comes again with the same id.
    std::erase_if(members_, [&](const Member& member) {
        return member.container.id == container.id || member.processes->empty();
    });
    std::unique_ptr<Enclosure> processes = container.cgroup.empty()
                                               ? group_enclosure(container.first)
                                               : cgroup_enclosure(container.cgroup);
    if (freezing_) {
        std::ignore = processes->freeze();
    }
    if (terminated_) {
        processes->terminate();
    }
    members_.push_back({std::move(container), std::move(processes)});
}

std::vector<Container> ContainerEnclosure::containers() const {
    std::vector<Container> left;
    for (const Member& member : members_) {
        if (!member.processes->empty()) {
            left.push_back(member.container);
        }
    }
    return left;
}

bool ContainerEnclosure::freeze() {
    freezing_ = true;
    const bool containers_done = in_containers(&Enclosure::freeze);
    return own_->freeze() && search_is_over(asked_for_freeze_) && containers_done;
}

bool ContainerEnclosure::thaw() {
    freezing_ = false;
    asked_for_freeze_.reset();
    const bool containers_done = in_containers(&Enclosure::thaw);
    return own_->thaw() && containers_done;
}

void ContainerEnclosure::terminate() {
    terminated_ = true;
    own_->terminate();
    for (const Member& member : members_) {
        member.processes->terminate();
    }
}

bool ContainerEnclosure::kill() {
    const bool containers_done = in_containers(&Enclosure::kill);
    return own_->kill() && search_is_over(asked_for_kill_) && containers_done;
}

bool ContainerEnclosure::frozen() const {
    return own_->frozen() && std::ranges::all_of(members_, [](const Member& member) {
               return member.processes->frozen() || member.processes->empty();
           });
}

bool ContainerEnclosure::empty() const { return own_->empty() && containers().empty(); }

bool ContainerEnclosure::contains(pid_t pid) const {
    return own_->contains(pid) || std::ranges::any_of(members_, [&](const Member& member) {
               return member.processes->contains(pid);
           });
}

bool ContainerEnclosure::in_containers(bool (Enclosure::*step)()) {
    // The engine removes an ended container's cgroup, which could then never show a step done.
    std::erase_if(members_, [](const Member& member) { return member.processes->empty(); });
    bool done = true;
    for (const Member& member : members_) {
        done = (*member.processes.*step)() && done;
    }
    return done;
}

bool ContainerEnclosure::search_is_over(std::optional<Time>& asked) {
    if (!search_) {
        return true;
    }
    const Time now = monotonic_now();
    if (!asked) {
        asked = now;
        search_();
    }
    return searched_ >= *asked || now - *asked >= longest_search;
}

}  // namespace headroom::hal
