"""A real controller and four real node agents, on the shared cluster."""
import json
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from cluster import NODES, shared_cluster
from programs import BIN, Program, eventually, request

IDLE_W, GPU_W, THREAD_W, RACK_W = 1000, 700, 10, 6500
RACKS = {"rack1": ["n1", "n2"], "rack2": ["n3", "n4"]}

# A rack has eight GPUs, and the watts for six.
SITE = """
mode = "{mode}"
queue = {{ policy = "fifo" }}
steps = {{ throttle_timeout = "30 s" }}
nodes = [{{ names = "n[1-2]", type = "small", feeds = ["rack1"] }},
         {{ names = "n[3-4]", type = "small", feeds = ["rack2"] }}]
class = [{{ name = "services", priority = 100, kubernetes_priority_class = "serving" {guarantee} }}]

[control]
peak_window = "200 ms"
ramp_up = "300 ms"
ramp_down = "100 ms"
resume_step = "50 ms"
resume_backoff = "100 ms"
stop_timeout = "30 s"

[[node_type]]
name = "small"
gpus = 4
threads = 32
memory = "2 TiB"
idle_power = "1 kW"
gpu_power = "700 W"
thread_power = "10 W"
frozen_gpu_power = "42 W"

[[domain]]
name = "room"
limit = "20 kW"

[[domain]]
name = "rack1"
parent = "room"
limit = "6.5 kW"
{meters[0]}

[[domain]]
name = "rack2"
parent = "room"
limit = "6.5 kW"
{meters[1]}

[kubernetes]
server = "{cluster.url}"
ca_file = "{ca_file}"
token_file = "{cluster.folder}/token"
namespaces = ["ml"]
bind_timeout = "{bind_timeout}"
page_size = 3
"""
METER = ('meter = {{ profile = "schneider-pm5100", url = "tcp://127.0.0.1:{}", unit = 1, '
         'poll = "100 ms", refresh = "100 ms" }}')


class LiveSite:
    def __init__(self, cluster, folder, metered=False, freezes=False, throttles=False, **settings):
        self.cluster, self.folder = cluster, folder
        self.freezes, self.throttles = freezes, throttles
        self.programs = {}
        self.listen = self.api = "127.0.0.1:0"
        self.file = folder / "site.toml"
        self.settings = {
            "mode": "enforce", "guarantee": "", "bind_timeout": "60 s", "cluster": cluster,
            "ca_file": cluster.folder / "ca.crt",
            "meters": [METER.format(port) if metered else "" for port in (1502, 1503)]}
        self.write()
        cluster.engage(self.file)
        self.write(**settings)
        self.metered = metered

    def write(self, **settings):
        self.file.write_text(SITE.format(**{**self.settings, **settings}))

    def launch(self, name, words, **environment):
        self.stop(name, signal.SIGKILL)
        self.programs[name] = Program(self.folder / f"{name}.log", words,
                                      HEADROOM_RIG=str(self.cluster.folder), **environment)
        return self.programs[name]

    def stop(self, name, how=signal.SIGTERM):
        if name in self.programs:
            self.programs.pop(name).stop(how)

    def close(self):
        for name in reversed(list(self.programs)):
            self.stop(name)

    def start(self, reaches_cluster=True):
        if self.metered:
            redirected = self.folder / "emulated.toml"
            self.launch("emulator", [BIN / "headroom", "emulate", self.file, "--quiet",
                                     "--write-site", redirected]).await_line("ready: ")
            copy = redirected.read_text()
            assert "[kubernetes]" not in copy, "a rehearsal would reach a real cluster"
            _, *table = self.file.read_text().partition("[kubernetes]")
            self.file.write_text(copy + "".join(table))
        self.start_controller()
        for node in NODES:
            self.start_agent(node)
        eventually(lambda: all(node["connected"] for node in self.ask("status")["nodes"]))
        for kind in ["pods", "nodes"] if reaches_cluster else []:
            self.controller.await_line(f"listed {kind}")
        return self

    def start_controller(self):
        """It kills the one before, and keeps its ports."""
        self.controller = self.launch("headroomd", [
            BIN / "headroomd", self.file, "--state", self.folder / "controller",
            "--listen", self.listen, "--api", self.api])
        self.listen, self.api = self.controller.await_addresses()

    def start_agent(self, node):
        flags = ["--nvml", "none"]
        if self.throttles and node == "n1":
            (self.folder / "cards").mkdir(exist_ok=True)
            (self.folder / "cards/gpus").write_text("4")
            flags = ["--nvml", BIN / "../standin/libnvidia-ml.so", "--allow-throttle"]
        if self.freezes:
            flags += ["--scheduler", "kubernetes", "--pod-cgroups", self.cluster.cgroups / node]
        self.launch(node, [BIN / "headroom-node", "--name", node, "--controller", self.listen,
                           "--state", self.folder / node, *flags],
                    HEADROOM_STANDIN=str(self.folder / "cards"))

    def ask(self, path):
        return json.loads(request(self.api, "/v1/" + path)[1])

    def headroom(self, *words, status=0):
        done = subprocess.run([BIN / "headroom", *words, "--json"], capture_output=True, text=True,
                              env={**os.environ, "HEADROOM_API": self.api})
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(done.stdout)

    def jobs(self):
        return {job["name"]: job for job in self.ask("jobs")["jobs"]}

    def await_state(self, name, state):
        eventually(lambda: self.jobs().get(name, {}).get("state") == state, f"{name} {state}")

    def budget_w(self, domain):
        return next(one["budget_w"] for one in self.ask("status")["domains"]
                    if one["name"] == domain)

    def alarms(self, kind):
        return [one["text"] for one in self.ask("status")["alarms"] if one["kind"] == kind]

    def await_alarm(self, kind, words=""):
        eventually(lambda: any(words in text for text in self.alarms(kind)), f"the alarm {kind}")


class SiteTest(unittest.TestCase):
    def setUp(self):
        self.cluster = shared_cluster()
        self.addCleanup(self.cluster.clear)

    def site(self, **options):
        """Not started yet."""
        if options.get("freezes") and not self.cluster.cgroups:
            self.skipTest("this user may not make cgroups")
        folder = tempfile.TemporaryDirectory(dir=self.cluster.folder)
        self.addCleanup(folder.cleanup)
        site = LiveSite(self.cluster, Path(folder.name), **options)
        self.addCleanup(site.close)
        self.addCleanup(lambda: self.logs.append(site.controller.said()[-6000:]))
        return site

    def run(self, result):
        """Shows the controller's log after a failure."""
        self.logs = []
        before = len(result.failures + result.errors)
        super().run(result)
        if len(result.failures + result.errors) > before:
            print(*self.logs, flush=True)
