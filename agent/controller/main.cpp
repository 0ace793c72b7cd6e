#include "agent/controller/access.hpp"
#include "agent/controller/access_alarms.hpp"
#include "agent/controller/api/api.hpp"
#include "agent/controller/companions.hpp"
#include "agent/controller/heap_trimmer.hpp"
#include "agent/controller/recorder.hpp"
#include "agent/controller/succession.hpp"
#include "agent/daemon/event_loop.hpp"
#include "agent/daemon/service_manager.hpp"
#include "agent/program/flags.hpp"
#include "config/features.hpp"
#include "hal/system/heap.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

struct ControllerOptions {
    std::string site;
    std::string state;
    AccessOptions access;
    std::int64_t recording_mib = 256;
};

/// Only a size that says so switches recording off.
Result<std::int64_t> parse_recording_size(std::string_view text) {
    Result<std::int64_t> mebibytes = parse_mebibytes(text);
    if (mebibytes == 0 && text.find_first_of("123456789") != std::string_view::npos) {
        return failure("must be at least 1MiB, or 0MiB to record nothing");
    }
    return mebibytes;
}

/// The parts of headroomd, joined. None calls another until the event loop runs.
class ControllerDaemon {
public:
    ControllerDaemon(boost::asio::io_context& io,
                     const std::shared_ptr<const config::SiteFile>& file,
                     const ControllerOptions& options, Keyring& keys, Log& log)
        : folder_(options.state, "headroomd"),
          store_(io, folder_, tell_loop()),
          recorder_(io, folder_.path() / "recordings",
                    static_cast<std::uint64_t>(options.recording_mib) << 20, tell_loop()),
          loop_(io, file->site, store_.inherited(), recorder_, log,
                [this](const Effects& effects) { perform(effects); }),
          orders_(store_, loop_, log),
          meters_(io, *file, loop_),
          links_(io, options.access.listen, keys, file->site, log, tell_loop(),
                 [this] { return loop_.cycling(); }),
          alarms_(io, keys, links_, tell_loop()),
          companions_({io, loop_, folder_, log, links_, links_}, loop_.counters()),
          api_(io, options.access.api, keys, loop_, orders_, companions_, log),
          succession_(io, options.site, file,
                      {loop_, store_, orders_, recorder_, meters_, links_, companions_, log}) {
        log.info("listening for nodes on " + to_text(links_.address()));
        log.info("serving the API on " + to_text(api_.address()));
    }

    [[nodiscard]] Succession& succession() { return succession_; }

private:
    NodeLinks::Sink tell_loop() {
        return [this](const Event& event) { loop_.tell(event); };
    }

    void perform(const Effects& effects) {
        for (const Outgoing& outgoing : effects.messages) {
            links_.send(outgoing);
        }
        companions_.perform(effects);
    }

    StateFolder folder_;
    StateStore store_;
    Recorder recorder_;
    ControlLoop loop_;
    OrderStore orders_;
    MeterFeed meters_;
    NodeLinks links_;
    AccessAlarms alarms_;
    Companions companions_;
    Api api_;
    Succession succession_;
};

int run_controller(const ControllerOptions& options) {
    hal::keep_heap_lean();
    check_access(options.access);
    const auto file = std::make_shared<const config::SiteFile>(config::load_site(options.site));
    Log log;
    EventLoop loop;
    Keyring keys(loop.io(), options.access.cert, "the controller", log);
    ControllerDaemon daemon(loop.io(), file, options, keys, log);
    HeapTrimmer trimmer(loop.io());
    loop.on_hangup([&] { keys.reread(); });
    loop.on_hangup([&] { daemon.succession().reload(); });
    service_manager::ready();
    loop.run_until_signalled(log);
    daemon.succession().retire();
    return exit_done;
}

}  // namespace
}  // namespace headroom::agent

int main(int argc, char** argv) {
    using namespace headroom::agent;
    ControllerOptions options;
    const auto declare = [&](Flags& flags) {
        flags.add_to_version(headroom::config::all_left_out_text());
        flags.text("SITE", options.site, "The site file").required();
        flags.text("--state", options.state, "A folder for what must outlast a restart").required();
        declare_access_flags(flags, options.access);
        flags.value("--recording-size", "SIZE", options.recording_mib, parse_recording_size,
                    "The most that recordings may fill (default 256MiB; 0MiB records nothing)");
        flags.action([&] { return run_controller(options); });
    };
    return run_program(argc, argv, "headroomd",
                       "Holds every level of a site's power tree to its limit.", declare);
}
