"""Fitting one load, and predicting recordings that it was not fitted to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clmcheck.sim.models.loads.constants import Sets

from ..loads import LoadRecording
from .checking import CheckedLoad
from .estimate import Estimate, estimate, searched
from .intervals import Constant
from .played import Played
from .player import Player, parts
from .ranges import ADVISED
from .window import USUAL, candidates, likeliest

FOLDS = 3  # a fixed number, so that the work grows only in proportion to the recordings
FEWEST_TO_HOLD_OUT = 3
MODELS = ("start", "fitted", "static")
_STATIC_PULL = 1e-3  # toward constant admittance, for shares that the events cannot tell apart


class Static(NamedTuple):
    """A static load's shares, each of P + j that of Q. The rest is constant admittance."""

    power: complex
    current: complex


@dataclass(frozen=True, eq=False)
class Fit:
    """One fit to some recordings, and its predictions of others.

    Each recording is beside the models ``start``, ``fitted`` and ``static``.
    """

    estimate: Estimate
    static: Static
    events: tuple[Played, ...]
    predictions: tuple[Played, ...]


@dataclass(frozen=True, eq=False)
class FittedLoad:
    """One load's fitted model.

    Attributes
    ----------
    start
        The starting model, with the verdict of ``check`` on it.
    fit
        The fit to all its recordings, or None if none could be used.
    predictions
        Recordings beside models that were not fitted to them.
    folds
        In how many groups its own recordings were held out for that; 0 if they were not.
    """

    start: CheckedLoad
    fit: Fit | None
    predictions: tuple[Played, ...]
    folds: int

    @property
    def load(self) -> str:
        """Its bus number or name."""
        return self.start.load

    @property
    def constants(self) -> dict[str, Constant]:
        """Those that were free, by name."""
        return self.fit.estimate.constants if self.fit else {}

    @property
    def errors(self) -> dict[str, float]:
        """The median prediction error of each of `MODELS`; empty if nothing was predicted."""
        if not self.predictions:
            return {}
        return {m: float(np.median([p.errors[m] for p in self.predictions])) for m in MODELS}

    @property
    def is_no_better(self) -> bool:
        """Whether it predicts no better than the start, to the two decimals that are reported."""
        errors = self.errors
        return bool(errors) and round(errors["fitted"], 2) >= round(errors["start"], 2)


def fit_static(players: Sequence[Player]) -> Static:
    """The static load with the least sum of squared prediction errors. They are linear in it."""
    rows, targets = [_STATIC_PULL * np.eye(4)], [np.zeros(4)]
    for player in players:
        powers = player.play.static(power=[0, 1, 1j, 0, 0], current=[0, 0, 0, 1, 1j])
        received = np.isfinite(player.recorded)
        changes = np.vstack([powers[1:], player.recorded]) - powers[0]
        size = np.linalg.norm(player.recorded[received] - player.power)
        *slopes, target = parts(changes[:, received]).reshape(5, -1) / size
        rows.append(np.transpose(slopes))
        targets.append(target)
    shares = np.linalg.lstsq(np.vstack(rows), np.concatenate(targets))[0]
    return Static(power=complex(*shares[:2]), current=complex(*shares[2:]))


def _filters(players: Sequence[Player], window: float | None, model: Sets) -> dict[int, float]:
    """For each frame rate, the filter (cycles) of the recordings that may have any."""
    unknown = defaultdict(list)
    for player in players:
        if candidates(player.recording, window) == USUAL:
            unknown[round(player.recording.rate)].append(player)
    return {rate: likeliest(group, model) for rate, group in unknown.items()}


def fit_once(
    recordings: Sequence[LoadRecording],
    unseen: Sequence[LoadRecording],
    start: Sets,
    free: Sequence[str] | None,
    window: float | None,
) -> Fit:
    """Fit the set `start` (133,) to the `recordings`, and predict those that are `unseen`.

    Of an unseen recording, the models get only the voltage, and the power before the event.
    """
    filters: dict[int, float] = {}

    def player_of(recording: LoadRecording) -> Player:
        choices = candidates(recording, window)
        chosen = filters.get(round(recording.rate))
        return Player(recording, chosen if chosen in choices else choices[0])

    players = [player_of(recording) for recording in recordings]
    near = searched(players, start, free or ADVISED)
    filters = _filters(players, window, near)
    if set(filters.values()) - {USUAL[0]}:
        players = [player_of(recording) for recording in recordings]
        near = searched(players, start, free or ADVISED)
    found, static = estimate(players, start, free, near), fit_static(players)

    def played(player: Player) -> Played:
        composites = player.play.composite(base=np.array([start, found.values]))
        powers = [*composites, *player.play.static(static.power, static.current)]
        return Played.of(player, dict(zip(MODELS, powers, strict=True)), "fitted")

    return Fit(
        estimate=found,
        static=static,
        events=tuple(played(player) for player in players),
        predictions=tuple(played(player_of(recording)) for recording in unseen),
    )


def held_out(recordings: Sequence[LoadRecording], folds: int) -> list[list[LoadRecording]]:
    """The recordings dealt into groups by depth, so that each fit still sees deep sags."""
    if len(recordings) < FEWEST_TO_HOLD_OUT:
        return []
    by_depth = sorted(recordings, key=lambda r: (np.nanmin(r.voltage), r.digest))
    return [by_depth[fold::folds] for fold in range(min(folds, len(recordings)))]
