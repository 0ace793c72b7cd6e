"""The programs of the `minimal` preset. tools/test runs it."""

import unittest

from places import EXAMPLES, ONE_NODE, run, run_a_job, scratch_folder
from programs import BIN

NEEDS = {
    "SNMP": '[[domain]]\nname = "pdu"\nlimit = "20 kW"\nparent = "rack"\n'
            'meter = { url = "snmp://127.0.0.1", profile = "apc-rpdu2" }\n',
    "SLURM": "[slurm]\n",
    "KUBERNETES": '[kubernetes]\nserver = "https://127.0.0.1:6443"\n',
}


class Minimal(unittest.TestCase):
    def setUp(self):
        self.folder = scratch_folder(self.addCleanup)
        self.site = self.folder / "site.toml"

    def test_it_runs_a_job(self):
        self.site.write_text(ONE_NODE)
        run_a_job(self.folder, BIN / "headroomd")

    def test_a_site_that_needs_more_is_refused_with_the_line_and_the_option(self):
        for feature, table in NEEDS.items():
            self.site.write_text(ONE_NODE + table)
            for words in [(BIN / "headroom", "check", self.site),
                          (BIN / "headroomd", self.site, "--state", self.folder / "state")]:
                with self.subTest(feature, program=words[0].name):
                    self.assertRegex(run(*words, status=2, timeout=60).stderr,
                                     rf"site\.toml:\d+.*left out.*HEADROOM_WITH_{feature}=ON")

    def test_a_command_that_is_left_out_names_the_option(self):
        for feature, words in [("SIMULATOR", ["simulate", EXAMPLES / "jobs.csv", "--nodes", "2"]),
                               ("SLURM", ["slurm", "release"]),
                               ("KUBERNETES", ["kubernetes", "release"])]:
            self.assertIn(f"HEADROOM_WITH_{feature}=ON",
                          run(BIN / "headroom", *words, status=2).stderr)

    def test_the_version_says_what_is_left_out(self):
        self.assertIn("built without SNMP, Slurm, Kubernetes, the simulator",
                      run(BIN / "headroomd", "--version").stdout)

    def test_it_needs_no_snmp_library(self):
        self.assertNotIn("snmp", run("readelf", "--dynamic", BIN / "headroomd").stdout)

    def test_it_installs(self):
        run("cmake", "--install", BIN.parent, "--prefix", self.folder)
        run(self.folder / "bin/headroom", "init", self.site)


if __name__ == "__main__":
    unittest.main()
