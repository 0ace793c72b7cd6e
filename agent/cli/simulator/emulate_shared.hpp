#pragma once

#include <filesystem>
#include <string>

#include "sim/rig/redirect.hpp"

// What `emulate` and `rehearse` share.

namespace headroom::agent {

/// From now on SIGINT, SIGTERM and SIGHUP only set `interrupted`, so that all is tidied away.
void catch_interrupts();
bool interrupted();

/// One line on standard output, at once.
void print_line(const std::string& text);
/// "  12.3 s  job train is frozen"
std::string timed_line(Time time, const std::string& text);

/// Empty if no meter has a stand-in.
std::string stand_in_note(const rig::RedirectedSite& site);

void write_text_file(const std::filesystem::path& file, const std::string& text);

}  // namespace headroom::agent
