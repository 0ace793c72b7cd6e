"""Both daemons' logs, as a program reads them."""
import datetime
import json
import re

from busy_site import SiteTest, vocabulary
from programs import SOURCE

PAIR = r'([a-z_]+)=("(?:[^"\\]|\\.)*"|[^ "=]+)'


class LogTest(SiteTest):
    def lines_of(self, program):
        lines = []
        for line in program.said().splitlines():
            self.assertRegex(line, f"^{PAIR}( {PAIR})*$")
            pairs = re.findall(PAIR, line)
            fields = {key: json.loads(text) if text[0] == '"' else text for key, text in pairs}
            keys = [key for key, _ in pairs]
            self.assertEqual(keys, ["time", "level", *list(fields)[2:-1], "msg"])
            datetime.datetime.strptime(fields["time"], "%Y-%m-%dT%H:%M:%S.%fZ")
            lines.append(fields)
        return lines

    def test_every_line_is_logfmt_and_decisions_carry_their_figures(self):
        self.start_busy()
        self.spoil_site_file()
        self.controller.await_line("kind=reload_failed")
        for agent in self.agents:
            self.assertTrue(self.lines_of(agent))
        decisions = [line for line in self.lines_of(self.controller) if "action" in line]

        def check(action, subject, **expected):
            first = next(one for one in decisions
                         if (one["action"], one["subject"]) == (action, subject))
            self.assertEqual({key: first.get(key) for key in expected}, expected)

        check("admit", "n2.1", shadow="false", charged_w="1254", level="info")
        check("hold", "n2.2", reason="budget", domain="rack2", also="cable", limit_a="4")
        check("hold", "n3.2", shadow="true", domain="rack3", limit_w="2500", excess_w="1008")
        check("limit", "rack1", domain="rack1", limit_w="2000")
        check("throttle", "n1.1", domain="rack1", limit_w="2000")
        check("shed", "n2.1", domain="rack2", limit_a="2.5", also=None)
        check("alarm", str(self.file), level="warning", kind="reload_failed")
        self.assertNotIn("kill", [one["action"] for one in decisions])

        manual = (SOURCE / "docs/monitoring.md").read_text()
        for word in {*vocabulary()["actions"], *(key for one in decisions for key in one)}:
            self.assertIn(f"`{word}`", manual)
