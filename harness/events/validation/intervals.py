"""From the best point of a fit to each constant's value and interval, or to "undetermined"."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from clmcheck.sim.models.loads import constants
from clmcheck.sim.models.loads.constants import Sets

from .descent import Tangent, Witness, descend
from .noise import Floats
from .space import Space
from .thresholds import Thresholds, thresholds_near

# Standard deviations to each end of a 95% interval. The response is not quite linear over one,
# least of all where a sag is deep enough to stall motors.
_REACH = 2.4
_STALLING, _STALL_WIDENING = 0.6, 1.8  # pu, and the factor on every interval
_NARROW = 0.7  # of its spread: an interval that reaches further says little that is new
# The least standard deviation, in units. A relay's chatter can pass for a slope, and so for finer
# knowledge, and a relay that play-in misjudges is made up for by the stalled motors or an inertia.
_FINEST_SHARE, _FINEST_OTHER = 0.025, 0.1
_MISSED = 1.0  # the rise in cost by which a constant earns its place: one standard deviation


@dataclass(frozen=True)
class Constant:
    """One constant of a fitted load.

    Attributes
    ----------
    start, value
        Before the fit, and after it.
    low, high
        Its 95% interval, or the ends of its range if it is not determined.
    determined
        Whether the recordings bear on it. If not, `value` is `start`.
    """

    start: float
    value: float
    low: float
    high: float
    determined: bool


def _intervals(
    tangent: Tangent, space: Space, point: Floats, thresholds: Thresholds, lowest: float
) -> tuple[Floats, Floats]:
    """The two ends of the `point`'s interval along each axis."""
    finest = np.where(space.share_slopes > 0, _FINEST_SHARE, _FINEST_OTHER)
    reach = _REACH * np.sqrt(tangent.covariance.diagonal() + thresholds.shifts + finest**2)
    reach *= _STALL_WIDENING if lowest < _STALLING else 1
    return (
        np.where(space.abrupt, thresholds.low, point - reach),
        np.where(space.abrupt, thresholds.high, point + reach),
    )


def _undetermined(
    tangent: Tangent, space: Space, point: Floats, is_wide: NDArray[np.bool_]
) -> tuple[NDArray[np.bool_], Floats]:
    """The free axes that go back to their start, and the best point with them there.

    Each has a wide interval, and is not missed. They go one by one, since of two constants that
    can stand in for each other, one is needed.
    """
    back = np.zeros(len(point), bool)
    nearest, cost = point, tangent.trials(point[None]).costs[0]
    for axis in np.argsort(abs(point)):
        if is_wide[axis] and not space.abrupt[axis]:
            back[axis] = True
            pinned = space.pinned(back, space.origin).pinned(space.abrupt, point)
            # The others make up for it, or stay; the response is not always linear enough to tell.
            trials = np.array([point + tangent.step(pinned), np.where(back, 0, nearest)])
            costs = tangent.trials(trials).costs
            back[axis] = costs.min() < cost + _MISSED
            if back[axis]:
                nearest, cost = trials[costs.argmin()], costs.min()
    return back | (is_wide & space.abrupt & (point == 0)), nearest


def settle(
    witnesses: Sequence[Witness], rough: Sequence[Witness], space: Space, best: Floats
) -> tuple[Sets, dict[str, Constant]]:
    """The set (133,) to give the user, and its free constants by name.

    `best` (axes,) is the best point under the `witnesses`, and `rough` are the same recordings with
    rough noise. In the set, the held constants and the undetermined ones are back at their start.
    """
    tangent = Tangent(witnesses, space, best)
    lowest = min(witness.player.lowest for witness in witnesses)
    thresholds = thresholds_near(rough, space, best)
    low, high = _intervals(tangent, space, best, thresholds, lowest)
    best = thresholds.settled
    is_wide = space.is_free & (high - low > 2 * _NARROW) & (low <= 0) & (high >= 0)
    is_back, best = _undetermined(tangent, space, best, is_wide)
    is_determined = space.is_free & ~is_back

    # With the rest at their start, these make up for that as far as their intervals allow.
    low, high = np.maximum(low, space.low), np.minimum(high, space.high)
    point = space.under_cap(np.where(is_determined, best, 0), is_determined)
    low, high = np.minimum(low, point), np.maximum(high, point)
    inner = replace(space, low=(low + point) / 2, high=(high + point) / 2)
    point = descend(witnesses, inner.pinned(~is_determined | space.abrupt, point), point, steps=2)
    # With the held constants at their given values, a stall may come or go. The fit must keep it.
    final = thresholds_near(rough, space, point)
    if not final.is_tenable:
        point, is_determined = final.best, is_determined | (space.abrupt & space.is_free)
        low, high = np.minimum(low, point), np.maximum(high, point)

    ends = np.where(is_determined, [low, high], [space.low, space.high])
    figures = space.values(np.vstack([space.origin, point, ends]))
    fitted = {}
    for axis, column in enumerate(constants.columns(space.free)):
        start, value, least, most = figures[:, column].tolist()
        fitted[space.free[axis]] = Constant(
            start=start, value=value, low=least, high=most, determined=bool(is_determined[axis])
        )
    return figures[1], fitted
