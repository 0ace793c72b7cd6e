"""Runs a small site, and copies what its programs have stored into a new folder of samples.

usage: HEADROOM_BIN=build/bin PYTHONPATH=tests/support python3 tests/e2e/stored/make_samples.py DIR
"""
import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from programs import BIN, Program, eventually, request

SITE = """
nodes = [{ names = "n[1-2]", type = "small", feeds = ["rack"] }]
control = { startup_wait = "30 s" }
steps = { throttle_timeout = "30 s" }
prediction = {}
staging = { transfers = 2, disk = [{ nodes = "n1", capacity = "10 MiB" }] }

[sleep]
always_on = "n1"
idle_after = "1 s"
spare_nodes = 0
on = ["/bin/true", "{node}"]
off = ["/bin/true", "{node}"]
status = ["/bin/echo", "{node}", "is off"]

[[node_type]]
name = "small"
gpus = 4
threads = 16
memory = "64 GiB"
idle_power = "1 kW"
gpu_power = "700 W"
thread_power = "0 W"

[[domain]]
name = "rack"
limit = "6 kW"
also = { name = "contract", limit = "9 kW", window = "15 min" }
"""


class Site:
    def __init__(self, stack):
        self.stack = stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (self.folder / "site.toml").write_text(SITE)
        (self.folder / "cards").mkdir()
        (self.folder / "cards/gpus").write_text("4")
        self.controller = self.launch(
            "controller", "headroomd", "site.toml", "--state", "controller",
            "--listen", "127.0.0.1:0", "--api", "127.0.0.1:0")
        self.listen, self.api = self.controller.await_addresses()

    def launch(self, name, program, *words):
        launched = Program(self.folder / f"{name}.log",
                           ["env", "-C", self.folder, BIN.resolve() / program, *words],
                           HEADROOM_STANDIN=str(self.folder / "cards"))
        self.stack.callback(launched.stop)
        return launched

    def start_node(self, name, *flags):
        return self.launch(name, "headroom-node", "--name", name, "--controller", self.listen,
                           "--state", name, "--no-cgroups", *flags)

    def submit(self, title, *words):
        return self.launch(title, "headroom", "run", "--socket", "n1/node.sock", "--name", title,
                           "--gpus", "2", *words)

    def order(self, *words):
        subprocess.run([BIN / "headroom", *words, "--api", self.api], check=True)

    def job(self, name):
        jobs = json.loads(request(self.api, "/v1/jobs")[1])["jobs"]
        return next((job for job in jobs if job["name"] == name), {})

    def await_stored(self, name, text):
        file = self.folder / name
        eventually(lambda: file.exists() and text in file.read_text(), f"{text} in {name}")


def main(samples):
    standin = BIN.resolve().parent / "standin"
    with contextlib.ExitStack() as stack:
        site = Site(stack)
        site.start_node("n1", "--nvml", standin / "libnvidia-ml.so", "--allow-throttle")
        sleeper = site.start_node("n2", "--nvml", "none")
        site.await_stored("controller/sleep.json", "stopping")
        sleeper.stop()
        site.await_stored("controller/sleep.json", '"off"')

        load = [standin / "gpu-load", "--watts", "600", "--seconds"]
        assert site.submit("finished", "--", *load, "3").process.wait() == 0
        site.submit("running", "--stage-in", "site.toml:copy", "--disk", "1MiB", "--", *load, "200")
        eventually(lambda: site.job("n1.2").get("seen_w"), "n1.2 to be seen")
        site.order("limit", "rack", "1.8kW")
        site.order("mark", "node", "n2", "--until-cleared")
        eventually(lambda: site.job("n1.2")["gpu_limit_w"], "n1.2 to be throttled")
        site.await_stored("n1/fallback.json", '"allowance_mw":800000')
        site.controller.stop()

        samples.mkdir()
        shutil.copy(site.folder / "site.toml", samples)
        for source, name in [("controller", "controller"), ("n1", "node")]:
            shutil.copytree(site.folder / source, samples / name,
                            ignore=shutil.ignore_patterns("*.sock", "*lock", "*-journal"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
