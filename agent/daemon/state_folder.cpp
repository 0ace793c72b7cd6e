#include "agent/daemon/state_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include "hal/system/descriptor.hpp"
#include "hal/system/whole_file.hpp"

namespace headroom::agent {
namespace {

bool write_all(int file, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = ::write(file, bytes.data(), bytes.size());
        if (written < 0) {
            return false;
        }
        bytes.remove_prefix(static_cast<std::size_t>(written));
    }
    return true;
}

}  // namespace

StateFolder::StateFolder(std::filesystem::path path, const std::string& program)
    : path_(std::move(path)) {
    std::error_code error;
    if (create_directories(path_, error)) {
        // Whatever the umask, users must reach the socket in it.
        permissions(path_, std::filesystem::perms{0755}, error);
    }
    if (!error) {
        lock_ = open((path_ / (program + ".lock")).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        error.assign(lock_ < 0 ? errno : 0, std::generic_category());
    }
    if (error) {
        throw InputError(
            fmt::format("cannot keep state in {}: {}", path_.string(), error.message()));
    }
    if (flock(lock_, LOCK_EX | LOCK_NB) != 0) {
        close(lock_);
        throw std::runtime_error(
            fmt::format("another {} is running with --state {}", program, path_.string()));
    }
}

StateFolder::~StateFolder() { close(lock_); }

std::optional<std::string> StateFolder::read(const std::string& name) const {
    const std::filesystem::path file = path_ / name;
    if (!exists(file)) {
        return std::nullopt;
    }
    Result<std::string> contents = hal::whole_file(file);
    if (!contents) {
        throw InputError(contents.error());
    }
    return std::move(*contents);
}

Result<void> StateFolder::write(const std::string& name, std::string_view contents,
                                Outlasts outlasts) const {
    const std::filesystem::path file = path_ / name;
    const std::filesystem::path draft = path_ / (name + ".new");
    const auto settled = [&](const hal::Descriptor& descriptor) {
        return outlasts == Outlasts::restart || fsync(descriptor.get()) == 0;
    };
    const hal::Descriptor folder(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
    const hal::Descriptor written(
        open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600));
    if (written && write_all(written.get(), contents) && settled(written) &&
        rename(draft.c_str(), file.c_str()) == 0 && settled(folder)) {
        return {};
    }
    return failure(fmt::format("cannot write {}: {}", file.string(), hal::error_text()));
}

void StateFolder::remove(const std::string& name) const { unlink((path_ / name).c_str()); }

}  // namespace headroom::agent
