#include "tests/scenario/story.hpp"

#include <fmt/core.h>

#include <iterator>
#include <sstream>

#include "config/site_file.hpp"
#include "policy/quantity_text.hpp"
#include "sim/cluster.hpp"
#include "tests/scenario/modes.hpp"
#include "tests/scenario/story_job.hpp"
#include "tests/scenario/story_plant.hpp"
#include "tests/support/files.hpp"

namespace headroom::test {
namespace {

using Words = std::vector<std::string>;

constexpr Duration story_poll = std::chrono::milliseconds{250};

class Stage {
public:
    Stage(const Site& site, bool nvml, std::string& transcript)
        : site_(site),
          transcript_(transcript),
          cluster_(site,
                   {.gpus = nvml ? std::optional(sim::GpuModel{}) : std::nullopt,
                    .on_decision = [this](Time now, const Decision& made) { note(now, made); }}),
          nvml_(nvml) {
        plant_.poll_meters();
    }

    void perform(const Words& words) {
        const std::string& verb = words.at(0);
        if (verb == "submit") {
            submit(words);
        } else if (verb == "wait") {
            wait(parse_duration(words.at(1)).value());
        } else if (verb == "load") {
            plant_.set_foreign(domain(words.at(1)), parse_power(words.at(2)).value());
        } else if (verb == "limit") {
            set_limit(words);
        } else if (verb == "meter") {
            plant_.script_meter(domain(words.at(1)), std::span(words).subspan(2));
        } else if (verb == "feed") {
            plant_.set_dead(domain(words.at(1)), words.at(2) == "dead");
        } else if (verb == "mark") {
            cluster_.tell(read_mark(std::span(words).subspan(1)));
        } else if (verb == "preview") {
            const Mark mark = read_mark(std::span(words).subspan(1));
            for (const Decision& made : cluster_.controller().preview(cluster_.now(), mark)) {
                say(fmt::format("would {} {}: {}", made.action, made.subject, made.text));
            }
        } else if (verb == "enforce" || verb == "shadow") {
            switch_domain(words);
        } else if (verb == "fallbacks") {
            tell_fallbacks();
        } else if (verb == "why") {
            say(cluster_.controller().job(cluster_.now(), words.at(1)).value().why);
        } else if (verb == "truth") {
            tell_truth();
        } else {
            fail(words);
        }
        cluster_.run_until(cluster_.now());
    }

private:
    [[nodiscard]] DomainId domain(const std::string& name) const {
        return find_by_name(site_.domains, name).value();
    }

    void say(const std::string& text) { transcript_ += "    " + text + "\n"; }

    void note(Time now, const Decision& made) {
        say(fmt::format("{:g}s {}{} {}: {}", in_seconds(now.time_since_epoch()),
                        made.shadow ? "(shadow) " : "", made.action, made.subject, made.text));
    }

    [[nodiscard]] NodeId node(const std::string& name) const {
        return find_by_name(site_.nodes, name).value();
    }

    void submit(const Words& words) {
        const JobId id{names_.size()};
        StoryJob told = read_story_job(site_, id, words);
        names_.push_back(words.at(1));
        cluster_.submit(std::move(told.job));
        cluster_.set_faults(id, told.faults);
    }

    void upset_gpus(const Words& words) {
        const std::string& verb = words.at(0);
        if (verb == "stranger") {
            const Result<Power> wanted = parse_power(words.at(3));
            cluster_.set_stranger(node(words[1]), std::stoul(words[2]),
                                  wanted ? std::optional(*wanted) : std::nullopt);
        } else if (verb == "vanish" || verb == "reappear") {
            cluster_.set_vanished(node(words.at(1)), std::stoul(words.at(2)), verb == "vanish");
        } else if (verb == "stick" || verb == "unstick") {
            cluster_.set_limits_stuck(node(words.at(1)), verb == "stick");
        } else if (verb != "nvml") {
            throw InputError("unknown command " + verb);
        }
    }

    void wait(Duration span) {
        const Time end = cluster_.now() + span;
        while (!site_.meters.empty() && cluster_.now() + story_poll <= end) {
            cluster_.advance_to(cluster_.now() + story_poll);
            plant_.poll_meters();
        }
        cluster_.run_until(end);
    }

    /// "enforce DOMAIN STEP" or "shadow DOMAIN", and a reload.
    void switch_domain(const Words& words) {
        Site site = cluster_.controller().site();
        const DomainId id = domain(words.at(1));
        set_mode(site, id, words[0] == "enforce" ? Mode::enforce : Mode::shadow);
        if (words.size() > 2) {
            site.domains[id].harshest = static_cast<Harshest>(
                std::ranges::find(harshest_names, words[2]) - harshest_names.begin());
        }
        cluster_.change_enforcement(site);
        cluster_.restart_controller();
        plant_.poll_meters();
    }

    void set_limit(const Words& words) {
        SetLimit change{.domain = domain(words.at(1))};
        if (words.at(2).ends_with('A')) {
            change.current = parse_current(words[2]).value();
        } else if (words[2] != "clear") {
            change.power = parse_power(words[2]).value();
        }
        if (words.size() > 3) {
            change.until = cluster_.now() + parse_duration(words[3]).value();
        }
        if (const Result<void> allowed = cluster_.controller().vet(change); !allowed) {
            return say(allowed.error());
        }
        cluster_.tell(change);
    }

    /// `words` are those after `mark` or `preview`.
    [[nodiscard]] Mark read_mark(std::span<const std::string> words) const {
        Mark mark{subject(words[0], words[1])};
        if (words[2] != "clear") {
            mark.until = cluster_.now() + parse_duration(words[2]).value();
        }
        return mark;
    }

    [[nodiscard]] Mark::Subject subject(const std::string& kind, const std::string& name) const {
        if (kind == "node") {
            return node(name);
        }
        return kind == "feed" ? Mark::Subject{domain(name)}
                              : find_by_name(site_.meters, name).value();
    }

    void fail(const Words& words) {
        const std::string& verb = words.at(0);
        if (verb == "cut" || verb == "mend") {
            cluster_.set_link(node(words.at(1)), verb == "mend");
        } else if (verb == "restart") {
            cluster_.restart_controller();
        } else if (verb == "crash" || verb == "stop") {
            cluster_.stop_controller(verb == "stop" ? sim::Exit::planned : sim::Exit::crash);
        } else if (verb == "start") {
            cluster_.start_controller();
        } else if (verb == "reboot") {
            cluster_.crash_host(node(words.at(1)));
            cluster_.start_agent(node(words[1]));
        } else if (verb == "release") {
            cluster_.release(node(words.at(1)));
        } else {
            upset_gpus(words);
        }
    }

    void tell_fallbacks() {
        std::string text;
        for (const NodeId id : site_.nodes.ids()) {
            if (!cluster_.fallback(id)) {
                text += site_.nodes[id].name + " has none; ";
                continue;
            }
            text += fmt::format("{} may draw {}", site_.nodes[id].name,
                                to_text(cluster_.fallback(id).value().allowance));
            text +=
                nvml_ ? ", and its first GPU " + to_text(cluster_.gpu_limit(id, 0)) + "; " : "; ";
        }
        say(text.substr(0, text.size() - 2));
    }

    void tell_truth() {
        constexpr auto doing = std::to_array({"restores", "runs", "saves", "is frozen"});
        std::string text;
        for (const DomainId id : site_.domains.ids()) {
            text +=
                fmt::format("{} draws {}; ", site_.domains[id].name, to_text(plant_.load_on(id)));
        }
        for (std::size_t job = 0; job < names_.size(); ++job) {
            if (const std::optional<sim::Activity> activity = cluster_.activity(JobId{job})) {
                text += fmt::format("{} {}{}; ", names_[job], doing.at(index_of(*activity)),
                                    cluster_.throttled(JobId{job}) ? ", throttled" : "");
            }
        }
        say(text.substr(0, text.size() - 2));
    }

    const Site& site_;
    std::string& transcript_;
    sim::Cluster cluster_;
    StoryPlant plant_{site_, cluster_};
    bool nvml_;
    Words names_;
};

}  // namespace

std::string play_story(const std::filesystem::path& file) {
    const std::string story = contents_of(file);
    const std::string divider = "\n---\n";
    const std::string site_text = story.substr(0, story.find(divider));
    const Site site = config::read_site(config::Toml::parse(site_text, file)).site;

    std::string transcript = site_text + divider;
    Stage stage(site, story.find("\nnvml\n") != std::string::npos, transcript);
    std::istringstream script(story.substr(transcript.size()));
    for (std::string line; std::getline(script, line);) {
        if (line.starts_with(' ')) {
            continue;
        }
        transcript += line + "\n";
        if (!line.empty() && !line.starts_with('#')) {
            std::istringstream words(line);
            stage.perform(Words(std::istream_iterator<std::string>(words), {}));
        }
    }
    return transcript;
}

}  // namespace headroom::test
