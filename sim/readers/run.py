"""The channels of one exported run, and their values at any times."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..clock import SAME_TIME
from ..errors import InputError
from .channel_table import Series

_NAMES_SHOWN = 20


@dataclass(frozen=True, eq=False)
class Run:
    """The channels of one file, under our names and in our units."""

    source: str
    _times: Series = field(repr=False)
    _channels: dict[str, Series] = field(repr=False)
    _problems: dict[str, str] = field(repr=False)  # why a channel cannot be used, if it is needed

    @property
    def names(self) -> tuple[str, ...]:
        """The channels in the file, such as ``V:101`` and ``P:101-102-1``."""
        return tuple(self._channels)

    @property
    def rows(self) -> int:
        """How many rows of values the file has."""
        return len(self._times)

    @property
    def start(self) -> float:
        """The first time, in seconds."""
        return float(self._times[0])

    @property
    def end(self) -> float:
        """The last time, in seconds."""
        return float(self._times[-1])

    def sample(self, names: Sequence[str], times: ArrayLike) -> NDArray[np.float64]:
        """Return channels at the given times, interpolated linearly between rows.

        A frame at a switching instant, which the file repeats, holds the value before it.

        Parameters
        ----------
        names : sequence of str
        times : array_like, shape (frames,)
            Seconds, on the file's clock.

        Returns
        -------
        ndarray, shape (len(names), frames)
            V in pu, ANG in degrees and unwrapped, F in Hz, powers in MW and Mvar.

        Raises
        ------
        InputError
            If a channel is missing or holds a bad cell, or the run does not span the times.
        """
        keys = [name.upper() for name in names]
        if missing := [key for key in keys if key not in self._channels]:
            more = len(missing) - _NAMES_SHOWN
            listed = ", ".join(missing[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
            raise InputError(f"{self.source}: missing channels: {listed}")
        for key in keys:
            if key in self._problems:
                raise InputError(self._problems[key])
        values = np.array([self._channels[key] for key in keys]).reshape(-1, len(self._times))
        frames = np.asarray(times, dtype=np.float64)
        if np.array_equal(frames, self._times):
            return values
        before, after, weight = self._locate(frames)
        return values[:, before] + weight * (values[:, after] - values[:, before])

    def _locate(self, frames: Series) -> tuple[NDArray[np.intp], NDArray[np.intp], Series]:
        """Return the rows on either side of each frame, and the weight of the later one."""
        t = self._times
        gaps = np.diff(t)
        step = float(np.median(gaps[gaps > 0])) if gaps.any() else 0.0
        # How far the clock may be off at each row: times are printed to four decimals or six
        # digits, and a single-precision sum gains up to 2^-24 of itself at every step.
        drift = 5e-5 + (t - t[0]) * (5e-6 + 2.0**-24 * np.arange(len(t)))
        drift = np.maximum(np.minimum(drift, step / 2), SAME_TIME)
        if not ((frames >= t[0] - drift[0]) & (frames <= t[-1] + drift[-1])).all():
            raise InputError(
                f"{self.source}: the run is shorter than the times asked for; it spans "
                f"{t[0]:g} s to {t[-1]:g} s, and {frames.min():g} s to {frames.max():g} s is needed"
            )

        # The first row at or past each frame: of a repeated instant, the row before the switching.
        after = np.minimum(np.searchsorted(t, frames - SAME_TIME), len(t) - 1)
        before = np.where(t[after] - frames <= SAME_TIME, after, np.maximum(after - 1, 0))

        # A frame just past a switching is at it, if the clock's error explains the difference.
        repeated = np.concatenate([[False], gaps <= 1e-3 * step])
        first_row = np.maximum.accumulate(np.where(repeated, 0, np.arange(len(t))))
        late = frames - t[before]
        at_switching = repeated[before] & (late <= drift[before]) & (late != 0)
        before = np.where(at_switching, first_row[before], before)
        after = np.where(at_switching, before, after)

        span = t[after] - t[before]
        weight = np.divide(late, span, out=np.zeros(len(frames)), where=span > 0)
        return before, after, weight
