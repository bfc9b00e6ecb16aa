"""Gauss-Newton steps toward the point of a space that best explains some recordings.

The cost of a point x is |r(x)|^2 + |x|^2, where r holds every recording's differences from the
model in standard deviations of their noise. Thresholds have no slope, so each step also tries
them at random.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy  # loads scipy.optimize only when it is first used

from .noise import Floats, Noise
from .player import Player
from .space import Space

_STRIDES = np.array([0, 0.25, 0.5, 1])[:, None]  # of a whole step
_RETRIED = 44  # points at the step's end with other thresholds
_SCATTERED = 32  # points with every held constant drawn afresh
_TRUSTED = 0.9  # of what a linear step would save
_STIFF = 1e5  # the weight that keeps the sum of the shares at its cap


class Witness(NamedTuple):
    """A recording, and the noise by which its differences from a model are weighed."""

    player: Player
    noise: Noise

    def residuals(self, space: Space, points: Floats) -> Floats:
        """The whitened differences (points, numbers) of the recording from each of `points`."""
        player = self.player
        return self.noise.whiten(player.measured - player.traces(space.sets(points)))

    def slopes(self, space: Space, point: Floats) -> tuple[Floats, Floats]:
        """The residuals (numbers,) at `point`, and how they fall along each axis (axes, numbers).

        A probe that trips a relay, or that cannot run, says nothing of the slope. So where one
        side changes far more than the other, the other alone counts.
        """
        probes = np.diag(space.probes)
        found = self.residuals(space, np.vstack([point, point + probes, point - probes]))
        here, ahead, behind = found[0], *np.split(found[1:], 2)
        sides = np.array([here - ahead, behind - here])
        sizes = np.nan_to_num(np.linalg.norm(sides, axis=2, keepdims=True), nan=np.inf)
        counts = sizes <= 2 * sizes.min(axis=0)
        slopes = (np.nan_to_num(sides) * counts).sum(axis=0) / counts.sum(axis=0)
        slopes[space.abrupt] = 0
        return here, slopes / space.probes[:, None]


class Trials(NamedTuple):
    """What some points cost, and what a linear step from each would do.

    Attributes
    ----------
    costs : array (points,)
        Infinite for a point that cannot run.
    saved : array (points,)
        How much of the cost that step would save.
    ends : array (points, axes)
        Where it would end, were there no bounds.
    """

    costs: Floats
    saved: Floats
    ends: Floats

    @property
    def promise(self) -> Floats:
        """The costs (points,) less most of what is `saved`, since no response is quite linear."""
        return self.costs - _TRUSTED * self.saved


class Tangent:
    """The cost near `point`, with the residuals taken as linear in every axis.

    Attributes
    ----------
    root : array (axes, axes)
        The lower Cholesky factor of the cost's curvature.
    """

    def __init__(self, witnesses: Sequence[Witness], space: Space, point: Floats) -> None:
        self._witnesses, self._space, self._point = witnesses, space, point
        curvature, self._pull, self._slopes = np.eye(len(point)), -point, []
        for witness in witnesses:
            here, slopes = witness.slopes(space, point)
            curvature += slopes @ slopes.T
            self._pull += slopes @ here
            self._slopes.append(slopes)
        self.root = np.linalg.cholesky(curvature)

    @property
    def covariance(self) -> Floats:
        """That of the best point (axes, axes), were there no bounds."""
        return np.asarray(scipy.linalg.cho_solve((self.root, True), np.eye(len(self.root))))

    def step(self, space: Space) -> Floats:
        """The step (axes,) to the least cost within `space`, which may have some axes pinned."""
        point, moving = self._point, space.low < space.high
        step = np.where(moving, 0.0, space.low - point)
        if not moving.any():
            return step
        bounds = (space.low - point)[moving], (space.high - point)[moving]
        rows, target = self.root.T, np.linalg.solve(self.root, self._pull) - step @ self.root
        step[moving] = scipy.optimize.lsq_linear(rows[:, moving], target, bounds, "bvls").x
        if space.is_capped and space.static_share(point + step) < 0:
            rows = np.vstack([rows, _STIFF * space.share_slopes])
            room = space.static_share(point + step * ~moving) - 1e-5
            target = np.append(target, _STIFF * room)
            step[moving] = scipy.optimize.lsq_linear(rows[:, moving], target, bounds, "bvls").x
        return step

    def trials(self, points: Floats) -> Trials:
        """Run `points` (points, axes), which may be far along the axes that have no slope."""
        costs, pulls = (points**2).sum(axis=1), -points
        for witness, slopes in zip(self._witnesses, self._slopes, strict=True):
            residuals = witness.residuals(self._space, points)
            costs += (residuals**2).sum(axis=1)
            pulls += np.nan_to_num(residuals) @ slopes.T
        steps = pulls @ self.covariance
        return Trials(np.nan_to_num(costs, nan=np.inf), (steps * pulls).sum(axis=1), points + steps)


def descend(
    witnesses: Sequence[Witness],
    space: Space,
    point: Floats,
    steps: int,
    explore: int = 0,
    seed: int = 0,
) -> Floats:
    """The point after so many `steps` from `point`.

    The first `explore` of them prefer a point that promises a low cost to one that has it, since
    the right side of a threshold matters more than constants that the next step can mend.
    """
    rng = np.random.default_rng(steps + 100 * seed)
    is_held = ~space.is_free
    for count in range(steps):
        tangent = Tangent(witnesses, space, point)
        strides = point + _STRIDES * tangent.step(space)
        # Each retry changes another share of the held thresholds, from a few to all.
        changed = rng.random((_RETRIED, len(point))) < rng.uniform(0.1, 1, (_RETRIED, 1))
        changed &= space.abrupt & is_held
        if count < explore:
            changed = np.vstack([changed, np.tile(is_held, (_SCATTERED, 1))])
        drawn = rng.uniform(space.low, space.high, changed.shape)
        points = np.vstack([strides, np.where(changed, drawn, strides[-1])])
        points = np.clip(points, space.low, space.high)
        trials = tangent.trials(points)
        point = points[np.argmin(trials.promise if count < explore else trials.costs)]
    return point
