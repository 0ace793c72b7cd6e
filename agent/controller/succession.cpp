#include "agent/controller/succession.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/asio/post.hpp>

#include "agent/controller/recorder.hpp"
#include "agent/daemon/service_manager.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

constexpr std::chrono::seconds between_looks{1};

bool is_over_a_limit(const SiteStatus& status) {
    return std::ranges::any_of(status.domains, [](const DomainStatus& domain) {
        return std::ranges::any_of(domain.rows,
                                   [](const RowStatus& row) { return row.time_left.has_value(); });
    });
}

/// Whether a fresh core would forget no back-off, grace or step under way.
bool is_at_rest(const SiteStatus& status, const std::vector<JobStatus>& jobs) {
    return std::ranges::all_of(status.meters, &MeterStatus::trusted) &&
           std::ranges::all_of(jobs, [](const JobStatus& job) {
               return !job.gpu_limit &&
                      (job.phase == JobPhase::running || job.phase == JobPhase::held ||
                       job.phase == JobPhase::joining);
           });
}

/// A fresh core would start an overload's deadline anew, and no recording is worth that.
bool may_replace(const Controller& controller, Recorder::Need need) {
    if (need == Recorder::Need::none) {
        return false;
    }
    const Time now = hal::monotonic_now();
    const SiteStatus status = controller.status(now);
    return !is_over_a_limit(status) &&
           (need == Recorder::Need::soon || is_at_rest(status, controller.jobs(now)));
}

}  // namespace

Succession::Succession(boost::asio::io_context& io, std::string site_file,
                       std::shared_ptr<const config::SiteFile> loaded, const Parts& parts)
    : timer_(io), site_file_(std::move(site_file)), in_force_(std::move(loaded)), parts_(parts) {
    parts_.companions.brief(in_force_);
    announce("");
    look_later();
}

void Succession::reload() {
    if (std::exchange(reading_, true)) {
        read_again_ = true;
        return;
    }
    service_manager::reloading();
    post(reader_, [this, loop = timer_.get_executor()] {
        Loaded file;
        try {
            file = std::make_shared<const config::SiteFile>(config::load_site(site_file_));
        } catch (const std::exception& error) {
            file = failure(error.what());
        }
        post(loop, [this, file] { take_site_file(file); });
    });
}

void Succession::retire() {
    retired_ = true;
    parts_.loop.stop();
    parts_.links.hang_up();
    parts_.companions.retire();
    if (const Result<void> stored = parts_.store.close(parts_.loop.handover()); !stored) {
        throw std::runtime_error(stored.error());
    }
}

void Succession::take_site_file(const Loaded& file) {
    if (retired_) {
        return;
    }
    Trouble trouble{AlarmKind::reload_failed, site_file_};
    if (file) {
        parts_.loop.tell(trouble);
        in_force_ = *file;
        replace_core();
        parts_.meters.switch_to(*file);
        parts_.store.note({hal::monotonic_now(), "SIGHUP", "reloaded " + site_file_});
        announce("reloaded; ");
    } else {
        trouble.text = file.error() + "; the last good site file stays in force";
        // An alarm is logged only as it is raised, and this may be another mistake.
        parts_.log.warn("cannot reload: " + file.error());
        parts_.loop.tell(trouble);
        service_manager::status("cannot reload: " + trouble.text);
    }
    service_manager::ready();
    reading_ = false;
    if (std::exchange(read_again_, false)) {
        reload();
    }
}

void Succession::replace_core() {
    parts_.companions.debrief();
    parts_.loop.replace_core(in_force_->site);
    parts_.orders.restore();
    parts_.companions.brief(in_force_);
    parts_.links.call_roll(parts_.loop.controller().site());
}

void Succession::look_later() {
    timer_.expires_after(between_looks);
    timer_.async_wait([this](boost::system::error_code cancelled) {
        if (!cancelled && !retired_) {
            look();
            look_later();
        }
    });
}

void Succession::look() {
    parts_.loop.settle();
    parts_.store.follow(parts_.loop.handover());
    if (may_replace(parts_.loop.controller(), parts_.recorder.need_of_fresh_core())) {
        parts_.log.info("starting a new recording, for which the nodes report their jobs again");
        replace_core();
    }
}

void Succession::announce(const std::string& how) const {
    const Site& site = parts_.loop.controller().site();
    std::string doing = "enforcing " + site_file_;
    if (site.mode == Mode::shadow) {
        doing = fmt::format("watching {} in shadow mode: no job is delayed or stopped", site_file_);
    } else if (site.mode == Mode::mixed) {
        doing += fmt::format(" on {} of {} domains, with the others in shadow mode",
                             std::ranges::count(site.domains, Mode::enforce, &Domain::mode),
                             site.domains.size());
    }
    parts_.log.info(how + doing);
    service_manager::status(doing);
}

}  // namespace headroom::agent
