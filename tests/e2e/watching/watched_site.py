"""A real controller, node agents and jobs, with emulated meters."""
import json
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from programs import BIN, Program, eventually, request

# rack1 has the watts for three of n1's four GPUs. rack2 is limited in amps.
SITE = """
mode = "{mode}"
queue = {{ policy = "fifo" }}
control = {{ peak_window = "200 ms", ramp_up = "300 ms", stop_timeout = "30 s" }}
nodes = [{{ names = "n1", type = "small", feeds = ["rack1"] }},
         {{ names = "n2", type = "small", feeds = ["rack2"] }}]

[[node_type]]
name = "small"
gpus = 4
threads = 32
memory = "64 GiB"
idle_power = "1 kW"
gpu_power = "1 kW"
frozen_gpu_power = "0 W"

[[domain]]
name = "room"
limit = "20 kW"
mode = "{room_mode}"

[[domain]]
name = "rack1"
parent = "room"
limit = "4.5 kW"
harshest = "kill"
mode = "{rack1_mode}"
meter = {{ profile = "schneider-pm5100", url = "tcp://127.0.0.1:1502", {pace} }}

[[domain]]
name = "rack2"
parent = "room"
limit = "10 A"
voltage = "230 V"
phases = 3
meter = {{ profile = "schneider-pm5100", url = "tcp://127.0.0.1:1503", {pace} }}
"""

MARKUP = '<img src=/x onerror="document.title=1"><b>bold</b>&amp;'
WIDE = "訓練" * 20 + "\u202e"


def small_site(mode="enforce", rack1_mode=None):
    return SITE.format(mode=mode, room_mode=mode, rack1_mode=rack1_mode or mode,
                       pace='poll = "100 ms", refresh = "100 ms"')


def large_site(racks):
    """Four nodes to a rack, and no meters."""
    text = '[control]\nstartup_wait = "100 ms"\n[[domain]]\nname = "hall"\nlimit = "20 MW"\n'
    for rack in range(racks):
        text += f"""
            [[domain]]
            name = "rack{rack}"
            parent = "hall"
            limit = "{30 if rack == racks - 1 else 60} kW"
            [[nodes]]
            names = "r{rack}n[1-4]"
            type = "dgx-h100"
            feeds = ["rack{rack}"]
            """
    return text


class WatchedSite:
    def __init__(self, case, text, nodes=("n1", "n2"), tls=False):
        """It ends with the test case."""
        self.case = case
        self.folder = Path(case.enterContext(tempfile.TemporaryDirectory()))
        self.file = self.folder / "site.toml"
        self.file.write_text(text)
        if "meter" in text:
            self.start_emulator()
        self.listen = self.api = "127.0.0.1:0"
        self.certs = self.folder / "certs" if tls else None
        if tls:
            subprocess.run([BIN / "headroom", "certs", "init", self.file, "--dir", self.certs],
                           check=True, stdout=subprocess.DEVNULL)
        self.start_controller()
        self.agents = {
            node: self.launch(node, "headroom-node", "--name", node, "--controller", self.listen,
                              "--state", self.folder / node, "--nvml", "none") for node in nodes}
        if nodes:
            eventually(lambda: self.ask("summary")["nodes"]["connected"] == len(nodes))

    def launch(self, name, program, *words, **environment):
        launched = Program(self.folder / f"{name}.log", [BIN / program, *words],
                           HEADROOM_RIG=str(self.folder), **environment)
        self.case.addCleanup(launched.stop)
        return launched

    def start_emulator(self):
        self.file, declared = self.folder / "emulated.toml", self.file
        self.emulator = self.case.enterContext(subprocess.Popen(
            ["setpriv", "--pdeathsig", "TERM", BIN / "headroom", "emulate", declared, "--quiet",
             "--write-site", self.file], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
            env={**os.environ, "HEADROOM_RIG": str(self.folder)}))
        self.case.addCleanup(self.emulator.terminate)
        assert any("ready: " in line for line in self.emulator.stdout)

    def emulate(self, line):
        print(line, file=self.emulator.stdin, flush=True)

    def start_controller(self):
        """It keeps its ports."""
        self.controller = self.launch(
            "headroomd", "headroomd", self.file, "--state", self.folder / "state",
            "--listen", self.listen, "--api", self.api,
            *(["--cert", self.certs / "controller.pem"] if self.certs else []))
        self.case.addCleanup(self.controller.process.send_signal, signal.SIGCONT)
        self.listen, self.api = self.controller.await_addresses()

    def submit(self, title, *flags):
        """To n1. Returns once the controller has it."""
        before = len(self.ask("jobs")["jobs"])
        self.launch(f"job{before}", "headroom", "run", "--name", title, *flags, "--", "sleep",
                    "600", HEADROOM_SOCKET=str(self.folder / "n1/node.sock"))
        eventually(lambda: len(self.ask("jobs")["jobs"]) > before)

    def fill_rack1(self):
        """Two jobs run, and a third lacks 500 W."""
        self.submit("pretrain", "--gpus", "2", "--priority", "5")
        self.submit(MARKUP, "--gpus", "1")
        self.submit(WIDE, "--gpus", "1")

    def get(self, path):
        return request(self.api, path)

    def ask(self, path):
        return json.loads(self.get("/v1/" + path)[1])
