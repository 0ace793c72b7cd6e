import json
import re
import shlex
import tomllib
import unittest

from places import run, scratch_folder
from programs import BIN, Program


class Init(unittest.TestCase):
    def setUp(self):
        self.folder = scratch_folder(self.addCleanup)
        self.site = self.folder / "site.toml"

    def headroom(self, *words, status=0):
        return run(BIN / "headroom", *words, status=status, cwd=self.folder)

    def checked(self):
        return json.loads(self.headroom("check", "site.toml", "--json").stdout)

    def test_with_no_arguments_it_writes_a_site_that_the_controller_starts_on(self):
        self.assertIn("headroom check site.toml", self.headroom("init").stdout)
        verdict = self.checked()
        self.assertEqual((verdict["mode"], verdict["warnings"]), ("shadow", []))
        self.assertEqual(verdict["domains"][0]["limit_w"], verdict["domains"][0]["nameplate_w"])

        controller = Program(self.folder / "log", [
            BIN / "headroomd", self.site, "--state", self.folder / "state",
            "--listen", "127.0.0.1:0", "--api", "127.0.0.1:0"])
        self.addCleanup(controller.stop)
        api = controller.await_line("serving the API on ")
        status = json.loads(self.headroom("status", "--api", api, "--json").stdout)
        self.assertEqual(status["mode"], "shadow")

    def test_every_example_in_its_comments_loads(self):
        self.headroom("init")
        self.site.write_text(re.sub(r"(?m)^#(?=\S)", "", self.site.read_text()))
        self.assertEqual([domain["meters"] for domain in self.checked()["domains"]], [1, 0])

    def test_its_flags_describe_the_site(self):
        done = self.headroom("init", "--nodes", "a[1-3]", "--node-type", "dgx-a100", "--json",
                             "--limit", "63A", "--voltage", "230V", "--phases", "3",
                             "--derate", "0.8", "--meter", "tcp://127.0.0.1:1502",
                             "--profile", "abb-b23", "--unit", "7")
        self.assertEqual(json.loads(done.stdout), {"file": "site.toml", "mode": "shadow"})
        rack, = self.checked()["domains"]
        self.assertEqual((rack["nodes"], rack["nameplate_w"]), (3, 19500))
        self.assertAlmostEqual(rack["limit_w"], 63 * 230 * 3 * 0.8)
        self.assertEqual(tomllib.loads(self.site.read_text())["domain"][0]["meter"],
                         {"url": "tcp://127.0.0.1:1502", "profile": "abb-b23", "unit": 7})

    def test_it_replaces_a_file_only_when_told_to(self):
        self.site.write_text("mine")
        self.assertIn("--force", self.headroom("init", status=2).stderr)
        self.headroom("init", "--force", "--limit", "much", status=2)
        self.assertEqual(self.site.read_text(), "mine")
        self.headroom("init", "--force")
        self.assertEqual(self.site.read_text(), self.headroom("init", "-").stdout)

    def test_bad_flags_write_nothing(self):
        for flags, cause in [(["--limit", "63A"], "voltage"),
                             (["--limit", '1 kW"\nmode = "enforce'], "limit"),
                             (["--nodes", "a[3-"], "nodes"),
                             (["--node-type", "dgx-h10"], "dgx-h100"),
                             (["--derate", "2"], "derate"),
                             (["--derate", "80%"], "as 0.8"),
                             (["--limit", ""], "must not be empty"),
                             (["--meter", "tcp://127.0.0.1"], "profile"),
                             (["absent/site.toml"], "cannot write")]:
            with self.subTest(flags):
                self.assertIn(cause, self.headroom("init", *flags, status=2).stderr)
                self.assertEqual(list(self.folder.iterdir()), [])

    def test_text_stays_text(self):
        name = "it's \"a\" {meter} \\ # $(é)"
        (self.folder / name).touch(mode=0o755)
        said = self.headroom("init", name + ".toml", "--meter", "command:./" + name).stdout
        site = tomllib.loads((self.folder / (name + ".toml")).read_text())
        self.assertEqual(site["domain"][0]["meter"], {"url": "command:./" + name})
        self.assertEqual(shlex.split(re.search("headroom check --live (.*)", said)[1]),
                         [name + ".toml"])
