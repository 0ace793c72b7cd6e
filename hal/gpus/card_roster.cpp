#include "hal/gpus/card_roster.hpp"

#include <algorithm>

#include "hal/system/clock.hpp"

namespace headroom::hal {
namespace {

/// Time for a visit's seven calls, and the most that a hanging card delays the others, once.
constexpr Duration card_round_wait = std::chrono::milliseconds{250};
/// Searches slow down, until their pause is `slowest_search` times what it was.
constexpr int searches_at_each_pace = 30;
constexpr int slowest_search = 10;

template <typename T>
bool answers_by(const std::future<T>& answer, Time deadline) {
    return answer.valid() &&
           answer.wait_for(deadline - monotonic_now()) == std::future_status::ready;
}

}  // namespace

CardRoster::CardRoster(GpuSettings settings, const std::vector<GpuMemory::Card>& remembered)
    : settings_(std::move(settings)) {
    for (const GpuMemory::Card& card : remembered) {
        slots_.push_back({.uuid = card.uuid, .hold = {.setting = card.lowest, .own = card.own}});
    }
}

void CardRoster::prepare(const Throttle& throttle) {
    search();
    for (std::size_t index = 0; index < slots_.size(); ++index) {
        Slot& slot = slots_[index];
        collect(slot);
        if (throttle.limit_of(index) && !slot.hold.own && !slot.visit.valid()) {
            slot.hold.own = slot.hold.setting;
        }
    }
}

HostLook CardRoster::visit(const Throttle& throttle) {
    for (std::size_t index = 0; index < slots_.size(); ++index) {
        if (Slot& slot = slots_[index]; slot.device != nullptr && !slot.visit.valid()) {
            begin_visit(slot, throttle.limit_of(index), throttle.number);
        }
    }
    HostLook host{.throttle_number = throttle.number};
    for (Slot& slot : slots_) {
        collect(slot);
        // Having only just started is no reason to call a card unknown.
        if (!counted_ || (!slot.look.sample.known && slot.look.trouble.empty())) {
            return {};
        }
        if (slot.look.sample.known && slot.look_number != throttle.number) {
            host.throttle_number = slot.look_number;
        }
        const bool by_index = in_our_order_ || slot.uuid.empty();
        host.cuda_names.push_back(by_index ? std::to_string(host.cards.size()) : slot.uuid);
        host.cards.push_back(slot.look);
    }
    return host;
}

std::vector<GpuMemory::Card> CardRoster::remembered(const Throttle& throttle) const {
    std::vector<GpuMemory::Card> cards;
    cards.reserve(slots_.size());
    for (const Slot& slot : slots_) {
        const LimitHold& hold = slot.hold;
        const std::optional<Power> asked = throttle.limit_of(cards.size());
        const std::optional<Power> lowest = asked ? std::min(hold.setting, asked) : hold.setting;
        cards.push_back({slot.uuid, hold.own, hold.own ? lowest : std::nullopt});
    }
    return cards;
}

bool CardRoster::unsettled(const Throttle& throttle) const {
    const Time given_up = monotonic_now() - settings_.patience;
    return (census_.valid() && census_began_ > given_up) ||
           std::ranges::any_of(slots_, [&](const Slot& slot) {
               return (slot.visit.valid() && slot.visit_began > given_up) ||
                      (slot.look.sample.known && slot.look_number != throttle.number);
           });
}

/// Cards that answer are never disturbed. If none does, the driver may have been restarted, and
/// only a new session finds it.
void CardRoster::search() {
    const Time now = monotonic_now();
    const auto failed = [](const Slot& slot) {
        return !slot.look.sample.known && !slot.visit.valid();
    };
    const bool afresh = std::ranges::all_of(slots_, failed);
    const Duration pause = settings_.search_pause * (1 + (searches_ / searches_at_each_pace));
    if (!afresh && std::ranges::none_of(slots_, failed)) {
        searches_ = 0;
    } else if (!census_.valid() && (!census_began_ || now >= *census_began_ + pause)) {
        searches_ = std::min(searches_ + 1, searches_at_each_pace * (slowest_search - 1));
        if (afresh) {
            for (Slot& slot : slots_) {
                slot.device = nullptr;
            }
        }
        census_began_ = now;
        census_ = DriverThread().call([library = settings_.library, session = session_, afresh] {
            return take_census(library, session, afresh);
        });
    }
    if (answers_by(census_, afresh ? *census_began_ + card_round_wait : now)) {
        enrol(census_.get());
    } else if (!counted_ && now >= *census_began_ + settings_.patience) {
        enrol({.trouble = "the driver does not answer"});
    }
}

void CardRoster::enrol(const Census& census) {
    counted_ = true;
    session_ = census.nvml;
    for (std::size_t place = 0; place < census.cards.size(); ++place) {
        const FoundCard& found = census.cards[place];
        if (Slot* slot = slot_for(census.cards, place); slot != nullptr && !found.uuid.empty()) {
            if (slot->uuid != found.uuid) {
                *slot = {.uuid = found.uuid};
            }
            slot->device = found.device;
        }
    }
    in_our_order_ = census.cards.empty() ||
                    std::ranges::equal(slots_, census.cards, [](const auto& ours, const auto& its) {
                        return ours.uuid == its.uuid && !its.uuid.empty();
                    });
    for (Slot& slot : slots_) {
        if (slot.device == nullptr) {
            slot.look = {.trouble = census.trouble.empty() ? "the driver does not list it"
                                                           : census.trouble};
        }
    }
}

/// A new card takes over from one that has gone, at its own place if it can.
CardRoster::Slot* CardRoster::slot_for(const std::vector<FoundCard>& found, std::size_t place) {
    const std::string& uuid = found[place].uuid;
    const auto vacant = [&](const Slot& slot) {
        return slot.uuid.empty() ||
               std::ranges::find(found, slot.uuid, &FoundCard::uuid) == found.end();
    };
    if (!uuid.empty()) {
        if (const auto own = std::ranges::find(slots_, uuid, &Slot::uuid); own != slots_.end()) {
            return &*own;
        }
        if (place < slots_.size() && vacant(slots_[place])) {
            return &slots_[place];
        }
    }
    if (slots_.size() < found.size()) {
        return &slots_.emplace_back();
    }
    const auto other = std::ranges::find_if(slots_, vacant);
    return other != slots_.end() ? &*other : nullptr;
}

void CardRoster::begin_visit(Slot& slot, std::optional<Power> asked, std::uint32_t number) {
    const GpuSample& last = slot.look.sample;
    const CardOrder order{.device = slot.device,
                          .may_set = settings_.may_set_limits,
                          .asked = asked,
                          .hold = slot.hold,
                          .range = last.known ? std::optional(last.limits) : std::nullopt};
    // Without its own limit on record, this visit only learns that.
    const bool applies = !order.may_set || !asked || slot.hold.own;
    slot.visit_number = applies ? number : number - 1;
    slot.visit_began = monotonic_now();
    slot.visit = slot.visitor.call([nvml = *session_, order] { return visit_card(nvml, order); });
}

void CardRoster::collect(Slot& slot) const {
    if (answers_by(slot.visit, slot.visit_began + card_round_wait)) {
        CardVisit visit = slot.visit.get();
        slot.hold = visit.hold;
        slot.look = std::move(visit.look);
        slot.look_number = slot.visit_number;
    } else if (slot.visit.valid() && monotonic_now() >= slot.visit_began + settings_.patience) {
        slot.look = {.trouble = "it does not answer"};
    }
}

}  // namespace headroom::hal
