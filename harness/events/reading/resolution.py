"""How much detail a historian's rounding or compression has taken from a meter's signals."""

from collections.abc import Iterable

import numpy as np

from clmcheck.sim.readers.channel_table import Series

from .damage import level, rounding
from .meters import Column

_LARGEST_KINK = 0.03  # of a signal's level; a larger one is the event's own
_FEWEST_KINKS = 6


def resolution(columns: Iterable[Column]) -> float:
    """Return the most by which a voltage, current or P may be off for that, as a share of it."""
    shares = [0.0]
    for column in columns:
        role, size = column.role, abs(level(column.values))
        if role.quantity in ("V", "I", "PL") and role.part == "magnitude" and size > 0:
            digit = rounding(column.values)
            shares.append(max(digit / 2, _deadband(column.values, digit, size)) / size)
    return max(shares)


def _deadband(values: Series, digit: float, size: float) -> float:
    """Return the deadband of a signal that is written to `digit`, or 0 if it is not compressed.

    A historian keeps a point only when the signal has strayed by its deadband, and gives back
    flat or straight lines between those points. So each kink stands about that far from the line
    between its neighbours.
    """
    frames = np.flatnonzero(~np.isnan(values))
    x = values[frames]
    is_kink = np.abs(np.diff(x, 2)) > max(2.1 * digit, 1e-7 * size)
    if 2 * is_kink.sum() > len(is_kink):
        return 0.0
    kept = np.concatenate([[True], is_kink, [True]])
    t, x = frames[kept], x[kept]
    chords = x[:-2] + (x[2:] - x[:-2]) * (t[1:-1] - t[:-2]) / (t[2:] - t[:-2])
    kinks = np.abs(x[1:-1] - chords)
    kinks = kinks[kinks < _LARGEST_KINK * size]
    return float(np.median(kinks)) if len(kinks) >= _FEWEST_KINKS else 0.0
