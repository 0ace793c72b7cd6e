"""`headroom status --watch`, on a pseudo-terminal and in a pipe."""
import contextlib
import http.server
import json
import os
import re
import signal
import subprocess
import termios
import threading
import unicodedata
import unittest

from programs import BIN, eventually
from watched_site import MARKUP, WatchedSite, large_site, small_site

WATCH = [BIN / "headroom", "status", "--watch", "--every", "100ms", "--api"]
TAKE, RETURN = "\x1b[?1049h\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?25h\x1b[?1049l"


def width_of(line):
    return sum(2 if unicodedata.east_asian_width(one) == "W" else 1 for one in line)


class Terminal:
    """It is the command's controlling terminal, so Ctrl-C and resizing send real signals."""

    def __init__(self, case, api, rows=24, columns=80):
        self.keyboard, self.device = os.openpty()
        os.set_blocking(self.keyboard, False)
        self.resize(rows, columns)
        self.found, self.written = termios.tcgetattr(self.device), b""
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *WATCH, api], stdin=self.device, stdout=self.device,
            stderr=self.device, env={**os.environ, "TERM": "xterm"})
        for end in [self.keyboard, self.device]:
            case.addCleanup(os.close, end)
        case.addCleanup(self.process.wait)
        case.addCleanup(self.process.kill)

    def resize(self, rows, columns):
        self.rows = rows
        termios.tcsetwinsize(self.keyboard, (rows, columns))

    def output(self):
        with contextlib.suppress(BlockingIOError):
            while True:
                self.written += os.read(self.keyboard, 65536)
        return self.written.decode(errors="ignore")

    def lines(self):
        """Of the last frame that another has followed, if that had the window's height."""
        frames = self.output().split("\x1b[1;1H\x1b[K")[1:-1] or [""]
        lines = re.split(r"\x1b\[\d+;1H\x1b\[K", re.sub(r"\x1b\[[\d;]*m", "", frames[-1]))
        return lines if len(lines) == self.rows else []

    def await_line(self, pattern):
        """Returns the frame."""
        def frame():
            lines = self.lines()
            return any(re.search(pattern, line) for line in lines) and lines
        return eventually(frame, pattern)

    def is_restored(self):
        return self.output().endswith(RETURN) and termios.tcgetattr(self.device) == self.found


class WatchTest(unittest.TestCase):
    def test_it_shows_the_site_and_fits_the_window(self):
        site = WatchedSite(self, small_site())
        terminal = Terminal(self, site.api, rows=30, columns=160)
        site.fill_rack1()
        terminal.await_line(r"rack1 +4 kW +4.5 kW +4 kW +█+·+ +89% +·+[▁-▇]+ +[\d.]+ kW")
        site.emulate("load rack1 1kW")
        terminal.await_line(r"n1.2 +frozen .*" + re.escape(MARKUP[:12]) + ".*500 W over its limit")
        site.emulate("fault rack2 silence")
        terminal.await_line(r"rack2 L1 +unknown +10 A")
        terminal.await_line(r"meter_unknown +rack2")
        for rows, columns in [(24, 80), (12, 40), (2, 5)]:
            terminal.resize(rows, columns)
            # One frame may have been laid out before the change.
            eventually(lambda: max(map(width_of, terminal.await_line("^CRIT"))) <= columns,
                       f"a frame within {columns} columns")

    def test_a_short_window_keeps_the_fullest_domains(self):
        terminal = Terminal(self, WatchedSite(self, large_site(50), nodes=()).api)
        self.assertRegex("\n".join(terminal.await_line("ALARM")), r" rack49 .*\n\.\.\. \d+ more")

    def test_it_restores_the_terminal_however_it_ends(self):
        site = WatchedSite(self, small_site(), nodes=())
        for end in [b"\x03", b"q", signal.SIGTERM]:
            terminal = Terminal(self, site.api)
            terminal.await_line("DOMAIN")
            terminal.process.send_signal(signal.SIGTSTP)
            os.waitpid(terminal.process.pid, os.WUNTRACED)
            eventually(terminal.is_restored)
            terminal.process.send_signal(signal.SIGCONT)
            eventually(lambda: terminal.output().count(TAKE) == 2)
            if isinstance(end, bytes):
                os.write(terminal.keyboard, end)
            else:
                terminal.process.send_signal(end)
            eventually(terminal.is_restored)
            self.assertEqual(terminal.process.wait(), 0)

    def test_it_rides_out_a_hang_and_a_restart(self):
        site = WatchedSite(self, small_site())
        terminal = Terminal(self, site.api)
        terminal.await_line("^OK: Within every limit")
        site.controller.process.send_signal(signal.SIGSTOP)
        eventually(lambda: "is silent" in terminal.output())
        site.controller.stop(signal.SIGKILL)
        self.assertIn("rack1", "".join(terminal.await_line("^NO ANSWER since .* are old")))
        site.start_controller()
        terminal.await_line("^OK: Within every limit")

    def test_no_control_character_gets_through(self):
        site = WatchedSite(self, small_site())
        site.fill_rack1()
        eventually(lambda: site.ask("summary")["jobs"]["held"]["count"] == 1)
        # Nodes mend titles, so the text is spoiled on its way.
        spoiled = json.dumps("\x1b]0;x\x07\r\n\x9b2J").strip('"').encode()

        class Spoiler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + site.get(self.path)[1].replace(
                    b"rack1", spoiled).replace("訓".encode(), "\u202e".encode()))

        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), Spoiler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.shutdown)
        lines = Terminal(self, f"127.0.0.1:{server.server_port}").await_line(r"\?\]0;x\?+2J")
        self.assertTrue("".join(lines).isprintable(), lines)

    def piped(self, api, *flags):
        watcher = self.enterContext(subprocess.Popen([*WATCH, api, *flags], stdout=subprocess.PIPE,
                                                     text=True))
        self.addCleanup(watcher.kill)
        return watcher

    def test_a_pipe_gets_plain_frames_or_an_object_a_line(self):
        site = WatchedSite(self, small_site("shadow"))
        watcher = self.piped(site.api)
        text = watcher.stdout.read(3000)
        self.assertGreater(text.count("SHADOW MODE"), 1)
        self.assertNotIn("\x1b", text)
        watcher.stdout.close()
        self.assertEqual(watcher.wait(), -signal.SIGPIPE)

        objects = map(json.loads, self.piped(site.api, "--json").stdout)
        for summary in [next(objects), next(objects)]:
            self.assertEqual(summary["mode"], "shadow")
            self.assertEqual(summary["forecast"][1]["name"], "rack1")
        site.controller.stop()
        errors = (one["error"] for one in objects if "error" in one)
        self.assertIn("no controller answers", next(errors))

    def test_a_domain_that_may_not_freeze_says_so(self):
        site = WatchedSite(self, small_site().replace('"kill"', '"hold"'))
        rack1 = next(line for line in self.piped(site.api).stdout if line.startswith(" rack1"))
        self.assertIn("up to hold", rack1)

    def test_a_readers_certificate_is_enough(self):
        site = WatchedSite(self, small_site(), nodes=(), tls=True)
        watcher = self.piped(site.api, "--json", "--cert", site.certs / "people/reader.pem")
        self.assertEqual(json.loads(watcher.stdout.readline())["nodes"]["count"], 2)

    def test_bad_usage_is_refused(self):
        for flags in [["--every", "1s"], ["--watch", "--every", "0s"], ["--watch", "--gpus"],
                      ["--watch", "--cert", "/no/such/file"]]:
            done = subprocess.run([BIN / "headroom", "status", *flags], capture_output=True)
            self.assertEqual((done.returncode, done.stdout), (2, b""), flags)
