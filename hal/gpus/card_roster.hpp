#pragma once

#include <future>
#include <string>
#include <vector>

#include "hal/gpus/card_visit.hpp"
#include "hal/gpus/driver_thread.hpp"

namespace headroom::hal {

/// What must outlast a restart.
struct GpuMemory {
    struct Card {
        std::string uuid;
        /// The limit to give back, if we have changed it.
        std::optional<Power> own;
        /// The lowest that we may have left it at. Anything lower is somebody else's doing.
        std::optional<Power> lowest;

        bool operator==(const Card&) const = default;
    };

    Throttle throttle;
    /// A card's place here is its index for good, whatever becomes of the others.
    std::vector<Card> cards;

    bool operator==(const GpuMemory&) const = default;
};

struct HostLook {
    std::uint32_t throttle_number = 0;
    std::vector<CardLook> cards;
    /// What CUDA calls each card: its index, or its UUID once the driver's order is not ours.
    std::vector<std::string> cuda_names;
};

struct GpuSettings {
    std::string library = real_nvml;
    bool may_set_limits = false;
    /// The span of a card's mean, so that none of its work goes unseen.
    Duration slow_pace = std::chrono::seconds{1};
    /// A card refreshes its instantaneous power this often.
    Duration quick_pace = std::chrono::milliseconds{100};
    /// Long enough for queued kernels to end and for the mean to show it.
    Duration quick_spell = std::chrono::milliseconds{2500};
    /// A card that takes longer to answer is unknown.
    Duration patience = std::chrono::seconds{2};
    /// Between searches for a missing card or driver, at first.
    Duration search_pause = std::chrono::seconds{2};
};

/// The host's cards, each under a lasting index. Each is visited on a thread of its own, so one
/// that hangs holds up neither the others nor our exit.
class CardRoster {
public:
    CardRoster(GpuSettings settings, const std::vector<GpuMemory::Card>& remembered);

    /// Notes the own limits of the cards that `throttle` is about to change. Keep `remembered`
    /// between this and `visit`.
    void prepare(const Throttle& throttle);
    /// Waits only briefly. A card that is late shows its last look, until patience runs out.
    HostLook visit(const Throttle& throttle);

    [[nodiscard]] std::vector<GpuMemory::Card> remembered(const Throttle& throttle) const;
    /// Whether an answer is expected soon, or a card has yet to be given `throttle`.
    [[nodiscard]] bool unsettled(const Throttle& throttle) const;

private:
    struct Slot {
        std::string uuid;
        /// Null while the driver does not list it.
        NvmlDevice device = nullptr;
        LimitHold hold;
        CardLook look;
        DriverThread visitor;
        std::future<CardVisit> visit;
        Time visit_began;
        /// The `Throttle` of the visit under way, and of `look`.
        std::uint32_t visit_number = 0;
        std::uint32_t look_number = 0;
    };

    void search();
    void enrol(const Census& census);
    Slot* slot_for(const std::vector<FoundCard>& found, std::size_t place);
    void begin_visit(Slot& slot, std::optional<Power> asked, std::uint32_t number);
    void collect(Slot& slot) const;

    GpuSettings settings_;
    std::optional<Nvml> session_;
    std::vector<Slot> slots_;
    bool in_our_order_ = true;
    std::future<Census> census_;
    std::optional<Time> census_began_;
    /// Since all cards were last well.
    int searches_ = 0;
    /// False until the first census has ended or has hung.
    bool counted_ = false;
};

}  // namespace headroom::hal
