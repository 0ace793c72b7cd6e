#include "sim/cluster_parts.hpp"

// The half of `Cluster` in which links fail and programs stop.

namespace headroom::sim {

void Cluster::Parts::schedule(Time at, std::function<void()> chore) {
    chores.emplace(at, std::move(chore));
    next_chore = std::min(next_chore, at);
}

void Cluster::Parts::do_chores() {
    while (!chores.empty() && chores.begin()->first <= now) {
        chores.extract(chores.begin()).mapped()();
    }
    next_chore = chores.empty() ? never : chores.begin()->first;
}

/// An agent wants waking only while it has no link, so runs that lose none pay nothing for leases.
void Cluster::Parts::wake_agent_in_time(NodeId node) {
    if (const Time at = machines[node].agent.next_wake(); at != never) {
        schedule(at, [this, node] { tell_agent(node, Tick{}); });
    }
}

void Cluster::Parts::connect(NodeId node) {
    Link& link = links[node];
    if (!link.mended || !controller_runs || !machines[node].runs ||
        (link.commands_pass && link.reports_pass)) {
        return;
    }
    close_at_node(node);
    close_at_controller(node);
    // What the controller has already said belongs to the old connection.
    perform_controller_effects();
    link.commands_pass = link.reports_pass = link.open_at_node = link.open_at_controller = true;
    ++link.connections;
    tell_agent(node, LinkUp{});
}

void Cluster::Parts::stop_commands(NodeId node) {
    if (links[node].commands_pass) {
        perform_controller_effects();
        links[node].commands_pass = false;
        links[node].silent_since = now;
        downlinks.cut(node);
    }
}

void Cluster::Parts::close_at_node(NodeId node) {
    Link& link = links[node];
    if (std::exchange(link.open_at_node, false)) {
        stop_commands(node);
        link.reports_pass = false;
        uplinks.cut(node);
        tell_agent(node, LinkDown{now - link.silent_since});
        wake_agent_in_time(node);
    }
}

void Cluster::Parts::close_at_controller(NodeId node) {
    Link& link = links[node];
    if (std::exchange(link.open_at_controller, false)) {
        stop_commands(node);
        link.reports_pass = false;
        uplinks.cut(node);
        if (controller_runs) {
            tell_controller(NodeLost{node});
        }
    }
}

/// Returns all that it knew.
std::vector<KnownPart> Cluster::Parts::stop_agent(NodeId node) {
    Machine& machine = machines[node];
    if (!machine.runs) {
        return std::exchange(machine.started_jobs, {});
    }
    const bool heard_closing = links[node].reports_pass;
    close_at_node(node);
    if (heard_closing) {
        close_at_controller(node);
    }
    machine.runs = false;
    machine.stopped_at = wake_at = now;
    NodeEffects said;
    machine.agent.apply(now, LinkUp{}, said);
    // A `Hello` passes off a job that is still drawing power as running. Its record does not.
    std::vector<KnownPart> parts = std::get<Hello>(std::move(said.messages.at(0))).parts;
    for (KnownPart& part : parts) {
        part = machine.agent.part(now, part.request.id).value();
    }
    return parts;
}

void Cluster::set_link(NodeId node, bool up) {
    parts_->links[node].mended = up;
    if (up) {
        return parts_->connect(node);
    }
    parts_->close_at_node(node);
    parts_->close_at_controller(node);
}

void Cluster::silence_link(NodeId node, const Silence& silence) {
    Parts& parts = *parts_;
    Parts::Link& link = parts.links[node];
    link.mended = false;
    if (silence.swallows_commands) {
        parts.stop_commands(node);
    }
    if (silence.swallows_reports) {
        link.reports_pass = false;
        parts.uplinks.cut(node);
    }
    const auto notice = [&](Duration after, void (Parts::*close)(NodeId)) {
        parts.schedule(now() + after, [&parts, node, close, connection = link.connections] {
            if (parts.links[node].connections == connection) {
                (parts.*close)(node);
            }
        });
    };
    notice(silence.node_notices, &Parts::close_at_node);
    notice(silence.controller_notices, &Parts::close_at_controller);
}

void Cluster::set_delay(NodeId node, Duration delay) { parts_->links[node].delay = delay; }

void Cluster::store_handover() {
    if (controller_runs()) {
        parts_->stored = controller().handover();
        parts_->stored_windows = controller().windows(now());
    }
}

void Cluster::stop_controller(Exit exit) {
    Parts& parts = *parts_;
    if (!parts.controller_runs) {
        return;
    }
    if (exit == Exit::planned) {
        tell(Stopping{});
        parts.perform_controller_effects();
        parts.downlinks.deliver(never, [&](NodeId node, ToNode message) {
            parts.tell_agent(node, std::move(message));
        });
    }
    if (exit == Exit::planned || !parts.stored) {
        store_handover();
    }
    parts.stored->exact = parts.stored->exact && exit == Exit::planned;
    parts.controller_runs = false;
    parts.effects.clear();
    for (const NodeId node : parts.site.nodes.ids()) {
        if (parts.links[node].commands_pass) {
            parts.close_at_node(node);
        }
        parts.close_at_controller(node);
    }
}

void Cluster::start_controller() {
    Parts& parts = *parts_;
    if (std::exchange(parts.controller_runs, true)) {
        return;
    }
    parts.controller = std::make_unique<Controller>(parts.site, parts.now);
    Handover handover = *std::exchange(parts.stored, std::nullopt);
    ++handover.epoch;
    parts.tell_controller(handover);
    parts.recall_sleep();
    parts.tell_controller(parts.clock);
    for (const WindowAccount& window : parts.stored_windows) {
        parts.tell_controller(window);
    }
    for (const auto& [domain, limit] : parts.stored_limits) {
        if ((limit.power || limit.current) && limit.until > now()) {
            parts.tell_controller(limit);
        }
    }
    for (const auto& [subject, mark] : parts.stored_marks) {
        if (mark.until > now()) {
            parts.tell_controller(mark);
        }
    }
    for (const NodeId node : parts.site.nodes.ids()) {
        parts.connect(node);
    }
}

void Cluster::restart_controller() {
    stop_controller(Exit::planned);
    start_controller();
}

void Cluster::change_enforcement(const Site& site) {
    parts_->site.mode = site.mode;
    for (const DomainId id : site.domains.ids()) {
        parts_->site.domains[id].mode = site.domains[id].mode;
        parts_->site.domains[id].harshest = site.domains[id].harshest;
    }
}

std::vector<JobId> Cluster::crash_agent(NodeId node) {
    Parts& parts = *parts_;
    std::vector<JobId> forgotten;
    for (KnownPart& part : parts.stop_agent(node)) {
        const JobId job = part.request.id;
        if (part.state == PartState::waiting) {
            parts.hosts.lose(now(), job);
            forgotten.push_back(job);
        } else if (part.state != PartState::ended) {
            // With nobody to confirm its save, a job carries on.
            if (activity(job) == Activity::save) {
                parts.hosts.perform(now(), node, {job, Step::thaw, part.gpus});
            }
            parts.machines[node].started_jobs.push_back(std::move(part));
        }
    }
    return forgotten;
}

std::vector<JobId> Cluster::crash_host(NodeId node) {
    Parts& parts = *parts_;
    std::vector<JobId> gone;
    for (const KnownPart& part : parts.stop_agent(node)) {
        if (exists(part.request.id)) {
            parts.hosts.lose(now(), gone.emplace_back(part.request.id));
        }
    }
    parts.machines[node].booting = true;
    parts.machines[node].held = {};
    if (parts.gpus) {
        parts.gpus->reset(now(), node);
    }
    return gone;
}

void Cluster::start_agent(NodeId node) {
    Parts& parts = *parts_;
    Parts::Machine& machine = parts.machines[node];
    if (machine.runs) {
        return;
    }
    parts.pass_on_host_news();
    machine.runs = true;
    machine.agent = NodeAgent(machine.agent.terms(), machine.held, machine.fallback);
    for (KnownPart& part : std::exchange(machine.started_jobs, {})) {
        part.age += now() - machine.stopped_at;
        parts.tell_agent(node, Adopt{part});
        if (!exists(part.request.id)) {
            parts.tell_agent(node, JobGone{part.request.id});
        }
    }
    if (parts.gpus) {
        parts.gpus->read_afresh(now(), node);
        parts.run_due_gpus();
    }
    parts.tell_agent(node, Started{std::exchange(machine.booting, false)});
    parts.wake_agent_in_time(node);
    parts.wake_at = now();
    parts.connect(node);
}

}  // namespace headroom::sim
