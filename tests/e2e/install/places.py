"""What the tests of builds and installations share."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

from programs import BIN, PATIENCE_S, SOURCE, Program, eventually

BUILD = BIN.parent
EXAMPLES = SOURCE / "config/shipped/examples"
PROGRAMS = ("headroom", "headroomd", "headroom-node")
ONE_NODE = """mode = "enforce"
[[domain]]
name = "rack"
limit = "20 kW"
[[nodes]]
names = "dgx01"
type = "dgx-h100"
feeds = ["rack"]
"""


def run(*words, status=0, **how):
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, **how)
    assert done.returncode == status, f"{words}: {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def may_mount():
    return subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode == 0


def without_checkout(*words):
    """Where we may mount, the checkout and the build tree are empty folders to this command."""
    if not may_mount():
        return words
    hide = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
    return ("unshare", "--mount", "sh", "-c", hide, "sh", BUILD, SOURCE, *words)


def run_the_demo(prefix):
    said = run(*without_checkout(prefix / "share/headroom/demo/run"), cwd="/",
               env={"PATH": "/usr/bin:/bin"}).stdout
    assert said.endswith("\nracks: 5 jobs finished\n"), said


def scratch_folder(clean_up):
    folder = tempfile.TemporaryDirectory(prefix="headroom-install-")
    clean_up(folder.cleanup)
    return Path(folder.name)


def run_a_job(folder, *headroomd):
    """Under this command's controller, on the folder's site.toml."""
    with contextlib.ExitStack() as running:
        controller = Program(folder / "controller.log", [
            *headroomd, folder / "site.toml", "--state", folder / "controller",
            "--listen", "127.0.0.1:0", "--api", "127.0.0.1:0"])
        running.callback(controller.stop)
        node = Program(folder / "node.log", [
            BIN / "headroom-node", "--name", "dgx01", "--state", folder / "node", "--nvml", "none",
            "--no-cgroups", "--controller", controller.await_line("listening for nodes on ")])
        running.callback(node.stop)
        eventually((folder / "node/node.sock").exists, "the node's socket")
        run(BIN / "headroom", "run", "--gpus", "2", "--", "true", timeout=PATIENCE_S,
            env={**os.environ, "HEADROOM_SOCKET": str(folder / "node/node.sock")})
        controller.await_line("action=end")
