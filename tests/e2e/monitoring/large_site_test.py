"""The size of a scrape with 1,000 nodes, 256 meters and 10,000 jobs."""
import concurrent.futures
import json
import re
import resource
import socket
import subprocess
import threading

from busy_site import SiteTest
from programs import eventually

HALLS, RACKS, NODES, JOBS_ON_NODE = 5, 250, 1000, 10
# Under 22 kW, which leaves room for no job.
RACK_W = 21700

NODE_TYPE = """
[[node_type]]
name = "small"
gpus = 4
threads = 64
memory = "64 GiB"
idle_power = "1 kW"
gpu_power = "600 W"
"""


def line(kind, **fields):
    return json.dumps({"version": 1, "type": kind, **fields}).encode() + b"\n"


def submission(node, number):
    """Each has a user and a title of its own."""
    stops = {"throttle": True, "freeze": True, "kill": True, "preemptible": True,
             "checkpoint": False, "same_gpus": False}
    return line("submit", request={
        "id": number, "name": f"{node}.{number}", "user": f"someone{number}",
        "title": f"train{number}", "owner": "run", "privileged": False, "priority": 0,
        "parts": [{"gpus": 1 + number % 4, "gpu_milli": 1000, "threads": 1, "memory_mib": 1}],
        "stops": stops})


class LargeSiteTest(SiteTest):
    def domain(self, name, racks, *keys):
        (self.folder / f"{racks}.csv").write_text(f"time_s,power_w\n0,{racks * RACK_W}\n")
        return "\n".join([
            "[[domain]]", f'name = "{name}"', f'limit = "{racks * 32} A"', 'voltage = "230 V"',
            "phases = 3", f'meter = {{ url = "trace:{racks}.csv", poll = "5 s" }}', *keys, ""])

    def write_site(self):
        text = 'mode = "enforce"\n' + NODE_TYPE + self.domain("room", RACKS)
        for hall in range(HALLS):
            text += self.domain(f"hall{hall}", RACKS // HALLS, 'parent = "room"')
        for rack in range(RACKS):
            text += self.domain(f"rack{rack}", 1, f'parent = "hall{rack % HALLS}"')
        for node in range(NODES):
            text += (f'[[nodes]]\nnames = "n{node}"\ntype = "small"\n'
                     f'feeds = ["rack{node % RACKS}"]\n')
        self.file.write_text(text)

    def connect_nodes(self):
        """They say hello and send heartbeats, and never read."""
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        self.links = []
        self.sending = threading.Lock()
        done = threading.Event()

        def beat():
            while not done.wait(0.5):
                for link in list(self.links):
                    self.send(link, b"\n")
            for link in self.links:
                link.close()

        heart = threading.Thread(target=beat)
        heart.start()
        self.addCleanup(heart.join)
        self.addCleanup(done.set)
        for node in range(NODES):
            link = socket.create_connection(self.listen.split(":"))
            link.sendall(line("greeting", node=f"n{node}") + line(
                "hello", parts=[], epoch=0, gpus={"throttle_number": 0, "cards": []}))
            self.links.append(link)

    def send(self, link, data):
        with self.sending:
            link.sendall(data)

    def await_samples(self, pattern, count):
        """Returns the series of that scrape."""
        def scraped():
            text = self.ask("GET", "/metrics").text
            return len(re.findall(f"(?m)^{pattern}$", text)) == count and text
        self.text = eventually(scraped, f"{count} of {pattern}")
        return set(re.findall(r"(?m)^(\w.*) ", self.text))

    def fill_site(self):
        """Returns the series before the jobs come, and after."""
        self.write_site()
        self.start_controller()
        self.connect_nodes()
        self.await_samples("headroom_meter_trusted.* 1", 1 + HALLS + RACKS)
        before = self.await_samples("headroom_node_connected.* 1", NODES)
        for node, link in enumerate(self.links):
            self.send(link, b"".join(submission(f"n{node}", 1 + node * JOBS_ON_NODE + job)
                                     for job in range(JOBS_ON_NODE)))
        return before, self.await_samples(f'headroom_jobs.state="held". {NODES * JOBS_ON_NODE}', 1)

    def test_jobs_add_no_series(self):
        before, after = self.fill_site()
        # What a node may draw without a controller is unknown until it has been planned.
        self.assertEqual({one for one in after - before if "_fallback_" not in one}, set())
        waiting = re.findall(r"(?m)^headroom_waiting_jobs.* (\d+)$", self.text)
        self.assertEqual(sum(map(int, waiting)), NODES * JOBS_ON_NODE)
        print(f"{len(after)} series in {len(self.text)} bytes")
        self.assertLess(len(after), 13000)
        self.assertLess(len(self.text), 1 << 20)
        subprocess.run(["promtool", "check", "metrics"], input=self.text, text=True, check=True)
        with concurrent.futures.ThreadPoolExecutor(12) as crowd:
            replies = crowd.map(lambda _: self.ask("GET", "/metrics"), range(12))
        self.assertEqual({reply.status for reply in replies}, {200})
