"""Holds the README and docs/ to each other, and to the programs' command lines."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from programs import BIN, SOURCE, Program, eventually

README = SOURCE / "README.md"
PAGES = {page: page.read_text() for page in [README, *sorted(SOURCE.glob("docs/*.md"))]}
FENCED = re.compile(r"^ *```.*?^ *```", re.M | re.S)


def links(page):
    """Each as its file, and its anchor or an empty text."""
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", FENCED.sub("", PAGES[page])):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them of the headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", FENCED.sub("", PAGES[page]), re.M)}


def output_of(program, *words):
    return subprocess.run([BIN / program, *words], check=True, capture_output=True,
                          text=True).stdout


def flags_by_command(*command):
    """Of this command and all beneath it, as their help lists them."""
    flags, _, beneath = output_of(*command, "--help").partition("\nSubcommands:\n")
    found = {" ".join(command): set(re.findall(r"^  (?:-h,)?(--[\w-]+)", flags, re.M))}
    for name in re.findall(r"^  ([\w-]+)", beneath, re.M):
        found |= flags_by_command(*command, name)
    return found


def code_in(page):
    """Its blocks' lines, and what it has between backticks."""
    for block in FENCED.findall(PAGES[page]):
        yield from block.replace("\\\n", " ").splitlines()
    yield from re.findall(r"`([^`]+)`", FENCED.sub("", PAGES[page]))


class Links(unittest.TestCase):
    def test_each_leads_to_a_file_and_its_heading(self):
        broken = [f"{page.name}: {file.name}#{anchor}"
                  for page in PAGES for file, anchor in links(page)
                  if not file.exists() or anchor and anchor not in anchors(file)]
        self.assertEqual(broken, [])

    def test_the_readme_lists_every_page(self):
        self.assertEqual(set(PAGES) - {file for file, _ in links(README)}, {README})


class CommandLines(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.flags = (flags_by_command("headroom") | flags_by_command("headroomd")
                     | flags_by_command("headroom-node"))

    def test_the_manual_names_every_command_and_flag(self):
        words = {word for page in PAGES for code in code_in(page)
                 for word in re.findall(r"[\w-]+", code)}
        names = {command.split()[-1] for command in self.flags}.union(*self.flags.values())
        self.assertEqual(names - words - {"--help"}, set())

    def test_its_commands_have_the_flags_that_it_gives_them(self):
        longest_first = "|".join(sorted(self.flags, key=len, reverse=True))
        # Up to a job's own command, or to the next of the shell's.
        typed = re.compile(rf"(?<![\w/.-])({longest_first})( .*?)(?: -- | [|&#]|$)")
        given = [(page.name, command, flag) for page in PAGES for code in code_in(page)
                 for command, rest in typed.findall(code)
                 for flag in re.findall(r" (--[\w-]+)", rest)]
        self.assertIn(("getting-started.md", "headroom certs init", "--host"), given)
        self.assertEqual([use for use in given if use[2] not in self.flags[use[1]]], [])


class FirstTrial(unittest.TestCase):
    def start(self, program, *words):
        started = Program(self.folder / f"{program}.log", [BIN / program, *words])
        self.addCleanup(started.stop)
        return started

    def test_status_shows_an_overload_that_enforcing_would_have_prevented(self):
        self.folder = folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "meter.csv").write_text("time_s,power_w\n0,5300\n")
        output_of("headroom", "init", folder / "site.toml", "--nodes", "n1", "--limit", "5kW",
                  "--meter", "trace:meter.csv")
        controller = self.start("headroomd", folder / "site.toml", "--state", folder / "state",
                                "--listen", "127.0.0.1:0", "--api", "127.0.0.1:0")
        api = controller.await_line("serving the API on ")
        self.start("headroom-node", "--name", "n1", "--state", folder / "n1", "--nvml", "none",
                   "--no-cgroups", "--controller",
                   controller.await_line("listening for nodes on ")).await_line("joined")
        self.start("headroom", "run", "--socket", folder / "n1/node.sock", "--", "sleep", "600")
        eventually(lambda: "OVER by its meter" in output_of("headroom", "status", "--api", api))


if __name__ == "__main__":
    unittest.main()
