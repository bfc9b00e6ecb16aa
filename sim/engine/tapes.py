"""Turning a quantity's values at the steps into frames, and frames into one trace for each run.

A frame is a weighted sum of the values at some steps: of one step for a plain sample, and of all
those under a PMU's window otherwise. Frames are summed as lanes in a small ring, and leave it in
blocks of LANES.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import pmu
from .calls import Call, bind
from .lanes import Real, equation
from .processor import LANES
from .schedule import Schedule
from .tables import Indices, Table, aligned, get_real, put, stream_lane, zeros


class Taps(NamedTuple):
    """The share that each step has in each frame. Step k has taps starts[k] to starts[k + 1]."""

    starts: Indices
    frame: Indices  # for each tap
    weight: NDArray[np.float64]
    opens: NDArray[np.bool_]  # whether it is its frame's first tap
    completes: NDArray[np.bool_]  # whether it is the last tap of a block of frames
    ready: NDArray[np.float64]  # for each frame, the time of its last step, s
    ring: int  # how many frames can be under way at once

    @property
    def step(self) -> Indices:
        """The step of each tap."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


def taps(steps: Schedule, frames: int, rate: float, window: float) -> Taps:
    """The taps of the first `frames` frames, through a triangle `window` s long (0 for none)."""
    if window:
        band = pmu.band(steps.time, np.arange(frames) / rate, window)
        by_step = np.argsort(band.columns, kind="stable")
        kept = by_step[band.weights[by_step] > 1e-12]  # the rest is rounding
        step, weight = band.columns[kept], band.weights[kept]
        frame = np.repeat(np.arange(frames), np.diff(band.starts))[kept]
    else:
        step, frame, weight = np.flatnonzero(steps.frame >= 0), np.arange(frames), np.ones(frames)
    tap = np.arange(len(frame))
    first, last = np.full(frames, len(tap)), np.zeros(frames, np.int64)
    np.minimum.at(first, frame, tap)
    np.maximum.at(last, frame, tap)
    ends_block = (frame % LANES == LANES - 1) | (frame == frames - 1)
    # Every frame from the oldest block not yet complete to the newest opened needs a place.
    unfinished = np.searchsorted(last, first) // LANES * LANES
    under_way = int((np.arange(frames) - unfinished).max()) + 1
    return Taps(
        starts=np.searchsorted(step, np.arange(step[-1] + 2)),
        frame=frame,
        weight=weight,
        opens=tap == first[frame],
        completes=ends_block & (tap == last[frame]),
        ready=steps.time[step[last]],
        ring=LANES * math.ceil(under_way / LANES),
    )


class Tape:
    """One quantity at some items, such as buses.

    Attributes
    ----------
    traces : array (runs, places, items, frames rounded up to whole blocks)
    """

    def __init__(self, taps: Taps, runs: int, shape: tuple[int, int]) -> None:
        frames = len(taps.ready)
        self._taps, self._ring = taps, zeros(taps.ring * math.prod(shape), Real)
        self.traces = aligned(runs, *shape, frames + -frames % LANES, fill=np.empty)

    def bind(self, source: Table, rows: Indices, runs: slice) -> Call:
        """The call that records the `rows` of `source`, whose lanes are those `runs`."""
        return bind(_record, self._taps, source, rows, self._ring, self.traces[runs])


@equation
def _flush(ring: Table, start: int, traces: NDArray[np.float64], first: int) -> None:
    """Move the block that starts at row `start` of the ring, and at frame `first`."""
    runs, items, length = len(traces), traces.shape[1] * traces.shape[2], traces.shape[3]
    for item in range(items):
        for run in range(runs):
            target = (run * items + item) * length + first
            stream_lane(ring, start + item, items, run, traces, target)


def _record(
    k: int, taps: Taps, source: Table, rows: Indices, ring: Table, traces: NDArray[np.float64]
) -> None:
    for tap in range(taps.starts[k], taps.starts[k + 1]):
        frame, weight, opens = taps.frame[tap], taps.weight[tap], taps.opens[tap]
        start = frame % taps.ring * len(rows)
        for item in range(len(rows)):
            value = weight * get_real(source, rows[item])
            if not opens:
                value += get_real(ring, start + item)
            put(ring, start + item, value)
        if taps.completes[tap]:
            first = frame - frame % LANES
            _flush(ring, first % taps.ring * len(rows), traces, first)
