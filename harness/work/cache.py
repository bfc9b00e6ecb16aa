"""Error tables on disk: how workers share them, and how a killed study resumes."""

import contextlib
import hashlib
import io
import json
import math
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import hypothesis
import numba
import numpy as np
import scipy
from filelock import BaseFileLock, FileLock

import clmcheck
from clmcheck.metrics.measure import Measure

from .. import metrics, sim
from ..runs.experiment import Experiment
from ..runs.simulated import Simulated
from ..scenarios.scenario import digest
from ..scoring.jobs import Job, Scores, Work
from ..scoring.registry import is_builtin

CACHE_LIMIT = 512 * 2**20  # bytes that a study leaves of those before it
_ARRAYS = ("tables", "sags")  # the fields of Scores that hold arrays of float64


@cache
def product_digest() -> str:
    """A digest of all the code that shapes an error table."""
    folders = [Path(str(package.__file__)).parent for package in (clmcheck, metrics, sim)]
    sources = [path for folder in folders for path in sorted(folder.rglob("*.py"))]
    # Installed, the first folder holds the other two.
    code = b"".join(sorted({hashlib.sha256(path.read_bytes()).digest() for path in sources}))
    versions = np.__version__, numba.__version__, scipy.__version__, hypothesis.__version__
    return digest(hashlib.sha256(code).hexdigest(), versions)


def is_lasting(experiment: Experiment, *measures: Measure) -> bool:
    """Whether results may outlive the run: nothing can tell that a user's files are unchanged."""
    return isinstance(experiment, Simulated) and all(map(is_builtin, measures))


def write_atomically(path: Path, content: bytes) -> None:
    """Write `path` so that no other process sees a part of it."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, suffix=".part")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def _write(path: Path, body: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, hashlib.sha256(body).digest() + body)


def _read(path: Path) -> bytes | None:
    """None if the file is missing or fails its checksum, so that it is made again."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)  # the least recently used go first
    return content[32:] if hashlib.sha256(content[32:]).digest() == content[:32] else None


def save(path: Path, scores: Scores) -> None:
    """A line of JSON, and then the arrays one after another."""
    arrays = {name: value for name, value in vars(scores).items() if name in _ARRAYS}
    shapes = {name: {k: v.shape for k, v in group.items()} for name, group in arrays.items()}
    values = [array.tobytes() for group in arrays.values() for array in group.values()]
    _write(path, b"".join([json.dumps(vars(scores) | shapes).encode(), b"\n", *values]))


def load(path: Path) -> Scores | None:
    """What `save` wrote; None if the file is missing or damaged."""
    if (content := _read(path)) is None:
        return None
    body = io.BytesIO(content)
    fields = json.loads(body.readline())
    for group in (value for name, value in fields.items() if name in _ARRAYS):
        for key, shape in group.items():
            group[key] = np.frombuffer(body.read(8 * math.prod(shape))).reshape(shape)
    return Scores(**fields)


def if_writable(folder: Path) -> Path | None:
    """`folder`, if it can serve as a cache. One that cannot costs only time."""
    try:
        for place in (folder, folder / "locks"):
            place.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=place).close()
    except OSError:
        return None
    return folder


@dataclass(frozen=True)
class Cache:
    """Where tables go.

    Attributes
    ----------
    lasting
        Outlives the run, and holds only what ``is_lasting``.
    scratch
        Is shared by the processes of one run.
    """

    lasting: Path | None = None
    scratch: Path | None = None

    def key(self, work: Work, experiment: Experiment, numbers: range) -> str:
        """All that the scores of some scenarios depend on, but for their metrics."""
        return digest(product_digest(), work.name, experiment.identity, numbers)

    def path(self, experiment: Experiment, key: str, job: Job) -> Path | None:
        """Where a job's scores on the chunk of that `key` are kept, if anywhere."""
        lasting = is_lasting(experiment, job.caller.measure)
        folder = (self.lasting if lasting else None) or self.scratch
        return folder and folder / f"{digest(key, job.metrics, lasting)}.table"

    def remember(self, key: object, compute: Callable[[], Any]) -> Any:
        """What `compute` returns, as JSON gives it back. `key` is all that it depends on."""
        path = self.lasting and self.lasting / f"{digest(product_digest(), key)}.memo"
        content = _read(path) if path else None
        if content is None:
            content = json.dumps(compute()).encode()
            if path:
                _write(path, content)
        return json.loads(content)

    def lock(self, key: str) -> BaseFileLock | None:
        """The lock on one chunk. There are at most 256; the system frees a dead worker's."""
        folder = self.lasting or self.scratch
        return FileLock(folder / "locks" / f"{key[:2]}.lock") if folder else None

    def _files(self) -> list[Path]:
        paths = self.lasting.glob("*") if self.lasting else []
        return [path for path in paths if path.suffix in (".table", ".memo", ".part")]

    def prune(self, limit: int = CACHE_LIMIT) -> None:
        """Drop the least recently used tables beyond `limit` bytes."""
        files = []
        for path in self._files():
            with contextlib.suppress(FileNotFoundError):  # another worker is pruning too
                files.append((path.stat().st_mtime, path.stat().st_size, path))
        for _, size, path in sorted(files, reverse=True):
            limit -= size
            if limit < 0:
                path.unlink(missing_ok=True)
