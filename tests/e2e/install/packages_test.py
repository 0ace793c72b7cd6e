"""What `cpack` builds."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from places import BUILD, ONE_NODE, PROGRAMS, may_mount, run, run_the_demo, scratch_folder
from programs import SOURCE, eventually

CHECK = SOURCE / "tools/check-portable.py"


def cgroup_of_our_own(clean_up):
    """None where we may not make one of version 2."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    roots = [path for _, path, kind, *_ in mounts if kind == "cgroup2" and os.access(path, os.W_OK)]
    if not roots:
        return None
    cgroup = Path(tempfile.mkdtemp(prefix="headroom-units-", dir=roots[0]))
    clean_up(run, "find", cgroup, "-type", "d", "-delete")
    clean_up(eventually, lambda: "populated 0" in (cgroup / "cgroup.events").read_text())
    return cgroup


class Packages(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = scratch_folder(cls.addClassCleanup)
        run("cpack", "-B", cls.folder, cwd=BUILD, umask=0o077)
        cls.packages = {file.name.split("_")[0]: file for file in cls.folder.glob("*.deb")}
        for name, file in cls.packages.items():
            run("dpkg-deb", "--raw-extract", file, cls.folder / name)

    def files_of(self, name):
        root = self.folder / name
        return {str(path.relative_to(root)) for path in root.rglob("*")
                if path.is_file() and path.parent.name != "DEBIAN"}

    def test_they_need_nothing_that_ubuntu_lacks(self):
        self.assertEqual(run(CHECK, *self.packages.values()).stdout.count(": ok\n"), 3)

    def test_that_check_can_fail(self):
        source = self.folder / "new.cpp"
        source.write_text("""#include <cstdlib>
            extern "C" void sqlite3_error_offset(), BZ2_bzlibVersion();
            int main() { sqlite3_error_offset(); BZ2_bzlibVersion(); return arc4random(); }""")
        root = self.folder / "too-new"
        run("dpkg-deb", "--raw-extract", self.packages["headroom-node"], root)
        run(os.environ["CXX"], source, "-lsqlite3", "-l:libbz2.so.1.0",
            "-o", root / "usr/bin/headroom-node")
        control = root / "DEBIAN/control"
        control.write_text(control.read_text().replace("Depends: ", "Depends: libc6 (>= 2.36), "))
        run("dpkg-deb", "--build", root, self.folder / "too-new.deb")

        said = run(CHECK, self.folder / "too-new.deb", status=1).stdout
        for need in ("GLIBC_2.36", "libbz2.so.1.0", "sqlite3_error_offset", "libc6 (>= 2.36)"):
            self.assertIn(need, said)

    def test_they_can_be_installed_together(self):
        common, controller, node = map(self.files_of,
                                       ["headroom", "headroom-controller", "headroom-node"])
        self.assertEqual(len(common | controller | node), len(common) + len(controller) + len(node))
        for files, program in zip([common, controller, node], PROGRAMS):
            self.assertIn(f"usr/bin/{program}", files)
            self.assertIn(f"usr/share/man/man1/{program}.1.gz", files)

    def test_a_daemon_brings_its_unit_its_settings_and_the_data(self):
        for name, daemon in [("headroom-controller", "headroomd"), ("headroom-node",) * 2]:
            root = self.folder / name
            self.assertIn(f"\nExecStart=/usr/bin/{daemon} ",
                          (root / f"usr/lib/systemd/system/{daemon}.service").read_text())
            self.assertEqual((root / "DEBIAN/conffiles").read_text().split(),
                             ["/" + file for file in self.files_of(name) if file.startswith("etc")])
            self.assertIn("headroom (= ", run("dpkg-deb", "--field", self.packages[name]).stdout)
            run("shellcheck", *root.glob("DEBIAN/p*"))

    def test_lintian_finds_nothing_to_warn_of(self):
        run("lintian", "--allow-root", "--fail-on", "error,warning", *self.packages.values())

    def test_the_programs_are_stripped_and_the_controller_is_under_4_mb(self):
        controller = self.folder / "headroom-controller/usr/bin/headroomd"
        self.assertNotIn(".symtab", run("readelf", "--sections", controller).stdout)
        self.assertLess(controller.stat().st_size, 4_000_000)

    def test_an_operators_files_outlast_an_upgrade_and_a_purge(self):
        if not may_mount():
            self.skipTest("needs the right to mount")
        for name in self.packages:
            newer = shutil.copytree(self.folder / name, self.folder / "newer" / name)
            control = newer / "DEBIAN/control"
            control.write_text(re.sub(r"Version: |headroom \(= ", r"\g<0>1:", control.read_text()))
            run("dpkg-deb", "-Znone", "--build", newer)
        run(SOURCE / "tests/e2e/install/lifecycle.sh", self.folder)

    def test_systemd_runs_a_site_under_the_units(self):
        if not may_mount() or not (cgroup := cgroup_of_our_own(self.addCleanup)):
            self.skipTest("needs the right to mount and to make cgroups")
        (self.folder / "site.toml").write_text(ONE_NODE + '[control]\nresume_backoff = "1 s"\n')
        done = subprocess.run([SOURCE / "tests/e2e/install/units.sh", self.folder, cgroup],
                              stdin=subprocess.DEVNULL, timeout=240)
        story = (self.folder / "story.log").read_text()
        self.assertEqual(done.returncode, 0, story)
        self.assertIn("\nThe story has ended\n", story)

    def test_the_demo_tells_its_story_where_they_are_unpacked(self):
        for file in self.packages.values():
            run("dpkg-deb", "--extract", file, self.folder / "unpacked")
        run_the_demo(self.folder / "unpacked/usr")

    def test_anyone_may_read_them_whatever_the_builders_umask(self):
        listing = "".join(run("dpkg-deb", "--contents", file).stdout
                          for file in self.packages.values())
        self.assertEqual({line[:20] for line in listing.splitlines()},
                         {"drwxr-xr-x root/root", "-rwxr-xr-x root/root", "-rw-r--r-- root/root"})
        self.assertRegex(listing, r"-rwx.*/usr/share/headroom/slurm/prolog")

    def test_nothing_in_them_names_the_checkout(self):
        self.assertEqual([file for name in self.packages for file in self.files_of(name)
                          if bytes(SOURCE) + b"/" in (self.folder / name / file).read_bytes()], [])
