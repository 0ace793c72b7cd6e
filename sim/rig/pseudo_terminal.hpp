#pragma once

#include <filesystem>

#include "hal/system/descriptor.hpp"

namespace headroom::rig {

/// A serial line with no hardware. The controller opens `device()`.
class PseudoTerminal {
public:
    /// With a `link`, which must be free, that path leads to the device for as long as this lives.
    explicit PseudoTerminal(std::filesystem::path link);
    PseudoTerminal(const PseudoTerminal&) = delete;
    PseudoTerminal& operator=(const PseudoTerminal&) = delete;
    ~PseudoTerminal();

    /// The meters' end.
    [[nodiscard]] int descriptor() const { return ours_.get(); }
    [[nodiscard]] const std::filesystem::path& device() const { return device_; }

private:
    hal::Descriptor ours_;
    /// Held open, since the line hangs up whenever nobody has this end.
    hal::Descriptor theirs_;
    std::filesystem::path device_;
    std::filesystem::path link_;
};

/// Whether a link can go there without hiding a real device, plugged in or not. One that was
/// left by an emulator that was killed is no obstacle.
bool is_free_for_link(const std::filesystem::path& path);

}  // namespace headroom::rig
