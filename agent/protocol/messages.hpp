#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "agent/protocol/bounds.hpp"
#include "agent/protocol/pod_messages.hpp"
#include "policy/errors.hpp"
#include "policy/messages.hpp"

// What the programs say to each other, one line of JSON a message.

namespace headroom::agent {

/// Says why, before the connection is closed.
struct Refusal {
    std::string text;
    /// The same request would be refused again.
    bool final = false;
};

// Between a node agent and the controller: the core's messages, after a greeting.

struct Greeting {
    std::string node;
};

/// The controller's core has been replaced, and needs the node's `Hello` again.
struct RollCall {};

/// What a node's GPUs draw together, for checking the wiring. It passes the cores by.
struct GpuDraw {
    /// Over the last second. Absent unless all can be read.
    std::optional<Power> power;
};

using Uplink = std::variant<Greeting, Report, Submit, Hello, CardReport, FallbackKept, Claim,
                            PodsFrozen, GpuDraw>;
using Downlink = std::variant<Refusal, Command, Welcome, Notice, Throttle, Fallback, Farewell,
                              RollCall, StageOrder, FreezePods>;

// From `headroom run` to its node agent. Who is speaking comes from the kernel.

struct Ask {
    Part part;
    int priority = 0;
    std::optional<Duration> time_limit;
    /// With `checkpoint`, `same_gpus` asks for the CUDA driver's. Otherwise the caller has a hook.
    Stops stops;
    std::optional<Duration> longest_freeze;
    std::optional<Joint> joint;
    std::string title;
    std::vector<std::string> gpu_models;
    std::optional<Duration> expected_run;
    /// Under which its files were staged. The job takes that claim's name.
    std::optional<JobId> claim;
};

/// Opens a connection of its own for a job's files, and is repeated at each change of state.
struct StageAsk {
    Ask ask;
    Files files;
    StageState state = StageState::queued;
};

/// Answers `Granted`. The command's process exists, and waits for `Running` before it execs.
struct Forked {
    int pid = 0;
    /// A restore hook, which goes first. It waits for `Enclosed`.
    std::optional<int> hook;
};

/// Answers `Save`. The save hook's process exists, and waits for `Enclosed` before it execs.
struct Hooked {
    int pid = 0;
};

/// The restore hook has succeeded.
struct Prepared {};

/// The save or the restore under way has failed.
struct HookFailed {};

/// The command is over, and the agent ends what it left behind. Then it closes the connection,
/// unless the job has saved its state and is to run again.
struct Exited {
    bool saved = false;
    /// Whether its exit status was 0.
    std::optional<bool> succeeded;
};

/// Opens a connection for a job that has started, after its last was lost.
struct Rejoin {
    JobId job{};
    /// Repeats an `Exited` that may have gone with it.
    bool saved = false;
};

/// From `headroom-node release`. It is answered by a `Notice` or a `Refusal`.
struct AskRelease {};
inline constexpr const char* released_text =
    "released: nothing limits this node until a controller is back or the host boots";

using FromRun =
    std::variant<Ask, Forked, Hooked, Prepared, HookFailed, Exited, Rejoin, AskRelease, StageAsk>;

// From the node agent to `headroom run`.

struct Queued {
    JobId job{};
    std::string name;
    std::string node;
    /// The value that marks its containers. Empty if the agent adopts none.
    std::string container_label;
};

/// For the first run of the command, and for each after a save.
struct Granted {
    /// For CUDA_VISIBLE_DEVICES.
    std::string devices;
    /// This node's place in a joined job. Absent in shadow mode, where nobody is waited for.
    std::optional<int> rank;
};

/// The hook is among the job's processes.
struct Enclosed {};
/// Asks for the job's own way of saving.
struct Save {};

struct Running {};
struct Frozen {};
struct Saved {};
struct Killed {};

/// Answers `StageAsk`, and is repeated when the claim may move on.
struct Staged {
    JobId claim{};
    std::string name;
    StageState state = StageState::queued;
    /// Nothing need be waited for.
    bool shadow = false;
};

using ToRun = std::variant<Refusal, Queued, Notice, Granted, Enclosed, Save, Running, Frozen, Saved,
                           Killed, Staged>;

/// `Message` is one of the four variants above. The line has no newline.
template <typename Message>
std::string encode(const Message& message);

template <typename Message>
Result<Message> decode(std::string_view line);

}  // namespace headroom::agent
