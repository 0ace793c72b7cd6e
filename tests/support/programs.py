"""Running the project's programs from a Python test."""
import contextlib
import http.client
import os
import signal
import subprocess
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BIN = Path(os.environ["HEADROOM_BIN"])
PATIENCE_S = 90


def eventually(condition, what="a condition"):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited in vain for {what}")
        time.sleep(0.05)
    return value


def request(address, path, method="GET", **how):
    """Returns the response, whatever its status, and its body."""
    with contextlib.closing(http.client.HTTPConnection(address, timeout=30)) as connection:
        connection.request(method, path, **how)
        response = connection.getresponse()
        return response, response.read()


class Program:
    """It runs in the background, and never outlives the tests."""

    def __init__(self, log, words, **environment):
        self.log = log
        with open(log, "w") as output:
            self.process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "TERM", *words], stdin=subprocess.DEVNULL, stdout=output,
                stderr=output, env={**os.environ, **environment}, start_new_session=True)

    def said(self):
        return self.log.read_text()

    def await_line(self, text, count=1):
        """Returns the rest of the line."""
        def found():
            ended = self.process.poll() is not None
            pieces = self.said().split(text)
            if len(pieces) > count and "\n" in pieces[count]:
                return [pieces[count].split("\n")[0].removesuffix('"')]
            assert not ended, self.said()
        return eventually(found, f"{self.log.name} to say {text!r}")[0]

    def await_addresses(self):
        """Where a controller listens for nodes, and serves its API."""
        return self.await_line("listening for nodes on "), self.await_line("serving the API on ")

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.wait()
