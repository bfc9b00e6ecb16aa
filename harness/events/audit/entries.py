"""The files for programs: the entries of ``loads.json``, and the records of ``fitted.dyr``."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import count
from typing import Any

from clmcheck.sim.models.loads.constants import DEFAULTS
from clmcheck.sim.readers.dyr import composite_record

from ... import __version__
from ...report.folder import SIGNATURE
from ..loads import LeftOut
from ..validation.checking import CheckedLoad
from ..validation.fitting import FittedLoad
from ..validation.played import Played
from ..validation.sight import SUBJECTS

Entry = dict[str, Any]


def left_out(recordings: Iterable[LeftOut]) -> list[Entry]:
    """An entry for each recording that could not be used."""
    return [{"load": e.load, "recording": e.source, "cause": e.cause} for e in recordings]


def _played(played: Played) -> Entry:
    recording = played.recording
    return {
        "recording": recording.source,
        **played.errors,
        "lowest_voltage": played.lowest,
        "unbalance": recording.unbalance,
        "rate": recording.rate,
        "window_cycles": played.cycles,
        "notes": list(recording.notes),
    }


def checked(load: CheckedLoad) -> Entry:
    """One load's entry after ``check``."""
    events = [
        _played(event.played)
        | {"verdict": event.verdict, "misfit": event.misfit, "power": event.sight.power}
        | {"doubt": event.doubt}
        for event in load.events
    ]
    return {
        "load": load.load,
        "verdict": load.verdict,
        "says_nothing_about": [subject for subject in SUBJECTS if not load.sight.shows(subject)],
        "would_have_shown": {"below": load.sight.below, "above": load.sight.above},
        "constants": {},
        "predictions": [],
        "recordings": events,
        "left_out": left_out(load.left_out),
        "model": load.model.constants,
    }


def fitted(load: FittedLoad) -> Entry:
    """One load's entry after ``fit``. Its verdict and its model are the start's."""
    entry = checked(load.start)
    if fit := load.fit:
        pairs = zip(fit.events, fit.estimate.misfits, strict=True)
        entry |= {
            "constants": {name: asdict(constant) for name, constant in load.constants.items()},
            "predictions": [_played(played) for played in load.predictions],
            "recordings": [_played(played) | {"misfit": misfit} for played, misfit in pairs],
            "median_errors": load.errors,
            "folds": load.folds,
            "fitted_model": dict(zip(DEFAULTS, fit.estimate.values.tolist(), strict=True)),
        }
    return entry


def dyr(loads: Sequence[FittedLoad]) -> str:
    """A CMLDBLU2 record for each load that was fitted. A line after a slash is a comment."""
    taken = {load.start.model.bus for load in loads}
    spare = (bus for bus in count(1) if bus not in taken)
    lines, written = [f"/ {SIGNATURE} {__version__}; report.md says how well it does.\n"], set()
    for load in loads:
        if load.fit is None:
            continue
        bus, name = load.start.model.bus, load.start.model.id
        if bus is None or bus in written:
            bus, label = next(spare), ascii(load.load)
            lines.append(f"/ No bus number is known for {label}: put its own in place of {bus}.\n")
        if load.is_no_better:
            lines.append("/ This record predicts no better than the one that it started from.\n")
        lines.append(composite_record(bus, name, load.fit.estimate.values.tolist()))
        written.add(bus)
    return "".join(lines)
