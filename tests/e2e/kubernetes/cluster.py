"""A real control plane, which all tests share, with stand-in kubelets."""
import atexit
import base64
import functools
import os
import subprocess
import tempfile
from pathlib import Path

from kube_api import Api
from kubelet import GPU, remove_cgroups
from programs import BIN, SOURCE, Program, eventually

NODES = ["n1", "n2", "n3", "n4"]
GATE = {"name": "headroom/power"}
PODS = "/api/v1/namespaces/ml/pods"
JOBS = "/apis/batch/v1/namespaces/ml/jobs"
REPLICA_SETS = "/apis/apps/v1/namespaces/ml/replicasets"
BUDGETS = "/apis/policy/v1/namespaces/ml/poddisruptionbudgets"


def new_cgroup():
    """A cgroup v2 folder beneath our own, or None where we may not make one."""
    own = Path("/proc/self/cgroup").read_text().split("0::/")[-1].strip()
    for mount in Path("/proc/mounts").read_text().splitlines():
        _, point, kind, *_ = mount.split()
        if kind == "cgroup2" and os.access(Path(point) / own, os.W_OK):
            return Path(tempfile.mkdtemp(prefix="headroom-pods-", dir=Path(point) / own))
    return None


def pod_spec(gpus=1, cpu="1", seconds=600, more=None, **spec):
    amounts = {"cpu": cpu, GPU: str(gpus), **(more or {})}
    container = {"name": "work", "image": "work", "command": ["sleep", str(seconds)],
                 "resources": {"limits": amounts}}
    return {"restartPolicy": "Never", "containers": [container], **spec}


def on(node):
    return {"kubernetes.io/hostname": node}


def is_gated(pod):
    return GATE in pod["spec"].get("schedulingGates", [])


def pin_of(pod):
    required = pod["spec"].get("affinity", {}).get("nodeAffinity", {}).get(
        "requiredDuringSchedulingIgnoredDuringExecution")
    fields = required["nodeSelectorTerms"][0].get("matchFields") if required else None
    return fields[-1]["values"][0] if fields else None


def why_of(pod):
    return pod["metadata"].get("annotations", {}).get("headroom/why", "")


class Cluster:
    """Nodes n1 to n4 are the site's, and `outside` is not. Only the namespace `ml` is gated."""

    def __init__(self):
        scratch = tempfile.TemporaryDirectory(prefix="headroom-kubernetes-")
        atexit.register(scratch.cleanup)
        self.folder = Path(scratch.name)
        script = SOURCE / "tools/peers/kubernetes"
        self.programs = Path(subprocess.check_output([script, "--install"], text=True).strip())
        self.servers = Program(self.folder / "servers.out", [script, self.folder])
        atexit.register(self.servers.stop)
        self.url = self.servers.await_line("ready: ")
        self.api = Api(self.folder)
        self.cgroups = new_cgroup()
        if self.cgroups:
            atexit.register(remove_cgroups, self.cgroups)
        self.kubelet = Program(
            self.folder / "kubelet.out",
            [SOURCE / "tools/peers/kubelet.py", self.folder, *NODES, "outside", "--gpus=4",
             "--cpus=30", *(["--cgroups", self.cgroups] if self.cgroups else [])],
            HEADROOM_RIG=str(self.folder), PYTHONDONTWRITEBYTECODE="1")
        atexit.register(self.kubelet.stop)
        self.kubelet.await_line("ready: ")
        for name in "ml", "other":
            self.api.call("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        for name, value in ("serving", 10), ("batch", 20):
            self.api.call("POST", "/apis/scheduling.k8s.io/v1/priorityclasses",
                          {"metadata": {"name": name}, "value": value})
        self.engaged = False
        self.changed_nodes = set()

    def kubectl(self, *words, given=None):
        return subprocess.run(
            [self.programs / "kubectl", "--kubeconfig", self.folder / "kubeconfig", "--cache-dir",
             self.folder / "cache", *words], input=given, stdout=subprocess.PIPE, text=True,
            check=True).stdout

    def engage(self, site_file):
        """As the manual says. Headroom gets the token of its own account, and no other."""
        if self.engaged:
            return
        manifests = subprocess.check_output(
            [BIN / "headroom", "kubernetes", "manifests", site_file], text=True)
        self.kubectl("apply", "-f", "-", given=manifests)
        secret = "/api/v1/namespaces/headroom-system/secrets/headroom-token"
        token = eventually(lambda: self.api.call("GET", secret).get("data", {}).get("token"))
        (self.folder / "token").write_bytes(base64.b64decode(token))
        eventually(self.gates_new_pods, "the gate")
        self.engaged = True

    def gates_new_pods(self):
        probe = {"metadata": {"name": "probe"}, "spec": pod_spec()}
        return is_gated(self.api.call("POST", PODS + "?dryRun=All", probe))

    def as_user(self):
        """An account that may patch pods, as their owners can."""
        self.kubectl("-n", "ml", "create", "serviceaccount", "ada")
        self.kubectl("-n", "ml", "create", "role", "ada", "--verb=patch", "--resource=pods")
        self.kubectl("-n", "ml", "create", "rolebinding", "ada", "--role=ada",
                     "--serviceaccount=ml:ada")
        return Api(self.folder, self.kubectl("-n", "ml", "create", "token", "ada").strip())

    def create(self, name, space="ml", metadata=None, **spec):
        return self.api.call("POST", f"/api/v1/namespaces/{space}/pods", {
            "metadata": {"name": name, **(metadata or {})}, "spec": pod_spec(**spec)})

    def create_owned(self, collection, name, own, **spec):
        template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec(**spec)}
        self.api.call("POST", collection,
                      {"metadata": {"name": name}, "spec": {**own, "template": template}})

    def create_replica(self, name, **spec):
        own = {"selector": {"matchLabels": {"app": name}}}
        self.create_owned(REPLICA_SETS, name, own, restartPolicy="Always", **spec)

    def pod(self, name, space="ml"):
        return self.api.call("GET", f"/api/v1/namespaces/{space}/pods/{name}")

    def pods(self, app=None):
        return self.api.call("GET", PODS + (f"?labelSelector=app={app}" if app else ""))["items"]

    def delete(self, name):
        self.api.call("DELETE", f"{PODS}/{name}")

    def await_running(self, name, space="ml"):
        """Returns its node."""
        eventually(lambda: self.pod(name, space)["status"]["phase"] == "Running", f"{name} to run")
        return self.pod(name, space)["spec"]["nodeName"]

    def await_running_app(self, app):
        """Returns its pod's name."""
        return eventually(lambda: [pod["metadata"]["name"] for pod in self.pods(app)
                                   if pod["status"]["phase"] == "Running"], f"{app} to run")[0]

    def await_held(self, name, words):
        eventually(lambda: words in why_of(self.pod(name)), f"{name} to say {words!r}")
        assert is_gated(self.pod(name))

    def change_node(self, node, change, part=""):
        self.changed_nodes.add(node)
        self.api.call("PATCH", f"/api/v1/nodes/{node}{part}", change)

    def clear(self):
        for collection in JOBS, REPLICA_SETS, BUDGETS:
            self.api.call("DELETE", collection, {"propagationPolicy": "Background"})

        def no_pod_is_left():
            pods = self.api.call("GET", "/api/v1/pods")["items"]
            for space in {pod["metadata"]["namespace"] for pod in pods}:
                self.api.call("DELETE", f"/api/v1/namespaces/{space}/pods?gracePeriodSeconds=0")
            return not pods
        eventually(no_pod_is_left)
        for node in self.changed_nodes:
            self.change_node(node, {"metadata": {"labels": {"pool": None}},
                                    "spec": {"taints": None, "unschedulable": None}})
        self.changed_nodes.clear()


@functools.cache
def shared_cluster():
    return Cluster()
