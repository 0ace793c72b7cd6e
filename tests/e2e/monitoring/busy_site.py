"""A real controller and agents, on a site that has one of everything."""
import collections
import functools
import json
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from programs import BIN, SOURCE, Program, eventually, request

SHIPPED = SOURCE / "config/shipped"
# It is the subject of the alarm reload_failed.
AWKWARD_FILE = 'my "site" \\ action=kill {é}.toml'

# n1 has stand-in GPUs, n3 is in shadow mode, and n4 is never heard.
SITE = """
mode = "enforce"
time_zone = "UTC"
prediction = {{ screen_above = 2, screen_allowance = "100 W" }}
nodes = [{{ names = "n1", type = "small", feeds = ["rack1"] }},
         {{ names = "n2", type = "small", feeds = ["rack2"] }},
         {{ names = "n3", type = "small", feeds = ["rack3"] }},
         {{ names = "n4", type = "small", feeds = ["room"] }}]
control = {{ startup_wait = "2 s", peak_window = "200 ms", ramp_up = "100 ms" }}
steps = {{ throttle_timeout = "30 s" }}
staging = {{ transfers = 2, disk = [{{ nodes = "n[1-2]", capacity = "10 MiB" }}] }}

[sleep]
always_on = "n[1-4]"
on = ["/bin/true", "{{node}}"]
off = ["/bin/true", "{{node}}"]
status = ["/bin/true", "{{node}}"]

[[node_type]]
name = "small"
gpus = 4
threads = 16
memory = "64 GiB"
idle_power = "1 kW"
gpu_power = "622 W"
thread_power = "10 W"
frozen_gpu_power = "42 W"

[[domain]]
name = "room"
limit = "30 kW"

[[domain]]
name = "rack1"
parent = "room"
limit = "4 kW"

[[domain]]
name = "rack2"
parent = "room"
limit = "16 A"
voltage = "230 V"
phases = 3
meter = {{ name = "pdu.2-a", url = "command:/bin/cat", args = ["{folder}/pdu"], poll = "100 ms" }}

[[domain.also]]
name = "cable"
limit = "4 A"

[[domain.also]]
name = "cooling"
limit = "8 kW"
harshest = "kill"

[[domain.also]]
name = "contract"
limit = "9 kW"
window = "15 min"
period = [{{ limit = "10 kW", hours = "01:00-02:00" }}]

[[domain]]
name = "rack3"
parent = "room"
limit = "2.5 kW"
mode = "shadow"
"""

Reply = collections.namedtuple("Reply", "status type text")


@functools.cache
def vocabulary():
    return json.loads(subprocess.check_output([BIN / "../tests/api_vocabulary"]))


class SiteTest(unittest.TestCase):
    """Each test has a site of its own."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.file = self.folder / AWKWARD_FILE
        self.file.write_text(SITE.format(folder=self.folder))
        # Below the idle node's watts, so that the budget holds jobs before the meter does.
        self.set_meter(amperes=1.25)
        self.programs = []

    def launch(self, *words, **environment):
        program = Program(self.folder / f"{len(self.programs)}.log", words,
                          HEADROOM_RIG=str(self.folder), **environment)
        self.programs.append(program)
        self.addCleanup(program.stop)
        return program

    def start_controller(self, *flags):
        self.controller = self.launch(
            BIN / "headroomd", self.file, "--state", self.folder / "controller",
            "--listen", "127.0.0.1:0", "--api", "127.0.0.1:0", *flags)
        self.listen, self.api = self.controller.await_addresses()

    def start_busy(self):
        """Then n1.1 is throttled, n2.1 frozen, n2.2 held, and n3.2 would be held."""
        self.start_controller()
        (self.folder / "cards").mkdir()
        (self.folder / "cards/gpus").write_text("4")
        gpus = ["--nvml", BIN / "../standin/libnvidia-ml.so", "--allow-throttle"]
        self.agents = [
            self.launch(BIN / "headroom-node", "--name", node, "--controller", self.listen,
                        "--state", self.folder / node, "--no-cgroups",
                        *(gpus if node == "n1" else ["--nvml", "none"]),
                        HEADROOM_STANDIN=str(self.folder / "cards"))
            for node in ["n1", "n2", "n3"]]
        for agent in self.agents:
            agent.await_line("joined the controller")
        # Before the agents stop, since a frozen job cannot end.
        self.addCleanup(self.end_jobs)
        self.jobs = []
        self.submit("n1.1", "running", "--gpus", "2", "--",
                    BIN / "../standin/gpu-load", "--watts", "690", "--seconds", "280")
        self.submit("n2.1", "running", "--gpus", "2", "--", "sleep", "280")
        self.submit("n2.2", "held", "--gpus", "2", "--", "true")
        self.submit("n3.1", "running", "--gpus", "2", "--", "sleep", "280")
        self.submit("n3.2", "running", "--gpus", "2", "--", "sleep", "280")
        eventually(lambda: self.job("n1.1")["seen_w"], "n1.1 to be seen")
        self.ask("PUT", "/v1/domains/rack1/limit", {"power_w": 2000, "for_s": 600})
        self.ask("PUT", "/v1/domains/rack2/limit", {"current_a": 2.5})
        eventually(lambda: self.job("n1.1")["gpu_limit_w"], "n1.1 to be throttled")
        eventually(lambda: self.job("n2.1")["state"] == "frozen", "n2.1 to be frozen")
        self.await_alarm("node_unheard")

    def submit(self, name, state, *words):
        socket = self.folder / name.split(".")[0] / "node.sock"
        self.jobs.append(self.launch(BIN / "headroom", "run", "--socket", socket, *words,
                                     HEADROOM_STANDIN=str(self.folder / "cards")))
        eventually(lambda: self.job(name).get("state") == state, f"{name} to be {state}")

    def end_jobs(self):
        for job in self.jobs:
            job.stop(signal.SIGKILL)
        for node in ["n1", "n2", "n3"]:
            eventually(lambda: not list((self.folder / node).glob("job-*")), "the jobs to end")

    def set_meter(self, amperes):
        reading = {"power_w": amperes * 690, "current_a": [amperes] * 3, "voltage_v": [230] * 3}
        (self.folder / "next").write_text(json.dumps(reading))
        (self.folder / "next").replace(self.folder / "pdu")

    def reload(self):
        self.controller.process.send_signal(signal.SIGHUP)

    def spoil_site_file(self):
        self.file.write_text('"a\\nkey=\\" action=kill" = 1\n' + self.file.read_text())
        self.reload()
        self.await_alarm("reload_failed")

    def ask(self, method, path, body=None, headers=None):
        response, text = request(self.api, path, method,
                                 body=None if body is None else json.dumps(body),
                                 headers=headers or {"Content-Type": "application/json"})
        return Reply(response.status, response.headers.get_content_type(), text.decode())

    def get(self, path):
        return json.loads(self.ask("GET", path).text)

    def job(self, name):
        return self.get("/v1/jobs/" + name)

    def await_alarm(self, kind):
        eventually(lambda: any(one["kind"] == kind for one in self.get("/v1/status")["alarms"]),
                   f"the alarm {kind}")

    def run(self, result):
        """Shows the controller's log after a failure."""
        said = []
        before = len(result.failures + result.errors)
        self.before_cleanup = lambda: said.append(self.controller.said()[-3000:])
        super().run(result)
        if len(result.failures + result.errors) > before:
            print(*said, flush=True)

    def tearDown(self):
        if self.programs:
            self.before_cleanup()
