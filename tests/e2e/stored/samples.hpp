#pragma once

#include "agent/daemon/log.hpp"
#include "agent/daemon/state_folder.hpp"
#include "tests/support/files.hpp"

// samples/ holds what each release stored, and is never edited. make_samples.py adds a folder, but
// for pods.json and notes.json, which would need the schedulers and are written by hand,
// and shadow.json, which is from minutes of jobs on emulated racks with one node miswired.

namespace headroom::test {

inline std::filesystem::path sample(std::string_view name) {
    return source_path("tests/e2e/stored/samples/0.1.0") / name;
}

/// A copy of a sample folder, open as a daemon's state.
struct OpenSample {
    explicit OpenSample(std::string_view name) : folder(scratch.path(), "a test") {
        copy(sample(name), scratch.path(), std::filesystem::copy_options::recursive);
    }

    ScratchFolder scratch;
    agent::StateFolder folder;
    agent::Log log;
};

}  // namespace headroom::test
