"""Fitting thresholds, such as a stall's voltage and delay, which have no slope to follow."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .descent import Tangent, Witness
from .noise import Floats
from .space import Space

_TRIALS = 192
_MARGIN = 0.2  # of a unit: the trials have gaps, and the voltage is in doubt
# Other thresholds explain the recordings as well, up to this rise in cost and this share of it.
_AS_GOOD, _AS_GOOD_SHARE = 12.0, 0.1
_TENABLE = 3.0  # times the least sum of squares; a stall that is missed or made up leaves more


class Thresholds(NamedTuple):
    """The values of the free thresholds that explain some recordings. Each array is (axes,).

    Attributes
    ----------
    best
        The point with them in the middle of those values.
    settled
        The same, but with them at their start if the recordings do not rule that out.
    low, high
        The ends of those values.
    shifts
        The variance that they give the other constants, since a stall that comes earlier passes
        for a larger one.
    is_tenable
        Whether the point's own thresholds do nearly as well as any.
    """

    best: Floats
    settled: Floats
    low: Floats
    high: Floats
    shifts: Floats
    is_tenable: bool


def thresholds_near(witnesses: Sequence[Witness], space: Space, point: Floats) -> Thresholds:
    """Try the `point` (axes,) with other free thresholds.

    The `witnesses` must have rough noise. Where a model is on the brink of stalling, the full noise
    holds the whole stall as one of its patterns, and so cannot tell a stall from none.
    """
    drawn = np.random.default_rng(0).uniform(space.low, space.high, (_TRIALS, len(point)))
    # From near to far, so that a narrow interval is found as well as a wide one.
    others = point + np.sqrt(np.linspace(0, 1, _TRIALS))[:, None] * (drawn - point)
    others[-_TRIALS // 3 :] = drawn[-_TRIALS // 3 :]
    points = np.where(space.abrupt & space.is_free, [point, space.origin, *others], point)
    trials = Tangent(witnesses, space, point).trials(points)
    # The noise excuses much at a sag's edges, and slopes from a load that stalls promise a stall to
    # one that does not. Only the plain differences always show whether a stall is missed.
    sets, left = space.sets(points), np.zeros(len(points))
    for player, _ in witnesses:
        left += ((player.measured - player.traces(sets)) ** 2).sum(axis=(1, 2))
    is_tenable = left <= _TENABLE * np.nanmin(left)
    least = trials.promise[is_tenable].min()
    is_good = is_tenable & (trials.promise <= least * (1 + _AS_GOOD_SHARE) + _AS_GOOD)
    good = points[is_good]
    best = good[np.argmin(((good - good.mean(axis=0)) ** 2).sum(axis=1))]
    return Thresholds(
        best=best,
        settled=points[1] if is_good[1] else best,
        low=good.min(axis=0) - _MARGIN,
        high=good.max(axis=0) + _MARGIN,
        shifts=((trials.ends[is_good] - trials.ends[0]) ** 2).mean(axis=0),
        is_tenable=bool(is_tenable[0]),
    )
