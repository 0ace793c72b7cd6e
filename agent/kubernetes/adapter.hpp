#pragma once

#include "agent/kubernetes/cluster.hpp"
#include "agent/kubernetes/freezers.hpp"
#include "agent/kubernetes/workloads.hpp"
#include "config/site_file.hpp"
#include "policy/effects.hpp"
#include "policy/events.hpp"

namespace headroom::agent::kubernetes {

/// Tells the core of a cluster's pods, and carries out its errands there. It has no thread, socket
/// or timer of its own. Each call tells the core all that has changed before it returns, so an
/// errand is always for a workload as it stands.
class Adapter final : public ClusterListener {
public:
    struct Outlets {
        std::function<void(const Event&)> tell;
        std::function<void(const std::string&)> log;
        std::function<Time()> now;
    };

    Adapter(Cluster& cluster, Freezers& freezers, Outlets outlets);

    /// For a fresh core. The file's `[kubernetes]` table never changes, nor does `in_shadow`.
    void brief(std::shared_ptr<const config::SiteFile> file);
    void perform(const Effects& effects);
    void take_report(const std::string& node, const PodsFrozen& report);
    /// Ten times a second.
    void tick();
    void withdraw_alarms();

    void take_list(std::vector<Pod> pods) override;
    void take_list(std::vector<Machine> machines) override;
    void take_list(std::vector<Switch> switches) override;
    void take_event(const std::string& type, Pod pod) override;
    void take_event(const std::string& type, Machine machine) override;
    void take_event(const std::string& type, Switch thrown) override;
    void take_problem(const std::string& kind, const std::string& problem) override;

private:
    [[nodiscard]] const Settings& settings() const { return *file_->kubernetes; }
    [[nodiscard]] bool in_shadow() const { return file_->site.mode == Mode::shadow; }
    [[nodiscard]] bool admits() const { return !in_shadow() && !released_; }
    [[nodiscard]] bool is_chosen(const Pod& pod) const {
        return settings().namespaces.contains(pod.space);
    }
    [[nodiscard]] bool governs(const Pod& pod) const { return is_chosen(pod) && !pod.system; }

    // adapter.cpp: what the cluster has.
    void look_over();
    void take_pod(Pod pod, bool just_created);
    void drop_pod(JobId id);
    void refile(Tracked& tracked);
    void refile_all();
    void reseat(Tracked& tracked, const std::string& node);
    void make_way_on(const std::string& node);
    void review_waiting();
    void end_packing_turns(Time now);
    [[nodiscard]] bool is_charged(const Pod& pod) const;
    void note_listed(const std::string& kind, std::size_t count);
    void throw_switch(bool released);

    // adapter_listing.cpp: what the core is told.
    void flush();
    void list(Workload& workload);
    void unlist(Workload& workload) const;
    [[nodiscard]] PodList pods_in(const Workload& workload) const;
    [[nodiscard]] Time submitted(const Workload& workload) const;
    [[nodiscard]] Listed outline(const Workload& workload) const;
    [[nodiscard]] Result<Listed> as_waiting(Workload& workload);
    [[nodiscard]] std::vector<Bundle> bundles_for(const PodList& pods,
                                                  const std::vector<NodeId>& nodes,
                                                  std::size_t most_each) const;
    void repack(Workload& workload, const PodList& pods, const std::vector<NodeId>& nodes);
    [[nodiscard]] Result<void> check_ready(const Workload& workload) const;
    [[nodiscard]] Listed as_placed(const Workload& workload) const;
    [[nodiscard]] Stops stops_of(const Workload& workload) const;
    [[nodiscard]] bool can_evict(const Workload& workload) const;
    [[nodiscard]] bool can_freeze(const Workload& workload) const;
    /// A pod on a node in shadow mode runs on when the rest of its group is frozen.
    [[nodiscard]] bool is_spared(JobId pod) const;
    [[nodiscard]] bool is_frozen(const Workload& workload) const;

    // adapter_errands.cpp: what the core asks for.
    void begin(Workload& workload, const Errand& errand);
    void start(Workload& workload, Task& task);
    void lift_gate(Tracked& tracked, const std::string& node);
    void send_lift(const Tracked& tracked);
    void take_lift(JobId pod, const Answer& answer);
    void evict(Workload& workload, Task& task);
    void take_evictions(JobId id, const std::atomic<bool>& called_off, const Evictions& outcome);
    void order(const Workload& workload, Task& task, bool frozen);
    void pursue(Workload& workload);
    void rest(Workload& workload);
    void thaw_strays();

    // adapter_notes.cpp: what people are told.
    void take_notice(const Notice& notice);
    void explain(const Workload& workload, const std::string& why);
    void annotate(Tracked& tracked, const Note& note);
    void write_next_note();
    void set_alarm(AlarmKind kind, const std::string& subject, const std::string& text);
    void check_gate();
    void check_bindings();

    Cluster& cluster_;
    Freezers& freezers_;
    Outlets outlets_;
    std::shared_ptr<const config::SiteFile> file_;
    Inventory inventory_;
    Workloads workloads_;

    /// Nothing is decided until every kind has been listed once.
    std::set<std::string> unlisted_{"pods", "nodes", "configmaps"};
    bool owes_all_listed_ = true;
    bool released_ = false;
    std::map<std::string, std::string> problems_;

    // Workloads.
    std::set<JobId> busy_;
    std::set<JobId> resting_;
    std::set<std::pair<Time, JobId>> packing_turns_;
    /// Those that wait and have yet to be matched again, and whether nodes have changed since.
    std::vector<JobId> unreviewed_;
    bool nodes_changed_ = false;
    std::map<std::string, std::set<JobId>> crowded_out_;

    // Pods.
    std::set<JobId> lifts_to_repeat_;
    std::set<JobId> gated_in_shadow_;
    /// Since when each has been pinned, and its name.
    std::map<JobId, std::pair<Time, std::string>> unbound_;
    std::set<JobId> misnoted_;
    bool noting_ = false;
    bool notes_failing_ = false;
    Time next_retry_;

    std::map<std::pair<AlarmKind, std::string>, std::string> alarms_;
};

}  // namespace headroom::agent::kubernetes
