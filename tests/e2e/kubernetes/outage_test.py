import os
import signal
import subprocess
from pathlib import Path

from cluster import PODS, eventually, is_gated, on, pin_of
from kube_api import Api
from kubelet import cgroup_of
from live_site import SiteTest


class OutOfThePath(SiteTest):
    def release(self, site):
        self.cluster.engaged = False
        outcome = site.headroom("kubernetes", "release", site.file)
        eventually(lambda: not self.cluster.gates_new_pods())
        return outcome

    def test_pods_wait_for_an_absent_controller_until_released_and_are_then_adopted(self):
        site, cluster = self.site().start(), self.cluster
        site.stop("headroomd")
        self.assertTrue(is_gated(cluster.create("held", gpus=4, nodeSelector=on("n1"))))
        self.assertEqual(self.release(site)["gates_lifted"], 1)
        self.assertFalse(is_gated(cluster.create("later", gpus=2, nodeSelector=on("n2"))))
        for name in "held", "later":
            cluster.await_running(name)

        cluster.engage(site.file)
        cluster.create("third", gpus=1, nodeSelector=on("n2"))
        site.start_controller()
        cluster.await_held("third", "rack1")
        self.assertEqual(site.budget_w("rack1"), 2000 + 6 * 700 + 2 * 10)

    def test_shadow_mode_changes_nothing(self):
        site, cluster = self.site(mode="shadow"), self.cluster
        cluster.create("gated")
        site.start().await_alarm("gate_failing", "shadow mode")
        self.release(site)
        cluster.await_running("gated")
        cluster.delete("gated")
        for node in "n1", "n2":
            cluster.create_replica(node, gpus=4, nodeSelector=on(node))
            cluster.await_running_app(node)
        eventually(lambda: len(cluster.pods()) == 2)
        before = cluster.pods()
        site.controller.await_line("action=hold subject=ml/n2")
        site.headroom("limit", "rack1", "2.5kW")
        site.controller.await_line("action=shed subject=ml/n1")
        site.stop("headroomd")
        self.assertEqual(cluster.pods(), before)
        self.assertNotIn("patch", site.headroom("kubernetes", "manifests", site.file)["yaml"])

    def test_a_missing_gate_raises_an_alarm(self):
        site, cluster = self.site().start(), self.cluster
        cluster.engaged = False
        cluster.kubectl("delete", "mutatingadmissionpolicybinding", "headroom-gate")
        eventually(lambda: not cluster.gates_new_pods())
        cluster.create("ungated", gpus=2, nodeSelector=on("n1"))
        site.await_alarm("gate_failing", "ml/ungated")
        eventually(lambda: site.budget_w("rack1") == 2000 + 1410)

    def test_a_server_that_is_not_trusted_is_not_an_empty_cluster(self):
        stranger = self.cluster.folder / "stranger.crt"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=x",
                        "-keyout", os.devnull, "-out", stranger], check=True, capture_output=True)
        site = self.site(ca_file=stranger).start(reaches_cluster=False)
        self.cluster.create("waits")
        site.await_alarm("scheduler_unreachable", "certificate")
        self.assertIn("cannot throw the switch",
                      site.headroom("kubernetes", "release", site.file, status=1)["problems"][0])
        site.write()
        site.controller.process.send_signal(signal.SIGHUP)
        self.cluster.await_running("waits")
        self.assertEqual(site.alarms("scheduler_unreachable"), [])


class ServerTrouble(SiteTest):
    """Last, since the scheduler takes long to notice that the API server is back."""

    def api_server_pid(self):
        script = self.cluster.servers.process.pid
        return next(int(pid) for pid in Path(f"/proc/{script}/task/{script}/children").read_text()
                    .split() if Path(f"/proc/{pid}/comm").read_text() == "kube-apiserver\n")

    def test_a_hung_server_does_not_stop_shedding(self):
        site, cluster = self.site(freezes=True).start(), self.cluster
        cluster.create_replica("work", gpus=2, nodeSelector=on("n1"))
        pod = cluster.pod(cluster.await_running_app("work"))
        site.await_state("ml/" + pod["metadata"]["name"], "running")
        pid = self.api_server_pid()
        os.kill(pid, signal.SIGSTOP)
        try:
            site.headroom("limit", "rack1", "2.5kW")
            site.await_state("ml/" + pod["metadata"]["name"], "frozen")
            events = cgroup_of(cluster.cgroups, pod) / "cgroup.events"
            self.assertIn("frozen 1", events.read_text())
        finally:
            os.kill(pid, signal.SIGCONT)

    def test_restart_and_expired_version_and_pages(self):
        site, cluster = self.site().start(), self.cluster
        for number in range(7):
            cluster.create(f"small-{number}", gpus=0, nodeSelector=on("n3"))
        cluster.create("first", gpus=4, nodeSelector=on("n1"))
        cluster.await_running("first")
        cluster.create("second", gpus=4, nodeSelector=on("n2"))
        cluster.await_held("second", "rack1")

        cluster.servers.process.send_signal(signal.SIGUSR1)
        site.await_alarm("scheduler_unreachable")
        self.assertEqual(site.budget_w("rack1"), 2000 + 2810)
        # The controller misses a deletion, and the server then forgets all before it.
        site.controller.process.send_signal(signal.SIGSTOP)
        try:
            self.toggle_server("ready: ", 2)
            cluster.api.call("DELETE", PODS + "/first?gracePeriodSeconds=0")
            self.toggle_server("stopped", 2)
            self.toggle_server("ready: ", 3)
        finally:
            site.controller.process.send_signal(signal.SIGCONT)
        self.assertEqual(site.controller.await_line("listed pods: ", 2), "8")
        eventually(lambda: pin_of(cluster.pod("second")) == "n2")
        eventually(lambda: not site.alarms("scheduler_unreachable"))
        self.assertEqual(len(site.jobs()), 8)

    def toggle_server(self, answer, count):
        self.cluster.servers.process.send_signal(signal.SIGUSR1)
        self.cluster.servers.await_line(answer, count)
        self.cluster.api = Api(self.cluster.folder)
