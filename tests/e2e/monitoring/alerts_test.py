"""The shipped alert rules. metrics_test.py checks that the metrics which they name exist."""
import re
import subprocess
import unittest
from pathlib import Path

import yaml

from busy_site import SHIPPED, vocabulary
from programs import SOURCE

RULES = yaml.safe_load((SHIPPED / "prometheus/alerts.yml").read_text())["groups"][0]["rules"]
CASES = Path(__file__).with_name("alert_cases.yml")
ANCHORS = set(re.findall(r"^### `(\w+)`", (SOURCE / "docs/alarms.md").read_text().lower(), re.M))


class AlertsTest(unittest.TestCase):
    def test_promtool_passes_the_cases_and_the_example(self):
        subprocess.run(["promtool", "test", "rules", CASES], check=True)
        subprocess.run(["promtool", "check", "config", SHIPPED / "prometheus/prometheus.yml"],
                       check=True)

    def test_each_rule_is_seen_to_fire_and_not_to_and_is_in_the_manual(self):
        seen = {(check["alertname"], "exp_alerts" in check)
                for case in yaml.safe_load(CASES.read_text())["tests"]
                for check in case["alert_rule_test"]}
        self.assertEqual(seen, {(rule["alert"], fires) for rule in RULES
                                for fires in [True, False]})
        for rule in RULES:
            self.assertIn(f"`{rule['alert']}`", (SOURCE / "docs/monitoring.md").read_text())

    def test_each_kind_of_alarm_has_one_rule_and_a_heading(self):
        covered = [kind for rule in RULES
                   for kinds in re.findall(r'headroom_alarms\{kind=~"(.*?)"', rule["expr"])
                   for kind in kinds.split("|")]
        self.assertCountEqual(covered, vocabulary()["enums"]["AlarmKind"])
        self.assertLessEqual(set(covered), ANCHORS)

    def test_each_runbook_is_a_section_of_the_manual(self):
        for rule in RULES:
            page, anchor = rule["annotations"]["runbook"].split("#")
            self.assertEqual(page, "alarms.md")
            self.assertIn(anchor, ANCHORS | {"{{ $labels.kind }}"})
