"""GET /metrics, read by promtool and by a real Prometheus."""
import collections
import json
import re
import socket
import subprocess
import urllib.parse

import yaml

from busy_site import SHIPPED, SiteTest
from programs import BIN, SOURCE, eventually, request

MANUAL = (SOURCE / "docs/monitoring.md").read_text()


def metrics_in_manual():
    """It writes a_{b,c} for a_b and a_c."""
    names = set()
    pattern = r"`((?:headroom|process)_\w*)(?:\{([\w,]+)\}(\w*))?`"
    for stem, choices, unit in re.findall(pattern, MANUAL):
        names.update(stem + choice + unit for choice in choices.split(","))
    return names


class MetricsTest(SiteTest):
    def scrape(self):
        reply = self.ask("GET", "/metrics")
        self.assertEqual((reply.status, reply.type), (200, "text/plain"))
        self.text = reply.text
        lines = [line.rsplit(" ", 1) for line in reply.text.splitlines() if line[0] != "#"]
        self.assertEqual(len(lines), len(dict(lines)))
        return {series: float(value) for series, value in lines}

    def start_prometheus(self, **scrape_config):
        """From the shipped example, whose target it changes."""
        config = yaml.safe_load((SHIPPED / "prometheus/prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        config["rule_files"] = [str(SHIPPED / "prometheus" / one) for one in config["rule_files"]]
        config["scrape_configs"][0].update(scrape_config, static_configs=[{"targets": [self.api]}])
        (self.folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.prometheus = f"127.0.0.1:{free.getsockname()[1]}"
        self.launch("prometheus", "--config.file", self.folder / "prometheus.yml",
                    "--storage.tsdb.path", self.folder / "tsdb", "--web.listen-address",
                    self.prometheus).await_line("Server is ready")

    def query(self, expression):
        """Waits for an answer, and returns its labels and its value."""
        def answer():
            path = "/api/v1/query?query=" + urllib.parse.quote(expression)
            return json.loads(request(self.prometheus, path)[1])["data"]["result"]
        (one,) = eventually(answer, expression)
        return one["metric"], float(one["value"][1])

    def test_a_busy_site(self):
        self.start_busy()
        self.start_prometheus()
        self.check_against_the_api()
        self.check_that_counters_outlast_a_reload()
        self.spoil_site_file()
        labels, _ = self.query('headroom_alarm_info{kind="reload_failed"}')
        self.assertEqual(labels["subject"], str(self.file))
        self.assertEqual(self.query("headroom_domain_limit_watts{domain='rack1'}")[1], 2000)
        self.query('ALERTS{alertname="HeadroomDegraded",kind="node_unheard"}')
        self.check_names_in_an_overload()
        self.check_that_a_lost_reading_is_absent()

    def check_against_the_api(self):
        samples = self.scrape()
        jobs = self.get("/v1/jobs")["jobs"]
        expected = {
            'headroom_site_info{mode="mixed",policy="least-served"}': 1,
            'headroom_domain_enforced{domain="rack1"}': 1,
            'headroom_domain_enforced{domain="rack3"}': 0,
            'headroom_domain_tightened{domain="rack1"}': 1,
            'headroom_domain_measured_watts{domain="rack1"}': None,
            'headroom_domain_measured_watts{domain="rack2"}': 862.5,
            'headroom_phase_limit_amperes{domain="rack2",phase="3"}': 2.5,
            'headroom_also_phase_limit_amperes{domain="rack2",also="cable",phase="1"}': 4,
            'headroom_meter_current_amperes{meter="pdu.2-a",domain="rack2",phase="2"}': 1.25,
            'headroom_node_free_gpus{node="n1"}': 2,
            'headroom_node_free_gpus{node="n4"}': None,
            'headroom_node_connected{node="n4"}': 0,
            'headroom_alarms{kind="node_unheard"}': 1,
            'headroom_alarms{kind="feed_lost"}': 0,
            'headroom_decisions_total{action="shed",shadow="false"}': 1,
            'headroom_decisions_total{action="hold",shadow="true"}': 1,
            "headroom_throttled_jobs": 1,
            'headroom_shadow_jobs{action="hold"}': 1,
            'headroom_domain_info{domain="rack1",parent="room",harshest="freeze"}': 1,
            **collections.Counter(f'headroom_jobs{{state="{job["state"]}"}}' for job in jobs),
            **collections.Counter(f'headroom_waiting_jobs{{reason="{job["hold"]["reason"]}"}}'
                                  for job in jobs if job["hold"])}
        self.assertEqual({series: samples.get(series) for series in expected}, expected)
        self.assertNotRegex(self.text, r"\bn\d\.\d")

    def check_that_counters_outlast_a_reload(self):
        before = self.scrape()
        self.reload()
        self.controller.await_line("reloaded")
        after = self.scrape()
        for series in filter(re.compile("_total|_bucket").search, before):
            self.assertGreaterEqual(after[series], before[series], series)
        cycles = "headroom_cycle_duration_seconds_count"
        self.assertGreater(after[cycles], before[cycles])

    def check_names_in_an_overload(self):
        self.ask("PUT", "/v1/domains/rack2/limit", {"power_w": 3000, "current_a": 2.5})
        self.set_meter(amperes=15)
        eventually(lambda: self.scrape() and "headroom_also_time_left_seconds" in self.text)
        subprocess.run(["promtool", "check", "metrics"], input=self.text, text=True, check=True)
        exported = set(re.findall(r"^# TYPE (\w+)", self.text, re.M))
        self.assertEqual(exported, metrics_in_manual())
        rules = (SHIPPED / "prometheus/alerts.yml").read_text()
        for name in re.findall(r"\b(?:headroom|process)_\w+", rules):
            self.assertRegex(self.text, f"(?m)^{name}[ {{]")

    def check_that_a_lost_reading_is_absent(self):
        (self.folder / "pdu").unlink()
        trusted = 'headroom_meter_trusted{meter="pdu.2-a",domain="rack2"}'
        eventually(lambda: self.scrape()[trusted] == 0, "the meter to be lost")
        self.assertNotRegex(self.text, "_measured_|headroom_meter_(power|current|voltage)")

    def test_prometheus_scrapes_over_tls_as_the_manual_says(self):
        certs = self.folder / "certs"
        subprocess.run([BIN / "headroom", "certs", "init", self.file, "--dir", certs, "--host",
                        "ctl.example"], check=True, stdout=subprocess.DEVNULL)
        (self.folder / "headroom-ca.pem").symlink_to(certs / "ca.pem")
        (self.folder / "headroom-reader.pem").symlink_to(certs / "people/reader.pem")
        self.start_controller("--cert", certs / "controller.pem")
        example = re.search("```yaml\n(.*?)```", MANUAL, re.S)[1]
        (config,) = yaml.safe_load(example)["scrape_configs"]
        self.assertEqual(config["scheme"], "https")
        config["tls_config"]["server_name"] = "ctl.example"
        self.start_prometheus(**config)
        # Each scrape finds the last one's connection closed.
        self.query("count_over_time(up[1m]) >= 3 and min_over_time(up[1m]) == 1")
        self.assertEqual(self.query('headroom_domain_limit_watts{domain="room"}')[1], 30000)
