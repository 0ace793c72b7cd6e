"""Holds the OpenAPI description to the code, and to a live controller's replies."""
import getpass
import json
import re
import time
import unittest
from pathlib import Path

import jsonschema

from busy_site import SiteTest, vocabulary
from description import DOCUMENT, OPERATIONS, SCHEMAS, TEXT, Judge
from programs import SOURCE, eventually

STANDARD = Path("/usr/share/openapi-specification/schemas/v3.0/schema.json")
SLURMS_STATES = ["pending", "uncharged", "ended"]
# Every key must be seen with a value but these, which need Slurm, hours or another site.
# They are only sought in the files that write them.
OUT_OF_REACH = {
    "agent/slurm/stories.cpp": r"SlurmJob\..*|JobReply\.(slurm|shed_s|throttled_s)",
    "agent/controller/keepers/foresight.cpp": r"NodeTypeFit\..*",
    "agent/controller/api/views.cpp": r"Hold\.node|Would\.gpu_limit_w",
    "agent/controller/api/views_staging.cpp": r"JobStaging\.planned_start_in_s",
    "agent/history/history_routes.cpp": r"RunPage\.complete_after_unix_s",
}


def is_out_of_reach(key):
    return any(re.fullmatch(keys, key) and f'"{key.split(".")[1]}"' in (SOURCE / file).read_text()
               for file, keys in OUT_OF_REACH.items())


class DocumentTest(unittest.TestCase):
    def test_it_is_openapi(self):
        jsonschema.validate(DOCUMENT, json.loads(STANDARD.read_text()))
        ids = [operation["operationId"] for operation in OPERATIONS.values()]
        self.assertCountEqual(ids, set(ids))

    def test_it_has_the_routes_of_the_code(self):
        self.assertCountEqual(OPERATIONS, vocabulary()["operations"])

    def test_it_has_the_names_of_the_code(self):
        for name, values in vocabulary()["enums"].items():
            more = SLURMS_STATES if name == "JobState" else []
            self.assertEqual(SCHEMAS[name]["enum"], values + more, name)

    def test_the_judge_is_strict(self):
        content = {"schema": {"$ref": "#/components/schemas/MarkReceipt"}}
        good = {"mode": "enforce", "consequences": [], "kind": "node", "name": "n1",
                "marked": True, "for_s": None}
        Judge().check_body(content, good)
        for bad in [{**good, "more": 1}, {**good, "name": None}, {**good, "mode": "other"},
                    {key: value for key, value in good.items() if key != "for_s"}]:
            self.assertRaises(jsonschema.ValidationError, Judge().check_body, content, bad)


class RepliesTest(SiteTest):
    def ask(self, method, path, body=None, headers=None):
        reply = super().ask(method, path, body, headers)
        self.judge.check(method, path, body, reply)
        return reply

    def expect(self, status, method, path, body=None, headers=None):
        def unless_too_soon():
            """A slow controller puts previews off."""
            reply = self.ask(method, path, body, headers)
            return reply.status != 429 and reply
        reply = eventually(unless_too_soon, f"{method} {path} to be taken")
        self.assertEqual(reply.status, status, f"{method} {path}: {reply.text}")
        return reply

    def look_around(self):
        for path in ["status", "jobs", "forecast", "node-types", "history", "history/runs/0",
                     "summary", "domains/rack2/recent/5m"]:
            self.expect(200, "GET", "/v1/" + path)

    def test_every_operation_and_key_is_true(self):
        self.judge = Judge()
        self.start_busy()
        self.look_around()
        for step in [self.give_orders, self.use_the_history, self.stage_files, self.overload]:
            step()
            self.look_around()
        self.use_the_shadow_evidence()
        self.make_mistakes()
        for path in ["/", "/metrics", "/page/main.js", "/page/theme.css", "/page/icon.svg"]:
            self.expect(200, "GET", path)
        self.assertEqual(self.expect(200, "GET", "/v1/openapi.yaml").text, TEXT)
        self.assertEqual(self.judge.unseen_operations, set())
        self.assertEqual({key for key in self.judge.unseen_keys if not is_out_of_reach(key)}, set())

    def give_orders(self):
        self.expect(200, "POST", "/v1/domains/rack1/limit/preview", {"power_w": 1100})
        self.expect(200, "POST", "/v1/domains/rack1/limit/preview", {"clear": True})
        self.expect(200, "PUT", "/v1/domains/room/limit", {"power_w": 25000})
        self.expect(200, "DELETE", "/v1/domains/room/limit")
        self.expect(200, "POST", "/v1/marks/meter/pdu.2-a/preview", {})
        self.expect(200, "PUT", "/v1/marks/node/n4", {"for_s": None})
        self.expect(200, "DELETE", "/v1/marks/node/n4")
        self.expect(200, "PUT", "/v1/marks/node/n4", {"for_s": 600})
        self.expect(200, "DELETE", "/v1/nodes/n1/wake")
        self.expect(200, "PUT", "/v1/nodes/n%5B1-2%5D/wake", {"for_s": 600})
        self.expect(200, "POST", "/v1/placement/preview", {})
        self.expect(200, "POST", "/v1/placement/preview", {
            "nodes": 1, "gpus": 1, "threads": 1, "memory_mib": 1, "gpu_models": ["H100"],
            "expected_run_s": 60})

    def use_the_history(self):
        now = int(time.time())
        run = {"job": "1", "user": getpass.getuser(), "name": "train", "gpu_type": "", "nodes": 1,
               "gpus": 1, "threads": 1, "time_limit_s": 7200, "submitted_unix_s": now - 4000,
               "ended_unix_s": now - 100, "measured_s": 3600, "mean_w": 500, "peak_w": 550,
               "energy_kwh": 0.5, "energy_measured": True, "failed": False}
        for first in range(0, 2400, 600):
            self.expect(200, "POST", "/v1/history/runs",
                        {"runs": [{**run, "import_key": str(first + at)} for at in range(600)]})
        self.expect(200, "POST", "/v1/history/learn", {})

    def use_the_shadow_evidence(self):
        self.expect(200, "GET", "/v1/shadow-evidence")
        for part in ["/domains/rack1", "/wiring", ""]:
            self.expect(200, "DELETE", "/v1/shadow-evidence" + part)

    def stage_files(self):
        (self.folder / "in").write_text("data")
        self.submit("n2.3", "held", "--gpus", "2", "--disk", "1MiB",
                    "--stage-in", f"{self.folder}/in:{self.folder}/work",
                    "--stage-out", f"{self.folder}/work:{self.folder}/out", "--", "true")

    def overload(self):
        self.set_meter(amperes=15)
        eventually(lambda: all(limit["time_left_s"] is not None or limit["name"] == "contract"
                               for limit in self.get("/v1/status")["domains"][2]["also"]))
        # So little over 8 kW that the frozen job's watts would make up for it.
        self.set_meter(amperes=11.65)
        eventually(lambda: self.get("/v1/summary")["jobs"]["killed"]["count"], "a kill")

    def make_mistakes(self):
        self.expect(400, "PUT", "/v1/domains/room/limit", {"watts": 1})
        self.expect(400, "GET", "/v1/history/runs/first")
        self.expect(403, "GET", "/v1/status", headers={"Host": "elsewhere.example"})
        self.expect(413, "PUT", "/v1/marks/node/n4", {"for_s": "long" * 2000})
        self.expect(404, "GET", "/v1/nothing")
        self.expect(404, "PUT", "/v1/nothing", {})
        self.expect(405, "POST", "/v1/status", {})
        self.expect(405, "GET", "/v1/marks/node/n4")
        for name in OPERATIONS:
            method, path = name.split()
            unknown = path.replace("{", "").replace("}", "")
            if "404" in OPERATIONS[name]["responses"]:
                self.expect(404, method, unknown)
            if method != "GET":
                self.expect(415, method, unknown, headers={"Content-Type": "text/plain"})
