"""Headless Chromium, driven through the DevTools protocol on a pair of pipes."""
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from programs import eventually

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe",
         *(["--no-sandbox"] if os.geteuid() == 0 else [])]


class Browser:
    def __init__(self, certs=None):
        """`certs` is a folder of `headroom certs`. The browser is then its reader."""
        chromium = shutil.which("chromium")
        assert chromium, "chromium is not on PATH"
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        if certs:
            self.become_reader(certs)
        # It reads on descriptor 3 and writes on 4, and ends when they close.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", chromium, *FLAGS,
             f"--user-data-dir={self.profile.name}"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            env={**os.environ, "HOME": self.profile.name})
        self.unread, self.events, self.calls, self.session = b"", [], 0, {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ["Network", "Runtime", "Log"]:
            self.call(f"{domain}.enable")

    def become_reader(self, certs):
        """Does what docs/watching.md has a person do in the browser's settings."""
        home = Path(self.profile.name)
        store, bundle = home / ".pki/nssdb", home / "reader.p12"
        store.mkdir(parents=True)
        for words in [
                ["openssl", "pkcs12", "-export", "-in", certs / "people/reader.pem", "-out", bundle,
                 "-passout", "pass:"],
                ["certutil", "-d", store, "-N", "--empty-password"],
                ["pk12util", "-d", store, "-i", bundle, "-W", ""],
                ["certutil", "-d", store, "-A", "-n", "site", "-t", "C,,", "-i", certs / "ca.pem"]]:
            subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
        # There is nobody to click on the certificate.
        choice = {"https://127.0.0.1:*,*": {"setting": {"filters": [{}]}}}
        (home / "Default").mkdir()
        (home / "Default/Preferences").write_text(json.dumps(
            {"profile": {"content_settings": {"exceptions": {"auto_select_certificate": choice}}}}))

    def close(self):
        self.process.communicate()
        self.profile.cleanup()

    def call(self, method, **params):
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while (heard := self.next_message()).get("id") != self.calls:
            self.events.append(heard)
        assert "error" not in heard, heard
        return heard["result"]

    def next_message(self):
        while b"\0" not in self.unread:
            piece = self.process.stdout.read1()
            assert piece, "chromium has ended"
            self.unread += piece
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def resize(self, width, height, scale=1):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=scale, mobile=False)

    def open(self, url):
        self.call("Page.navigate", url="about:blank")
        self.resize(1280, 800)
        self.events.clear()
        self.call("Page.navigate", url=url)

    def run(self, script):
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def on(self, selector, script):
        """`script` is a member of the first such element. None if there is none."""
        return self.run(f"document.querySelector({json.dumps(selector)})?.{script}")

    def text(self, selector):
        return " ".join((self.on(selector, "innerText") or "").split())

    def await_text(self, selector, words):
        try:
            eventually(lambda: words in self.text(selector))
        except AssertionError:
            raise AssertionError(f"{selector} lacks {words!r}: {self.text(selector)!r}") from None
