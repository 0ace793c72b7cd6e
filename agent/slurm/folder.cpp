#include "agent/slurm/folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <thread>

#include "agent/slurm/queue_text.hpp"
#include "hal/system/clock.hpp"
#include "hal/system/whole_file.hpp"

namespace headroom::slurm {
namespace {

constexpr std::string_view ask_prefix = "ask.";

/// It is opened for reading too, so that a prolog which has just gone raises no SIGPIPE.
void say_to_prolog(const std::filesystem::path& ask, std::string_view line) {
    const hal::Descriptor fifo(open(ask.c_str(), O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
    std::ignore = ::write(fifo.get(), line.data(), line.size());
}

}  // namespace

std::optional<hal::Descriptor> Folder::lock(Duration patience) const {
    // Not the folder itself, which any user could lock.
    const std::filesystem::path file = path_ / "lock";
    hal::Descriptor lock(open(file.c_str(), O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
    if (struct stat folder{}; lock && geteuid() == 0 && stat(path_.c_str(), &folder) == 0) {
        std::ignore = fchown(lock.get(), folder.st_uid, folder.st_gid);
    }
    const Time deadline = hal::monotonic_now() + patience;
    while (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (hal::monotonic_now() > deadline) {
            return std::nullopt;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds{5});
    }
    return lock;
}

std::string Folder::flaw(uid_t slurm_user) const {
    struct stat found {};
    if (stat(path_.c_str(), &found) != 0) {
        return fmt::format("{}: {}", path_.string(), hal::error_text());
    }
    if (slurm_user != 0 && found.st_uid != slurm_user) {
        return path_.string() + " must belong to SlurmUser, or the prolog cannot ask";
    }
    const bool is_exposed = (found.st_mode & (S_IWGRP | S_IWOTH)) != 0 ||
                            (found.st_uid != slurm_user && found.st_uid != 0);
    return is_exposed ? path_.string() + " can be changed by others than root and SlurmUser" : "";
}

Asks Folder::asks() const {
    Asks asks;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(path_, error)) {
        const std::string name = entry.path().filename();
        if (!name.starts_with(ask_prefix) || !entry.is_fifo(error)) {
            continue;
        }
        if (open_ask(name) || errno != ENXIO) {
            asks.emplace(static_cast<JobId>(number_in(name.substr(ask_prefix.size()))), name);
        } else {
            unlink(entry.path().c_str());
        }
    }
    return asks;
}

hal::Descriptor Folder::open_ask(const std::string& ask) const {
    return hal::Descriptor(
        open((path_ / ask).c_str(), O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
}

void Folder::let_pass(const std::string& ask) const {
    say_to_prolog(path_ / ask, "go\n");
    unlink((path_ / ask).c_str());
}

void Folder::reassure(const std::string& ask) const { say_to_prolog(path_ / ask, "wait\n"); }

bool Folder::released() const { return access((path_ / "released").c_str(), F_OK) == 0; }

Result<void> Folder::set_released(bool released) const {
    if (released) {
        return write("released", "Headroom is out of the path until: headroom slurm engage\n");
    }
    if (unlink((path_ / "released").c_str()) != 0 && errno != ENOENT) {
        return failure(fmt::format("cannot change {}: {}", path_.string(), hal::error_text()));
    }
    return {};
}

Terms Folder::terms() const {
    Terms terms;
    const std::string text = read("terms");
    for (const std::string_view line : pieces_of(text, '\n')) {
        const std::size_t equals = line.find('=');
        terms.emplace(line.substr(0, equals), line.substr(equals + 1));
    }
    return terms;
}

Result<void> Folder::set_terms(const Terms& terms) const {
    std::string text;
    for (const auto& [key, value] : terms) {
        text += fmt::format("{}={}\n", key, value);
    }
    return text == read("terms") ? Result<void>{} : write("terms", text);
}

std::string Folder::read(const std::string& name) const {
    return hal::whole_file(path_ / name).value_or("");
}

Result<void> Folder::write(const std::string& name, std::string_view contents,
                           bool waits_for_disk) const {
    const std::filesystem::path file = path_ / name;
    const std::filesystem::path draft = path_ / (name + ".new");
    unlink(draft.c_str());
    const hal::Descriptor written(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0));
    // Whatever the umask, slurmctld must be able to read it.
    if (written && fchmod(written.get(), 0644) == 0 &&
        ::write(written.get(), contents.data(), contents.size()) == std::ssize(contents) &&
        (!waits_for_disk || fsync(written.get()) == 0) &&
        rename(draft.c_str(), file.c_str()) == 0) {
        return {};
    }
    return failure(fmt::format("cannot write {}: {}", file.string(), hal::error_text()));
}

}  // namespace headroom::slurm
