"""Time what users wait for, through pytest, the command and Python, beside release 0.1.0."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

ROOT = Path(__file__).parents[1]
RELEASE = "183d28a"  # the commit of 0.1.0
MEASURE = """
import numpy as np

def gap(measured, simulated):
    x, y = measured - measured.mean(), simulated - simulated.mean()
    return np.sum((x - y) ** 2) / (np.sum(x**2 + y**2) + 1e-12)
"""
PYTEST = "-m pytest -q"
STUDY = f"{PYTEST} -n 2 --clm"
GATE = f"{PYTEST} --clm-measure=mine.py:gap --clm-span=3"
FIT = f"{STUDY} --clm-level=fit --clm-span=3 --clm-scenarios=20"
PLAYED = "--clm-mismatch=composition --clm-conditions=realistic --clm-drive=play-in --clm-rate=60"
SMALL = f"{STUDY} --clm-span=3 --clm-output=QL --clm-measure=swing"


class Usage(NamedTuple):
    wall: float  # s
    cpu: float  # s, over all processes
    memory: float  # MB, of the largest process


class Release:
    """One version of clmcheck, with its own compiled code. `site` is where, if not installed."""

    def __init__(self, scratch: Path, site: Path | None = None) -> None:
        self.scratch = scratch
        self.environment = os.environ | {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=scratch)}
        self.environment.pop("TOX_ENV_DIR", None)  # with it, all folders share one pytest cache
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        if site:
            self.environment["PYTHONPATH"] = str(site)

    @classmethod
    def first(cls, scratch: Path) -> "Release":
        """0.1.0, from this repository's history, on the same libraries."""
        site, source = scratch / "first-release", f"git+{ROOT.as_uri()}@{RELEASE}"
        install = ["-m", "pip", "install", "-q", "--no-deps", f"--target={site}", source]
        subprocess.run([sys.executable, *install], check=True)
        return cls(scratch, site)

    def folder(self) -> Path:
        path = Path(tempfile.mkdtemp(dir=self.scratch))
        (path / "mine.py").write_text(MEASURE)
        return path

    def start(self, arguments: str, folder: Path | None, stdout: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, *arguments.split()],
            cwd=folder or self.folder(),
            env=self.environment,
            stdout=stdout,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def time(self, arguments: str, folder: Path | None = None, may_fail: bool = False) -> Usage:
        """Run Python with `arguments`, by default in a new folder. A verdict `may_fail`."""
        start = time.perf_counter()
        with self.start(arguments, folder, subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in ((0, 1) if may_fail else (0,)):
            raise RuntimeError(f"python {arguments} ended with status {process.returncode}")
        wall = time.perf_counter() - start
        return Usage(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def beside_the_first(present: Release, first: Release) -> Iterator[tuple[str, Usage, Usage]]:
    """What 0.1.0 can do too. The two take turns, so that they meet the same machine."""
    kept = {release: release.folder() for release in (present, first)}

    def both(arguments: str, repeats: int = 1, keep: bool = False, **how: bool) -> list[Usage]:
        turns = [
            [release.time(arguments, kept[release] if keep else None, **how) for release in kept]
            for _ in range(repeats)
        ]
        return [min(own) for own in zip(*turns, strict=True)]  # short times move by a second

    simulate, gate = "-m clmcheck simulate --fault=103 --out=", f"{GATE} --clm-output="
    yield "a small study, nothing compiled", *both(f"{STUDY} --clm-scenarios=2")
    yield "the default study", *both(STUDY, keep=True)
    yield "the same again, unchanged", *both(STUDY, 3, keep=True)
    yield "a Python measure, 3 s of QL, -n 2", *both(f"{gate}QL -n 2", 5)
    yield "the same, without -n", *both(f"{gate}QL", 3)
    yield "the same, failing on V, -n 2", *both(f"{gate}V -n 2", 3, may_fail=True)
    yield "clmcheck simulate", *both(f"{simulate}a.csv", 3)
    for name in "a.csv", "b.csv":
        both(simulate + name, keep=True)
    yield "clmcheck score", *both("-m clmcheck score a.csv b.csv", 3, keep=True)


def of_the_present(release: Release, large: bool) -> Iterator[tuple[str, Usage]]:
    """What only this version can do."""
    placed = f"{FIT} --clm-conditions=field --clm-output=QL --clm-measure=swing"
    played = f"{FIT} {PLAYED} --clm-output=PL+QL --clm-measure=transient"
    release.time(f"{played} --clm-scenarios=1", may_fail=True)  # compiles play-in
    yield "level fit, 20 scenarios, placement", release.time(placed)
    yield "the same, composition by play-in", release.time(played, may_fail=True)
    yield "collecting 100,000 scenarios", release.time(f"{SMALL} --clm-scenarios=100000 --co")
    if large:
        for count in (1000, 10_000):
            yield (
                f"one metric, {count:,} scenarios",
                release.time(f"{SMALL} --clm-scenarios={count}"),
            )


def first_progress(release: Release) -> float:
    """The seconds until a study of 100,000 scenarios shows progress."""
    start = time.perf_counter()
    with release.start(f"{SMALL} --clm-scenarios=100000", None, subprocess.PIPE) as process:
        next(line for line in process.stdout if b"/100000" in line)
        waited = time.perf_counter() - start
        os.killpg(process.pid, signal.SIGTERM)
        process.communicate()
    return waited


def idle_cost(release: Release) -> float:
    """What the plugin adds to a run that does not use it, in s: the best of 10 of each."""
    folder = release.folder()
    (folder / "test_one.py").write_text("def test_one():\n    assert 1 + 1 == 2\n")
    commands = [PYTEST, f"{PYTEST} -p no:clmcheck"]
    walls = [[release.time(command, folder).wall for command in commands] for _ in range(10)]
    loaded, blocked = np.min(walls, axis=0)
    return float(loaded - blocked)
