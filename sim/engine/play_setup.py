"""Making a rebuilt voltage into time steps, and dealing sets of constants into lanes."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import pmu
from ..models.loads import constants
from . import play_steps
from .edges import Floats, Phasors
from .lanes import Real
from .play_steps import Drive
from .processor import LANES
from .rebuild import Voltage
from .schedule import SHORTEST_STEP
from .tables import Indices, zeros

# Until this long after a switching (s), the step is this share of the longest.
GRADES = ((0.02, 1 / 8), (0.12, 1 / 4), (0.3, 1 / 2))
STABLE = 0.85  # of the step at which a motor's slip becomes unstable


class Stage(NamedTuple):
    """All that play-in needs beside the voltage."""

    times: Floats  # of the frames, s from the first
    window: float  # s
    step: float  # the longest, s
    level: float  # the voltage before the event, pu
    drift: float  # how fast its angle then turns, rad/s
    demand: complex  # the power then, MW + j Mvar
    w0: float  # rad/s


@lru_cache(maxsize=8)
def _graded(step: float, longest: float) -> Floats:
    """The ends of the short steps after a switching, s. The first two have no length."""
    ages = [0.0, 0.0]
    for until, share in GRADES:
        h = min(step * share, longest)
        ages += [ages[-1] + h * k for k in range(1, math.ceil((until - ages[-1]) / h - 1e-6) + 1)]
    return np.array(ages)


def _steps(bounds: list[float], step: float, longest: float) -> tuple[Floats, NDArray[np.intp]]:
    """The end of each step (s), and the switchings by then; those are the inner `bounds`."""
    parts: list[Floats] = []
    for start, end in pairwise(bounds):
        short = start + (_graded(step, longest) if parts else np.zeros(1))
        ends = np.concatenate([short, np.arange(short[-1] + longest, end, longest)])
        parts.append(np.append(ends[ends <= end], end))
    return np.concatenate(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])


def _drive(stage: Stage, voltage: Voltage, ceiling: float) -> Drive:
    """The `voltage` in steps of at most `ceiling` seconds, and as short as the frames resolve."""
    last = stage.times[-1] + stage.window / 2
    switchings = [min(max(edge.time, 0), last) for edge in voltage.edges]
    longest = min(ceiling, max(voltage.period, stage.window / 4))
    ends, switched = _steps([0.0, *switchings, last], stage.step, longest)
    # The models start at rest at nominal frequency, so the grid's steady offset is taken out.
    played = voltage.at(ends, switched) * np.exp(-1j * stage.drift * ends)
    band = pmu.band(ends, stage.times, stage.window)
    return Drive(
        h=np.diff(ends, prepend=0.0),
        voltage=played,
        window=band,
        shown=pmu.apply(band, played),
        rest=complex(stage.level * played[0] / abs(played[0])),
        demand=stage.demand,
        w0=stage.w0,
    )


class Drives(dict[float, Drive]):
    """One voltage as a drive for each ceiling on the step (s), made when it is first needed."""

    def __init__(self, stage: Stage, voltage: Voltage) -> None:
        self.stage, self._voltage = stage, voltage

    def __missing__(self, ceiling: float) -> Drive:
        return self.setdefault(ceiling, _drive(self.stage, self._voltage, ceiling))


def _run(drive: Drive, sets: constants.Sets, rows: Indices, powers: Phasors) -> Floats:
    """Play those `rows` of `sets` into `powers`. Returns the longest step (s) that each allows."""
    batches = math.ceil(len(rows) / LANES)
    padded = constants.by_part(sets[np.resize(rows, batches * LANES)])
    table, limits = zeros(batches, padded.shape[1]), zeros(batches, Real)
    table[:] = padded.reshape(batches, LANES, -1).mT
    play_steps.play_sets(drive, table, rows, play_steps.scratch(drive), powers, limits)
    return limits.ravel()[: len(rows)]


def play(drives: Drives, sets: constants.Sets) -> Phasors:
    """P + jQ (sets, frames) of the `sets`, NaN for one that is unusable or cannot start."""
    stage = drives.stage
    powers = np.empty((len(sets), len(stage.times)), complex)
    unusable = list(constants.complaints(sets) if stage.demand.real > 0 else range(len(sets)))
    pending = np.delete(np.arange(len(sets)), unusable)
    sets, ceiling = constants.in_effect(sets), stage.step
    # A light motor needs shorter steps. It gets them alone, so that no set affects another.
    while len(pending) and ceiling >= min(SHORTEST_STEP, stage.step):
        limits = _run(drives[ceiling], sets, pending, powers)
        pending, ceiling = pending[STABLE * limits < ceiling], ceiling / 2
    powers[[*unusable, *pending]] = complex(math.nan, math.nan)
    return powers
