#!/usr/bin/env python3
"""Checks that packages or programs need nothing that Ubuntu 22.04 or 24.04 lacks.

usage: tools/check-portable.py FILE...    (each is a .deb or a program)

packaging/debian/libraries.json lists the shared libraries that both releases have. For each, it
gives the package and version of 22.04, and the newest symbol versions in that.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

LIBRARIES = json.loads((Path(__file__).parents[1] / "packaging/debian/libraries.json").read_text())
PACKAGES = {library["depends"].split()[0]: re.findall(r">= ([^)]+)", library["depends"])[0]
            for library in LIBRARIES.values()}
OTHER_PACKAGES = {"adduser", "headroom", "procps", "tzdata"}


def output_of(*words: str | Path) -> str:
    return subprocess.check_output(words, text=True, env={**os.environ, "LC_ALL": "C"})


def is_later(version: str, than: str) -> bool:
    return subprocess.call(["dpkg", "--compare-versions", version, "gt", than]) == 0


def is_offered(library: str, version: str) -> bool:
    family, _, number = version.rpartition("_")
    return number[:1].isdigit() and any(
        offered.rpartition("_")[0] == family and not is_later(number, offered.rpartition("_")[2])
        for offered in LIBRARIES[library]["newest"])


def late_symbols(library: str, symbols: set[str]) -> Iterator[str]:
    """Where symbols carry no version, Debian's package may record when each one came."""
    package = LIBRARIES[library]["depends"].split()[0]
    for record in sorted(Path("/var/lib/dpkg/info").glob(package + ":*.symbols"))[:1]:
        for symbol, since in re.findall(r"^ (\S+)@Base (\S+)", record.read_text(), re.MULTILINE):
            if symbol in symbols and is_later(since, PACKAGES[package]):
                yield f"{symbol} from {package} {since}"


def program_lacks(program: Path) -> Iterator[str]:
    dynamic = output_of("readelf", "--dynamic", program)
    symbols = set(re.findall(r" UND (\w+)", output_of("readelf", "--wide", "--dyn-syms", program)))
    for library in re.findall(r"Shared library: \[(.*)\]", dynamic):
        if library in LIBRARIES:
            yield from late_symbols(library, symbols)
        else:
            yield library
    for needs in output_of("readelf", "--version-info", program).split(" File: ")[1:]:
        library = needs.split()[0]
        for version in re.findall(r"Name: (\S+)", needs):
            if library in LIBRARIES and not is_offered(library, version):
                yield f"{version} of {library}"


def package_lacks(package: Path) -> Iterator[str]:
    for relation in output_of("dpkg-deb", "--field", package, "Depends").strip().split(", "):
        name = relation.split()[0]
        least = re.findall(r">= ([^)]+)", relation)
        if name not in OTHER_PACKAGES and (
                name not in PACKAGES or least and is_later(least[0], PACKAGES[name])):
            yield f"the package {relation}"
    with tempfile.TemporaryDirectory() as folder:
        output_of("dpkg-deb", "--extract", package, folder)
        for file in sorted(Path(folder).rglob("*")):
            if file.is_file() and file.read_bytes().startswith(b"\x7fELF"):
                yield from (f"{need}, for {file.name}" for need in program_lacks(file))


def main(files: list[Path]) -> int:
    if not files or not all(file.is_file() for file in files):
        print(__doc__, file=sys.stderr)
        return 2
    status = 0
    for file in files:
        lacking = list(package_lacks(file) if file.suffix == ".deb" else program_lacks(file))
        for need in lacking:
            print(f"{file.name} needs {need}, which Ubuntu 22.04 or 24.04 lacks")
            status = 1
        if not lacking:
            print(f"{file.name}: ok")
    return status


if __name__ == "__main__":
    sys.exit(main([Path(word) for word in sys.argv[1:]]))
