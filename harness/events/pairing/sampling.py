"""Taking two aligned files at the same frames, with the same frames lost in both.

The files are compared at the slower one's frames, where only the faster needs interpolating.
Whatever is done after that, to reach the frames that are scored, is done to both alike.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from clmcheck.sim.errors import InputError
from clmcheck.sim.readers.channel_table import Series

from ..onset import LEVEL_SPAN
from ..reading.damage import Mask, held, last_received, rounding
from ..reading.recording import Recording
from ..wording import first_few
from .alignment import Alignment

LEAD = 0.1  # s of recording before the event, as in the study
_MOST_LOST = 1 / 3  # of a span's frames
_LONGEST_GAP = 0.35  # s; a third of a slow swing
_ON_FRAME = 0.02  # of a frame; so near to one, no interpolation is needed


@dataclass(frozen=True)
class Traces:
    """What a measure is given.

    Attributes
    ----------
    times : ndarray, shape (frames,)
        On the recording's clock, s.
    start, end : float
        Of the simulated event, on the same clock.
    measured, simulated : dict of str to ndarray, shape (places, frames)
        By quantity.
    """

    times: Series
    start: float
    end: float
    measured: dict[str, Series]
    simulated: dict[str, Series]


@dataclass(frozen=True)
class Sampler:
    """Takes `count` frames of some quantities, at `rate` a second, from LEAD before the event."""

    measured: Recording
    simulated: Recording
    quantities: Sequence[str]
    count: int
    rate: float

    @property
    def _slower(self) -> Recording:
        return min(self.measured, self.simulated, key=lambda each: round(each.rate, 2))

    def _frames(self, alignment: Alignment, margin: float = 0) -> tuple[Series, Series]:
        """Return the times to score, and the slower file's frames from `margin` s earlier."""
        step, first = 1 / self._slower.rate, self._slower.times[0]
        if self._slower is self.simulated:
            first += alignment.offset
        anchor = first + step * math.floor((alignment.start - first) / step + _ON_FRAME)
        times = anchor + (np.arange(self.count) - math.floor(LEAD * self.rate + 1e-6)) / self.rate
        low = math.floor((times[0] - margin - anchor) / step + _ON_FRAME)
        high = math.ceil((times[-1] - anchor) / step - _ON_FRAME)
        return times, anchor + step * np.arange(low, high + 1)

    def _sample(
        self,
        alignment: Alignment,
        places: list[str],
        times: Series,
        take: Callable[[Series, Series], Series],
    ) -> Series:
        """Return what `take` gives of each file at some times: (2, quantities, places, times)."""
        return np.array(
            [
                [
                    take(
                        np.array([file.channels[f"{quantity}:{place}"] for place in places]),
                        (times - offset - file.times[0]) * file.rate,
                    )
                    for quantity in self.quantities
                ]
                for file, offset in ((self.measured, 0), (self.simulated, alignment.offset))
            ]
        )

    def _lost(self, alignment: Alignment, places: list[str]) -> tuple[Series, Mask]:
        times = self._frames(alignment)[1]
        return times, np.isnan(
            self._sample(alignment, places, times, _interpolate).sum(axis=(0, 1))
        )

    def too_damaged(self, alignment: Alignment, places: list[str]) -> dict[str, str]:
        """Return why each place that has lost too many frames cannot be scored.

        Raises
        ------
        InputError
            If the span holds no event, or a file ends before it does.
        """
        self._check_span(alignment)
        times, lost = self._lost(alignment, places)
        causes = {}
        for place, is_lost in zip(places, lost, strict=True):
            age = np.abs(times - times[last_received(is_lost)])
            # A fast recording can spare the frames between those that are scored.
            share = 1 if is_lost.all() else (age > 0.99 / self.rate).mean()
            if share > _MOST_LOST:
                causes[place] = f"{share:.0%} of its frames in the span are lost, zero or frozen"
            elif age.max() > _LONGEST_GAP:
                causes[place] = (
                    f"its frames are lost, zero or frozen for {age.max():.2f} s after "
                    f"{times[age.argmax()] - age.max():.2f} s"
                )
        return causes

    def _check_span(self, alignment: Alignment) -> None:
        first = alignment.start - LEAD
        span = (self.count - 1) / self.rate
        if span < LEAD + 0.99 / min(self._slower.rate, self.rate):
            raise InputError(f"the span ends before the event, which comes {LEAD:g} s into it")
        for file, offset in ((self.measured, 0), (self.simulated, alignment.offset)):
            # A few frames short is no worse than lost.
            if (length := file.times[-1] + offset - first) < span - LEAD - 1e-6:
                raise InputError(
                    f"{file.source} ends {length - LEAD:.2f} s after its event, and so is shorter "
                    f"than the span; use --span={math.floor(length * 10 + 1e-6) / 10:g} or less"
                )

    def say_what_is_lost(self, alignment: Alignment, places: list[str]) -> None:
        """Add notes on the frames that are lost, and on a rate below that of the score."""
        if self._slower.rate < 0.99 * self.rate:
            self._slower.say(
                f"It has {self._slower.rate:g} frames/s, so both files were compared at that rate "
                f"and interpolated to {self.rate:g}. A threshold for another rate may not hold."
            )
        times, lost = self._lost(alignment, places)
        if damaged := [place for place, row in zip(places, lost, strict=True) if row.any()]:
            where = "" if damaged == places else f" at {first_few(damaged)}"
            frames = times[lost.any(axis=0)]
            self.measured.say(
                f"Frames are lost{where}: {len(frames)} in the span, the first at "
                f"{frames[0]:.3f} s. Each repeats the one before it, in the simulation too."
            )

    def traces(
        self,
        alignment: Alignment,
        places: list[str],
        *,
        bridged: bool = False,
        lenient: bool = False,
    ) -> Traces:
        """Return the traces of some places, none of which is too damaged.

        A lost frame repeats the one before it, as in the study. If they are `bridged`, the
        simulation keeps its own value there, and the recording differs from it as it does on
        either side of the gap. If they are `lenient`, the recording is moved toward the simulation
        by as much as its rounding, and the interpolation of either file, may have moved it away.
        """
        # If the span's first frames are lost, they repeat one from before it, not from the event.
        times, base = self._frames(alignment, margin=LEVEL_SPAN)
        both = self._sample(alignment, places, base, _interpolate)
        is_lost = np.isnan(both.sum(axis=(0, 1))) | alignment.straddles(base)
        if "ANG" in self.quantities:  # each angle is taken against all the others
            is_lost |= is_lost.any(axis=0)
        if lenient:
            slack = self._sample(alignment, places, base, _interpolation_error).sum(axis=0)
            slack += np.array(
                [
                    [
                        [rounding(self.measured.channels[f"{quantity}:{place}"]) / 2]
                        for place in places
                    ]
                    for quantity in self.quantities
                ]
            )
            both[0] = np.clip(both[1], both[0] - slack, both[0] + slack)
        if bridged:
            own = held(both[1])
            gaps = np.where(is_lost, np.nan, both[0] - both[1])
            filled = np.array([own + np.apply_along_axis(_bridge, -1, gaps), own])
        else:
            filled = np.take_along_axis(both, last_received(is_lost)[None, None], axis=-1)
        positions = np.clip((times - base[0]) * self._slower.rate, 0, len(base) - 1)
        x, y = (dict(zip(self.quantities, _interpolate(f, positions), strict=True)) for f in filled)
        return Traces(times, alignment.start, alignment.end, x, y)


def _interpolation_error(traces: Series, positions: Series) -> Series:
    """Return how far off `_interpolate` may be: up to half the traces' bend, midway."""
    bends = np.nan_to_num(np.abs(np.diff(traces, 2, prepend=np.nan, append=np.nan)))
    before = np.floor(positions).astype(np.intp)
    low, high = (bends.take(frames, axis=-1, mode="clip") for frames in (before, before + 1))
    share = positions - before
    return np.asarray(2 * share * (1 - share) * np.maximum(low, high))


def _bridge(values: Series) -> Series:
    known = np.flatnonzero(~np.isnan(values))
    return np.asarray(np.interp(np.arange(len(values)), known, values[known]))


def _interpolate(traces: Series, positions: Series) -> Series:
    """Return traces (..., frames) between their frames; NaN beside a NaN or past an end."""
    nearest = np.rint(positions)
    positions = np.where(np.abs(positions - nearest) <= _ON_FRAME, nearest, positions)
    before, after = np.floor(positions).astype(np.intp), np.ceil(positions).astype(np.intp)
    low, high = (traces.take(frames, axis=-1, mode="clip") for frames in (before, after))
    is_inside = (before >= 0) & (after < traces.shape[-1])
    return np.where(is_inside, low + (positions - before) * (high - low), np.nan)
