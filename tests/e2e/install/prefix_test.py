"""What `cmake --install` leaves, after it has been moved."""

import os
import re
import shutil
import unittest
from pathlib import Path

from places import BUILD, PROGRAMS, run, run_the_demo, scratch_folder


class Prefix(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = scratch_folder(cls.addClassCleanup)
        cls.first = cls.folder / "first place"
        run("cmake", "--install", BUILD, "--prefix", cls.first)
        cls.prefix = cls.first.rename(cls.folder / "second place")
        cls.bin = cls.prefix / "bin"

    def commands(self, *words):
        """Each command at or beneath these words, with its flags, as --help gives them."""
        said = run(self.bin / words[0], *words[1:], "--help").stdout
        yield words, set(re.findall(r"(?m)^  (?:-h,)?(--[\w-]+)", said))
        for name in re.findall(r"(?m)^  (\w\S*)", said.partition("\nSubcommands:\n")[2]):
            yield from self.commands(*words, name)

    def completed(self, *words):
        script = """source "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
                    $(complete -p "$1" | grep -o '_headroom'); echo "${COMPREPLY[*]}" """
        return run("bash", "-c", script, "bash",
                   self.prefix / "share/bash-completion/completions" / words[0], *words,
                   env={"PATH": f"{self.bin}:/usr/bin:/bin"}).stdout.split()

    def test_the_demo_tells_its_story(self):
        run_the_demo(self.prefix)

    def test_a_program_finds_its_data_through_a_link_in_the_path(self):
        links = scratch_folder(self.addCleanup)
        (links / "headroom").symlink_to(self.bin / "headroom")
        run("headroom", "check", self.prefix / "share/headroom/examples/one-rack.toml",
            cwd="/", env={"PATH": str(links)})

    def test_a_program_without_its_data_says_where_it_looked(self):
        alone = scratch_folder(self.addCleanup)
        (alone / "bin").mkdir()
        done = run(shutil.copy(self.bin / "headroom", alone / "bin"), "init", "-", status=1)
        self.assertIn(f"{alone}/share/headroom is missing", done.stderr)

    def test_every_command_has_a_man_page_and_completions_with_all_its_flags(self):
        commands = dict(pair for program in PROGRAMS for pair in self.commands(program))
        self.assertIn("--days", commands["headroom", "certs", "init"])
        self.assertIn("--nvml", commands["headroom-node", "release"])
        for words, flags in commands.items():
            with self.subTest(words):
                page = self.prefix / "share/man/man1" / ("-".join(words) + ".1")
                shown = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", page)
                self.assertEqual(shown.stderr, "")
                self.assertLessEqual(flags, set(re.findall(r"(?m)^ +(--[\w-]+)", shown.stdout)))
                self.assertEqual(set(self.completed(*words, "--")), flags)
                if len(words) > 1:
                    self.assertIn(words[-1], self.completed(*words[:-1], ""))

    def test_completion_knows_values_from_commands(self):
        self.assertEqual(self.completed("headroom", "simulate", "--share-gpus", "of"), ["off"])
        self.assertEqual(self.completed("headroom", "check", ""), [])
        self.assertEqual(self.completed("headroom", "run", "--", "ls", "--"), [])
        self.assertEqual(self.completed("headroom-node", "--name", "release", "--allow"),
                         ["--allow-throttle"])

    def test_fish_and_zsh_complete_commands_flags_values_and_files(self):
        share = self.prefix / "share"
        home = scratch_folder(self.addCleanup)
        (home / "site.toml").touch()
        how = {"cwd": home, "timeout": 120,
               "env": {"PATH": f"{self.bin}:/usr/bin:/bin", "HOME": str(home)}}
        for typed, word in [("headroom simu", "simulate"), ("headroomd --li", "--listen"),
                            ("headroom simulate --share-gpus of", "off"),
                            ("headroom check sit", "site.toml")]:
            with self.subTest(typed):
                offered = run("fish", "--no-config", "-c",
                              "set fish_complete_path $argv[1]; complete -C $argv[2]",
                              share / "fish/vendor_completions.d", typed, **how).stdout
                self.assertEqual(re.findall(r"(?m)^\S+", offered), [word])
                line = run("zsh", "-f", Path(__file__).with_name("complete.zsh"),
                           share / "zsh/site-functions", typed, **how).stdout
                self.assertEqual(line.split(), [*typed.split()[:-1], word])

    def test_the_units_start_the_programs_where_they_were_installed(self):
        self.first.symlink_to(self.prefix)
        self.addCleanup(self.first.unlink)
        for daemon in PROGRAMS[1:]:
            unit = self.prefix / f"lib/systemd/system/{daemon}.service"
            self.assertIn(f'\nExecStart="{self.first}/bin/{daemon}" ', unit.read_text())
            done = run("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit)
            self.assertNotIn(daemon, done.stderr)

    def test_systemd_rates_the_units_as_confined(self):
        for daemon, most_exposure in [("headroomd", 30), ("headroom-node", 60)]:
            run("systemd-analyze", "security", "--offline=yes", f"--threshold={most_exposure}",
                self.prefix / f"lib/systemd/system/{daemon}.service")

    def test_the_manifest_lists_every_file(self):
        again = scratch_folder(self.addCleanup)
        run("cmake", "--install", BUILD, "--prefix", "/", env={**os.environ, "DESTDIR": str(again)})
        self.assertEqual(set(map(Path, (BUILD / "install_manifest.txt").read_text().splitlines())),
                         {"/" / path.relative_to(again) for path in again.rglob("*")
                          if path.is_file()})
