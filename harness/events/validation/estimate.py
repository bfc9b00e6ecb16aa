"""The one set of constants that best explains several recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from clmcheck.sim.models.loads import constants
from clmcheck.sim.models.loads.constants import SHARES, Sets

from ...fitting.search import search
from .descent import Tangent, Witness, descend
from .intervals import Constant, settle
from .misfit import Misfit, misfit
from .noise import Floats
from .player import MANY_RELAYS, RELAYS_ACT, SHAKING_MARGIN, Player
from .ranges import ADVISED, FURTHER
from .space import Space
from .thresholds import thresholds_near

_SEARCHED = 2.0  # spreads from its start, over which the search looks for a constant
_BUDGET = 640  # sets; it need only find the right valley, which least squares then descends
_DESCENTS = 3  # where many relays act
_FOREIGN_SHAPES = 16  # independent numbers, to which what no composite can follow is taken to come
_LAGGING = 0.95  # a power factor
_SAG = 0.95  # pu


@dataclass(frozen=True, eq=False)
class Estimate:
    """A fitted load.

    Attributes
    ----------
    values : array (133,)
        All its constants, in the order of a DYR record.
    constants
        Those that were free, by name.
    misfits
        For each recording, above 1 if no such load explains it.
    """

    values: Sets
    constants: dict[str, Constant]
    misfits: tuple[float, ...]


def _as_they_act(values: Sets) -> Sets:
    """The set (133,) with its shares divided by their sum, if that is more than 1."""
    shares = constants.columns(tuple(SHARES))
    acting = values.copy()
    acting[shares] = constants.in_effect(values[None])[0, shares]
    return acting


def searched(players: Sequence[Player], start: Sets, free: Sequence[str]) -> Sets:
    """The set (133,) at which the search ends that minimises ``transient``."""
    space, where = Space.around(start, free=free), constants.columns(tuple(free))
    ends = space.values(np.clip([space.low, space.high], -_SEARCHED, _SEARCHED))[:, where]
    found = search(
        predict=lambda values: [p.traces(constants.many(start, values)) for p in players],
        errors=lambda traces: sum(p.errors(t) for p, t in zip(players, traces, strict=True)),
        noise=[p.levels()[0] for p in players],
        start=dict(zip(free, start[where].tolist(), strict=True)),
        bounds={name: (low, high) for name, (low, high) in zip(free, ends.T, strict=True)},
        budget=_BUDGET,
    )
    return _as_they_act(constants.with_values(start, found.values))


def _with_foreign(player: Player, model: Sets) -> Witness:
    """The recording with noise enough to cover all that the `model` leaves.

    A real load is no composite load. Where that shows, the fit comes near to plain least squares,
    and a recording counts for less the more of it is unexplained.
    """
    left = ((player.measured - player.traces(model)) ** 2).sum()
    return Witness(player, player.noise(model, foreign=left / _FOREIGN_SHAPES))


def _without_shaking(player: Player, model: Sets) -> Witness:
    """The recording with noise that hides how the voltage's own noise shakes the `model`.

    The real load never felt that noise. Left to count, it favours the motors that shake least, and
    so takes the inertias and the shares away from the truth, most of all in slight events.
    """
    return Witness(player, player.noise(model, shaking=SHAKING_MARGIN))


def _rough(players: Sequence[Player], model: Sets) -> list[Witness]:
    return [Witness(player, player.noise(model, rough=True)) for player in players]


def _misfits(players: Sequence[Player], model: Sets) -> list[Misfit]:
    return [misfit(Witness(player, player.noise(model)), model) for player in players]


def _is_foreign(players: Sequence[Player], misfits: Sequence[Misfit]) -> bool:
    """Whether half of the sags or more are unexplained.

    Only those count in which no relay acts, if there are any: play-in may misjudge a relay, and a
    slight event is too easy to explain.
    """
    is_sag = np.array([RELAYS_ACT <= player.lowest < _SAG for player in players])
    unexplained = np.array([found.worst > 1 for found in misfits])
    return bool(unexplained[is_sag | ~is_sag.any()].mean() >= 0.5)


class _Best(NamedTuple):
    """The best point of a space, the noise that it is best under, and each recording's misfit."""

    space: Space
    point: Floats
    witnesses: list[Witness]
    misfits: list[Misfit]


def _entered(start: Sets, free: Sequence[str], near: Sets) -> tuple[Space, Floats]:
    space = replace(Space.around(start, free=free), is_capped=True)
    return space, space.under_cap(space.point(near), space.is_free)


def _as_composite(players: Sequence[Player], space: Space, point: Floats) -> _Best:
    """The best point, if the load is a composite load."""
    rough = _rough(players, space.sets(point)[0])
    # Each descent may end on a wrong side of some relay, so a deep sag takes several.
    ends = []
    for seed in range(_DESCENTS if min(p.lowest for p in players) < MANY_RELAYS else 1):
        end = descend(rough, space, point, steps=2, explore=2, seed=seed)
        end = thresholds_near(rough, space, end).best
        ends.append(descend(rough, space, end, steps=3, explore=1, seed=seed))
    point = ends[Tangent(rough, space, point).trials(np.array(ends)).costs.argmin()]
    model = space.sets(point)[0]
    # A recording that is far off all the same has had a relay misjudged, and must not rule.
    witnesses = [
        _with_foreign(player, model) if found.rest > 1 else _without_shaking(player, model)
        for player, found in zip(players, _misfits(players, model), strict=True)
    ]
    point = descend(witnesses, space, point, steps=3)
    return _Best(space, point, witnesses, _misfits(players, space.sets(point)[0]))


def _as_foreign(players: Sequence[Player], space: Space, point: Floats) -> _Best:
    """The best point, if the load is not."""
    if "PFs" in space.free:
        # At a power factor of 1 the static load has no Q, so the shape of that Q has no slope.
        model = space.sets(point)[0]
        if model[constants.columns(("PFs",))] > _LAGGING:
            point = space.point(constants.with_values(model, {"PFs": _LAGGING}))
    for _ in range(2):
        witnesses = [_with_foreign(player, space.sets(point)[0]) for player in players]
        point = descend(witnesses, space, point, steps=3)
    return _Best(space, point, witnesses, _misfits(players, space.sets(point)[0]))


def estimate(
    players: Sequence[Player], start: Sets, free: Sequence[str] | None, near: Sets
) -> Estimate:
    """Fit the set `start` (133,), from the set `near` that a search found.

    With `free` as None, it frees what is ``ADVISED``, and what is ``FURTHER`` too if that cannot
    explain the recordings. The other constants may be off by the usual tolerance, which widens the
    intervals, but they keep the values that they were given.
    """
    start = _as_they_act(start)
    best = _as_composite(players, *_entered(start, free or ADVISED, near))
    if _is_foreign(players, best.misfits):
        near = best.space.sets(best.point)[0]
        best = _as_foreign(players, *_entered(start, free or (*ADVISED, *FURTHER), near))
    rough = _rough(players, best.space.sets(best.point)[0])
    values, fitted = settle(best.witnesses, rough, best.space, best.point)
    return Estimate(values, fitted, tuple(found.worst for found in best.misfits))
