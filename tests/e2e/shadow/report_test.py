"""`headroom shadow-report`, with a real controller and agents, and emulated meters and GPUs."""
import getpass
import json
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from programs import BIN, SOURCE, Program, eventually

STANDIN = BIN.parent / "standin"
METER = '{ profile = "schneider-pm5100", url = "tcp://127.0.0.1:%d", refresh = "200 ms" }'
SITE = f"""
mode = "shadow"
control = {{ peak_window = "300 ms", ramp_up = "100 ms" }}
domain = [
    {{ name = "rack1", limit = "3 kW", meter = {METER % 1502} }},
    {{ name = "rack2", limit = "3 kW", meter = {METER % 1503} }},
]
nodes = [
    {{ names = "n1", type = "small", feeds = ["rack1"] }},
    {{ names = "n2", type = "small", feeds = ["rack2"] }},
]

[[node_type]]
name = "small"
gpus = 4
threads = 16
memory = "64 GiB"
idle_power = "1 kW"
gpu_power = "622 W"
thread_power = "1 W"
"""


class Site(unittest.TestCase):
    """The emulator goes by SITE, and the controller by `self.file`."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.file = self.folder / "site.toml"
        self.started = 0
        self.listen = self.api = "127.0.0.1:0"
        (self.folder / "true.toml").write_text(SITE)
        for node in ["n1", "n2"]:
            (self.folder / "gpus" / node).mkdir(parents=True)
            (self.folder / "gpus" / node / "gpus").write_text("4")
        self.start(BIN / "headroom", "emulate", self.folder / "true.toml", "--write-site",
                   self.file, "--standin-gpus", self.folder / "gpus").await_line("ready:")
        self.start_controller()
        for node in ["n1", "n2"]:
            self.start(BIN / "headroom-node", "--name", node, "--state", self.folder / node,
                       "--controller", self.listen, "--no-cgroups", "--nvml",
                       STANDIN / "libnvidia-ml.so", node=node).await_line("joined the controller")

    def start(self, *words, node="n1"):
        self.started += 1
        program = Program(self.folder / f"{self.started}.log", words, HEADROOM_RIG=str(self.folder),
                          HEADROOM_STANDIN=str(self.folder / "gpus" / node),
                          HEADROOM_SOCKET=str(self.folder / node / "node.sock"))
        self.addCleanup(program.stop)
        return program

    def start_controller(self):
        self.controller = self.start(BIN / "headroomd", self.file, "--state", self.folder / "state",
                                     "--listen", self.listen, "--api", self.api)
        self.listen, self.api = self.controller.await_addresses()
        self.reloads = 0

    def reload(self, text):
        self.file.write_text(text)
        self.controller.process.send_signal(signal.SIGHUP)
        self.reloads += 1
        self.controller.await_line("reloaded;", self.reloads)

    def start_job(self, gpus, node="n1"):
        job = self.start(BIN / "headroom", "run", "--gpus", str(gpus), "--", STANDIN / "gpu-load",
                         node=node)
        job.await_line("working")
        return job

    def ask(self, *words, status=0):
        done = subprocess.run([BIN / "headroom", "shadow-report", *words], capture_output=True,
                              text=True, env={**os.environ, "HEADROOM_API": self.api})
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr

    def report(self, *words):
        return json.loads(self.ask("--json", *words))


class Spell(Site):
    def rack(self, *words):
        return self.report("rack1", *words)["domains"][0]

    def test_evidence_outlasts_a_restart_until_it_is_reset(self):
        eventually(lambda: self.rack()["watched_s"] > 0)
        job = self.start_job(4)
        eventually(lambda: self.rack()["limits"][0]["over_s"] > 1, "the overload")
        job.stop()
        self.controller.stop()

        rack = self.rack("--state", self.folder / "state")
        self.assertEqual(rack["verdict"], "too_little_evidence", rack["reasons"])
        self.assertAlmostEqual(rack["limits"][0]["peak_w"], 1000 + 4 * (690 - 78), delta=100)
        self.assertEqual(rack["would_have_been"]["refused"]["jobs"], 1)
        self.start_controller()
        self.assertEqual(self.rack()["limits"][0]["peak_w"], rack["limits"][0]["peak_w"])
        self.assertIn("rack1 was over its limit", self.ask())

        self.assertIn('did you mean "rack1"', self.ask("rack11", "--reset", status=2).lower())
        self.assertIn("must not be empty", self.ask("", "--reset", status=2))
        self.ask("rack1", "--reset")
        self.controller.await_line("reset the shadow report's evidence: rack1")
        self.assertEqual(self.rack()["would_have_been"]["refused"]["jobs"], 0)
        self.assertEqual(self.rack("--state", self.folder / "state")["verdict"], rack["verdict"])

    def test_a_rack_in_shadow_is_reported_while_another_is_enforced(self):
        self.reload(self.file.read_text().replace("name = 'rack2'",
                                                  "mode = 'enforce'\nname = 'rack2'", 1))
        self.start_job(2)
        self.start_job(2)
        eventually(lambda: self.rack()["would_have_been"]["held"]["time_s"] > 1, "the hold")
        report = self.report()
        self.assertEqual(report["mode"], "mixed")
        self.assertEqual(report["domains"][1]["verdict"], "enforced")
        held = report["domains"][0]["would_have_been"]["held"]
        self.assertEqual((held["jobs"], held["longest"]["job"]), (1, "n1.2"))
        self.assertEqual(held["users"][0]["name"], getpass.getuser())

    def test_a_damaged_file_is_set_aside(self):
        self.controller.stop()
        (self.folder / "state/shadow.json").write_text('{"version": 1')
        self.assertIn("not a JSON object", self.ask("--state", self.folder / "state", status=2))
        self.start_controller()
        self.assertEqual(self.rack()["name"], "rack1")
        self.assertEqual((self.folder / "state/shadow.json.unread").read_text(), '{"version": 1')

    def test_a_later_release_s_file_is_left_as_it_is_until_it_is_moved_away(self):
        self.controller.stop()
        file = self.folder / "state/shadow.json"
        later = file.read_text().replace('"version":1', '"version":9')
        file.write_text(later)
        self.start_controller()
        self.controller.await_line("subject=shadow.json shadow=true kind=store_failing")
        self.assertIn("it is of format 9", self.ask("--reset", status=1))
        self.assertEqual(self.rack()["name"], "rack1")
        self.controller.stop()
        self.assertEqual(file.read_text(), later)

        self.start_controller()
        file.unlink()
        self.ask("--reset")
        self.assertEqual(self.rack("--state", file.parent)["name"], "rack1")

    def test_control_goes_on_while_evidence_cannot_be_stored(self):
        draft = self.folder / "state/shadow.json.new"
        draft.mkdir()
        self.assertIn("a restart would bring it back", self.ask("--reset", status=1))
        self.controller.await_line("a restart would lose the shadow report's latest evidence")
        self.start_job(4)
        eventually(lambda: self.rack()["would_have_been"]["refused"]["jobs"], "a decision")
        draft.rmdir()
        self.controller.stop()
        stored = self.rack("--state", self.folder / "state")
        self.assertEqual(stored["would_have_been"]["refused"]["jobs"], 1)


class FirstRelease(unittest.TestCase):
    def test_its_evidence_gives_the_figures_of_the_spell_that_made_it(self):
        sample = SOURCE / "tests/e2e/stored/samples/0.1.0/shadow"
        report = json.loads(subprocess.check_output(
            [BIN / "headroom", "shadow-report", "--json", "--state", sample]))
        rack = report["domains"][1]
        self.assertEqual({kind: (sums["jobs"], sums["time_s"])
                          for kind, sums in rack["would_have_been"].items() if sums["jobs"]},
                         {"held": (1, 63.9), "throttled": (1, 44)})
        self.assertEqual(rack["limits"][0]["peak_w"], 21699.1)
        self.assertEqual([(node["name"], node["declared"], node["seems"])
                          for node in report["nodes"] if node["finding"] == "elsewhere"],
                         [("x1", ["rack-b"], ["rack-c"])])


class Wiring(Site):
    def test_a_node_on_another_rack_is_named_until_the_site_file_is_right(self):
        def n1():
            return self.report()["nodes"][0]

        right = self.file.read_text()
        self.reload(right.replace("[ 'rack1' ]", "[ 'rack2' ]"))
        self.assertEqual(n1()["declared"], ["rack2"])
        eventually(lambda: self.report()["domains"][0]["watched_s"] > 6)
        job = None
        while (node := n1())["finding"] != "elsewhere":
            self.assertLess(node["changes"], 16, node)
            job = job.stop() if job else self.start_job(3)
            eventually(lambda: n1()["changes"] > node["changes"], "the change to be seen")
        self.assertEqual(node["seems"], ["rack1"])
        self.assertIn("n1: The site file has it on rack2, but it seems to be on rack1.", self.ask())

        self.reload(right)
        self.assertEqual([node["finding"] for node in self.report()["nodes"]],
                         ["agrees", "too_few_changes"])
        self.ask("--reset-wiring")
        self.assertEqual(n1()["changes"], 0)


if __name__ == "__main__":
    unittest.main()
