#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "hal/system/descriptor.hpp"
#include "tests/live_site/live_site.hpp"

namespace headroom::test {
namespace {

/// An interactive shell on a pseudo-terminal.
class TerminalSession {
public:
    explicit TerminalSession(const Surroundings& surroundings)
        : keyboard_(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)) {
        REQUIRE(unlockpt(keyboard_.get()) == 0);
        shell_.emplace(Words{"sh", "-c", R"(HISTFILE= exec bash --norc -i <>"$0" >&0 2>&0)",
                             ptsname(keyboard_.get())},
                       surroundings);
        type("echo $((6 * 7))\n");
        await("42");
    }

    void type(std::string_view keys) const {
        REQUIRE(write(keyboard_.get(), keys.data(), keys.size()) == std::ssize(keys));
    }

    /// Waits for text that comes after what was last waited for.
    void await(std::string_view text) {
        INFO(screen_);
        REQUIRE(eventually([&] {
            for (char shown = 0; read(keyboard_.get(), &shown, 1) == 1;) {
                screen_ += shown;
            }
            return contains(screen_, text);
        }));
        screen_.erase(0, screen_.find(text) + text.size());
    }

private:
    hal::Descriptor keyboard_;
    std::optional<Process> shell_;
    std::string screen_;
};

}  // namespace

TEST_CASE("the command gets the caller's input and folder and environment") {
    const LiveSite site;
    Surroundings caller = site.on("n1");
    caller.input = "from stdin\n";
    caller.environment.emplace_back("COLOUR=green");
    const Finished job = run_headroom(
        {"run", "--threads", "3", "--", "sh", "-c",
         "cat; ls site.toml; echo $COLOUR $HEADROOM_JOB $HEADROOM_NODE $HEADROOM_THREADS >&2"},
        caller);
    CHECK(job.out == "from stdin\nsite.toml\n");
    CHECK(job.err == "green n1.1 n1 3\n");
}

TEST_CASE("the command's words reach it untouched") {
    const LiveSite site;
    CHECK(site.headroom({"run", "--", "printf", "<%s>", "[a,b]", "", "{}", "%%", "++", "--",
                         "status", "--help", "a b"})
              .out == "<[a,b]><><{}><%%><++><--><status><--help><a b>");
    CHECK(site.headroom({"run", "echo", "--gpus", "9"}).out == "--gpus 9\n");
}

TEST_CASE("the exit status and death by a signal pass through") {
    const LiveSite site;
    CHECK(site.headroom({"run", "--", "sh", "-c", "exit 42"}).status == 42);
    CHECK(site.headroom({"run", "--", "sh", "-c", "kill -USR1 $$"}).signal == SIGUSR1);
    CHECK(site.headroom({"run", "--", "sh", "-c", "kill -KILL $$"}).signal == SIGKILL);
}

TEST_CASE("a command that cannot run is refused before it waits") {
    const LiveSite site;
    site.limit({"rack1", "1.5kW"});
    CHECK(site.headroom({"run", "--", "no-such-program"}).status == 127);
    CHECK(site.headroom({"run", "--", "./site.toml"}).status == 126);
    CHECK(site.headroom({"run", "--", "./n1"}).status == 126);
}

TEST_CASE("signals reach the command") {
    const LiveSite site;
    Process job = site.submit("n1", {"sh", "-c", R"(
        trap 'echo got USR1' USR1; trap 'echo got HUP' HUP; trap 'exit 7' TERM
        echo ready; while :; do sleep 0.02; done)"});
    job.await("ready");
    job.signal(SIGUSR1);
    job.await("got USR1");
    job.signal(SIGHUP);
    job.await("got HUP");
    job.signal(SIGTERM);
    CHECK(job.wait().status == 7);
}

TEST_CASE("rarer signals reach the command too") {
    const LiveSite site;
    Process job = site.submit("n1", {"bash", "-c", R"(
        for n in $(seq 64); do trap "echo got $n." $n; done 2>/dev/null; trap - CHLD
        echo ready; while :; do sleep 0.02; done)"});
    job.await("ready");
    for (const int signal : {SIGXCPU, SIGXFSZ, SIGPWR, SIGURG, SIGCONT, SIGRTMIN, SIGRTMAX}) {
        job.signal(signal);
        job.await("got " + std::to_string(signal) + ".");
    }
    CHECK(job.running());
}

TEST_CASE("an interactive command can be typed at and suspended and interrupted") {
    const LiveSite site;
    TerminalSession terminal(site.on("n1"));
    terminal.type(program_path("headroom").string() + " run -- sed s/ping/pong/\n");
    site.await_state("n1.1", "running");
    terminal.type("ping 1\n");
    terminal.await("pong 1");
    terminal.type("\x1a");
    terminal.await("Stopped");
    terminal.type("fg\n");
    terminal.await("s/ping/pong/\r\n");
    terminal.type("ping 2\n");
    terminal.await("pong 2");
    terminal.type("\x03");
    site.await_no_jobs();
    terminal.type("echo status $?\n");
    terminal.await("status 130");
}

TEST_CASE("a job belongs to the user that the kernel names") {
    const LiveSite site;
    const std::string program = site.path("headroom");
    std::filesystem::copy_file(program_path("headroom"), program);
    permissions(site.path(""), std::filesystem::perms{0755});
    Words words{program, "run", "--name", "\x1b[2Jtitle",
                "--",    "sh",  "-c",     "echo I am $(id -un); sleep 100"};
    if (geteuid() == 0) {
        words.insert(words.begin(),
                     {"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"});
    }
    Surroundings caller = site.on("n1");
    caller.environment.insert(caller.environment.end(), {"USER=mallory", "LOGNAME=mallory"});
    Process job(words, caller);
    const std::string user = job.await("I am ");
    CHECK(user != "root");
    const boost::json::value listed = site.json({"why", "n1.1"});
    CHECK(listed.at("user") == user.c_str());
    CHECK(listed.at("title") == "?[2Jtitle");
}

}  // namespace headroom::test
