"""Programs for Arm, under qemu-user, against this machine's. tools/cross runs it."""

import os
import unittest
from pathlib import Path

from places import EXAMPLES, ONE_NODE, run, run_a_job, scratch_folder
from programs import BIN

QEMU = os.environ["HEADROOM_QEMU"]
ARM_BIN = Path(os.environ["HEADROOM_ARM_BIN"])
JOBS = EXAMPLES / "jobs.csv"
FIGURES = ("--json", "--schedule", "schedule.csv")


class Cross(unittest.TestCase):
    def output_of(self, *words):
        folder = scratch_folder(self.addCleanup)
        printed = run(*words, cwd=folder).stdout
        self.assertGreater(len(printed), 100)
        return {"standard output": printed.encode(),
                **{file.name: file.read_bytes() for file in folder.iterdir()}}

    def same(self, *words):
        here = self.output_of(BIN / "headroom", *words)
        arm = self.output_of(QEMU, ARM_BIN / "headroom", *words)
        self.assertEqual(here.keys(), arm.keys())
        for name in here:
            with self.subTest(name, words=words):
                self.assertEqual(here[name].splitlines(True), arm[name].splitlines(True))
        return here["standard output"]

    def test_each_policy(self):
        runs = {self.same("simulate", JOBS, "--nodes", "5", "--cap", "34kW", *FIGURES,
                          "--policy", policy, "--preempt", preempt)
                for policy in ("blind", "fifo", "round-robin", "backfill", "least-served")
                for preempt in ("freeze", "checkpoint")}
        self.assertGreaterEqual(len(runs), 5)

    def test_throttled_jobs_with_a_recorded_shape(self):
        self.same("simulate", JOBS, "--nodes", "5", "--cap", "34kW", *FIGURES,
                  "--throttle", "--start-throttled", "--shape", "llm-train-pauses")

    def test_each_example_site_with_its_report(self):
        for site in EXAMPLES.glob("*.toml"):
            self.same("simulate", JOBS, "--site", site, *FIGURES, "--report", "report.html")

    def test_a_generated_trace_with_staging(self):
        trace = scratch_folder(self.addCleanup) / "mix.csv"
        trace.write_bytes(self.same("generate", "--nodes", "96"))
        self.same("simulate", trace, "--site", EXAMPLES / "staging.toml", *FIGURES)

    def test_a_plan(self):
        self.same("plan", JOBS, "--cap", "44kW", "--json")

    def test_scripted_faults(self):
        for site, scenario in [("one-rack", "overload"), ("one-rack", "silent-meter"),
                               ("ride-through", "feed-loss")]:
            self.same("rehearse", EXAMPLES / f"{site}.toml",
                      EXAMPLES.parent / f"scenarios/{scenario}.toml", "--virtual")

    def test_seeded_faults(self):
        self.same("fault-test", "--seeds", "1-12", "--json")
        for seed in range(1, 5):
            self.same("fault-test", "--seeds", str(seed), "--verbose")

    def test_an_arm_controller_admits_a_job_and_this_machine_replays_that(self):
        folder = scratch_folder(self.addCleanup)
        (folder / "site.toml").write_text(ONE_NODE)
        run_a_job(folder, QEMU, ARM_BIN / "headroomd")
        recording, = folder.glob("controller/**/*.rec")
        self.assertIn("action=admit", run(BIN / "headroom", "replay", recording).stdout)


if __name__ == "__main__":
    unittest.main()
