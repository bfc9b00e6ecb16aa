"""What a user asks of ``check`` or ``fit``, and the loads that its files hold."""

import os
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path

import numpy as np

from clmcheck.sim.errors import InputError
from clmcheck.sim.readers.text import FilePath

from ..loads import LeftOut, LoadRecording, Loads, read_loads
from ..options import Reading
from .fitting import FOLDS
from .models import Model, Models
from .space import TOLERANCE
from .usable import unusable

LARGEST_TOLERANCE = 0.3
LONGEST_WINDOW = 12  # cycles


def paths_of(given: FilePath | Iterable[FilePath]) -> tuple[str, ...]:
    """One path or several, as text."""
    paths = [given] if isinstance(given, str | os.PathLike) else given
    return tuple(str(path) for path in paths)


@dataclass(frozen=True)
class Request:
    """The arguments of ``clmcheck.check`` or ``clmcheck.fit``, which describe them."""

    job: str
    recordings: tuple[str, ...]
    reading: Reading
    dyr: FilePath | None = None
    constants: Mapping[str, float] = field(default_factory=dict)
    window: float | None = None
    report: FilePath | None = None
    workers: int | None = None
    tolerance: float = TOLERANCE
    predict: tuple[str, ...] = ()
    free: tuple[str, ...] | None = None
    folds: int = FOLDS

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance <= LARGEST_TOLERANCE:
            raise InputError(
                f"the tolerance is a share from 0 to {LARGEST_TOLERANCE}, such as 0.1 for 10%,"
                f" not {self.tolerance:g}"
            )
        if self.window is not None and not 0 <= self.window <= LONGEST_WINDOW:
            raise InputError(
                f"the window is from 0 to {LONGEST_WINDOW} cycles, not {self.window:g}"
            )
        if self.folds < 2:
            raise InputError(f"recordings are held out in 2 folds or more, not {self.folds}")
        if self.workers is not None and self.workers < 1:
            raise InputError(f"there must be 1 worker or more, not {self.workers}")

    @property
    def command(self) -> str:
        """The command that asks the same."""
        paths = [f"./{path}" if path.startswith("-") else path for path in self.recordings]
        words = ["clmcheck", self.job, *paths]
        if self.predict:
            words += ["--predict", *self.predict]
        words += [f"--set={name}={float(value)!r}" for name, value in self.constants.items()]
        if self.free:
            words.append("--free=" + ",".join(self.free))
        own = ("dyr", "window", "tolerance", "folds", "report")
        values = vars(self.reading) | vars(self)
        for option in (*fields(Reading), *(f for f in fields(self) if f.name in own)):
            if (value := values[option.name]) != option.default:
                words.append(f"--{option.name.replace('_', '-')}={value}")
        return shlex.join(words)

    @property
    def folder(self) -> Path | None:
        """Where the report goes, if anywhere."""
        return None if self.report is None else Path(self.report)


@dataclass(frozen=True, eq=False)
class Subject:
    """One load: its model, the recordings to use and to predict, and those that are of no use."""

    model: Model
    recordings: list[LoadRecording] = field(default_factory=list)
    unseen: list[LoadRecording] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)


@dataclass(frozen=True)
class Inputs:
    """Everything that a request's files hold.

    Attributes
    ----------
    subjects
        By the load's bus number or name, in the order of the files.
    strays
        Recordings that are left out, and belong to none of those loads.
    digests
        The SHA-256 of each file, by its name.
    """

    subjects: dict[str, Subject]
    strays: tuple[LeftOut, ...]
    digests: dict[str, str]


def _subjects(models: Models, names: Iterable[str]) -> tuple[dict[str, Subject], dict[str, str]]:
    """The loads that have a model, and why the others have none. It is an error if none has."""
    subjects, causes = {}, {}
    for name in dict.fromkeys(names):
        try:
            subjects[name] = Subject(models.of(name))
        except InputError as error:
            causes[name] = str(error)
    if causes and not subjects:
        raise InputError(next(iter(causes.values())))
    return subjects, causes


def _content(recording: LoadRecording) -> tuple[str, bytes]:
    """What a recording keeps when its file is copied, or saved again by a spreadsheet."""
    power = recording.power[~recording.lost]
    return recording.load, np.round(abs(power / power[0]), 5).tobytes()


def read_inputs(request: Request) -> Inputs:
    """Read the model and the recordings, and set aside each recording that cannot be used."""
    models = Models(request.dyr, request.constants)
    own = read_loads(request.recordings, request.reading)
    others = read_loads(request.predict, request.reading) if request.predict else Loads((), ())
    recordings, unseen = (*own.recordings, *others.recordings), set(others.recordings)
    left_out = [*own.left_out, *others.left_out]
    quiet = [each.load for each in own.left_out if each.is_quiet]
    subjects, causes = _subjects(models, [r.load for r in own.recordings] + quiet)
    digests = {r.source: r.digest for r in recordings} | models.digests
    digests |= {each.source: each.digest for each in left_out}

    firsts: dict[tuple[str, bytes], LoadRecording] = {}
    for recording in recordings:
        subject = subjects.get(recording.load)
        first = firsts.setdefault(_content(recording), recording)
        if subject is None:
            cause = causes.get(recording.load, "no recording of this load was fitted")
        elif first is recording:
            cause = unusable(recording, subject.model.values)
        elif recording in unseen and first not in unseen:
            cause = "it was fitted to, so it cannot be predicted"
        else:
            cause = f"it holds the same frames as {first.source}, and adds no evidence"
        if cause:
            left_out.append(LeftOut(recording.load, recording.source, recording.digest, cause))
        elif recording in unseen:
            subjects[recording.load].unseen.append(recording)
        else:
            subjects[recording.load].recordings.append(recording)
    for each in left_out:
        if each.load in subjects:
            subjects[each.load].left_out.append(each)
    return Inputs(subjects, tuple(e for e in left_out if e.load not in subjects), digests)
