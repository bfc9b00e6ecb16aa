"""The verdict on one load: does any model within a tolerance of the user's explain it?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np

from clmcheck.sim.models.loads.constants import Sets

from ..loads import LeftOut, LoadRecording
from .descent import Witness, descend
from .misfit import Misfit, misfit
from .models import Model
from .played import Played
from .player import MANY_RELAYS, RELAYS_ACT, TAIL, Player
from .sight import BLIND, Sight, sight
from .space import Space
from .suspects import likeliest_suspect
from .window import candidates, is_smeared

Verdict = Literal["consistent", "wrong", "undecided"]

FALSE_ALARMS = 0.05  # the most that right loads are called wrong
TELLING = 0.7  # the least share of wrong mixes that a recording must have been able to show
# A right load's misfit is above m with a chance of at most CHANCE / m^2, for m above 1. But in a
# deep sag a misjudged relay can leave any shape, and can pass for a wrong mix up to _RELAY_MIX.
CHANCE, _RELAY_MIX = 0.02, 3.0
CLEAR = 0.7  # the largest misfit that speaks for a model; from there to 1 it is too close to call
_CANDIDATES = 96  # models within tolerance, of which the search starts from the best
_SEARCHES = 5  # at most, where many relays act
_SLIGHT = 0.9  # pu
_SMEARED_LIMIT = 3.0  # the misfit that a slow filter can leave where no relay acts
_TAIL_LIMIT = 15.0  # the misfit that mistimed restarts can leave in a long recovery
_STRAY = 0.1  # the share of telling recordings that may be unexplained in a consistent load


@dataclass(frozen=True, eq=False)
class CheckedEvent:
    """What one recording says of a model.

    Attributes
    ----------
    played
        The recording beside the ``model`` as given, and the ``nearest`` within tolerance.
    misfit
        Of the nearest model. It does not explain the recording if this is above 1.
    chance
        At most how often a right load has so large a misfit.
    is_deep
        Whether the sag was deep enough for the load's relays to act.
    sight
        The mistakes that it could have shown.
    doubt
        What else would account for a misfit above 1, as words that can follow "if". The misfit is
        then not held against the model.
    """

    played: Played
    misfit: float
    chance: float
    is_deep: bool
    sight: Sight
    doubt: str = ""

    @property
    def verdict(self) -> Verdict:
        """The load's verdict, were this its only recording."""
        return verdict_of([self])


@dataclass(frozen=True, eq=False)
class CheckedLoad:
    """The verdict on one load.

    Attributes
    ----------
    load
        Its bus number or name.
    model
        The model that was checked.
    events
        What each recording says.
    left_out
        The recordings that could not be used, each with its cause.
    """

    load: str
    model: Model
    events: tuple[CheckedEvent, ...]
    left_out: tuple[LeftOut, ...]

    @property
    def verdict(self) -> Verdict:
        """``consistent``, ``wrong`` or ``undecided``."""
        return verdict_of(self.events)

    @property
    def sight(self) -> Sight:
        """The mistakes that any of the recordings could have shown."""
        return reduce(Sight.joined, (event.sight for event in self.events), BLIND)


class _Nearest(NamedTuple):
    misfit: Misfit
    values: Sets
    witness: Witness


def _search(player: Player, space: Space, seed: int) -> _Nearest:
    """The model of the `space` that one search finds nearest to the recording."""
    rng = np.random.default_rng(seed)
    points = np.vstack([space.origin, rng.uniform(-1, 1, (_CANDIDATES - 1, len(space.axes)))])
    point = points[np.nanargmin(player.errors(player.traces(space.sets(points))))]
    rough = Witness(player, player.noise(space.sets(point)[0], rough=True))
    point = descend([rough], space, point, steps=3, explore=2, seed=seed)
    witness = Witness(player, player.noise(space.sets(point)[0]))
    values = space.sets(descend([witness], space, point, steps=2, seed=seed))[0]
    return _Nearest(misfit(witness, values), values, witness)


def _nearest(player: Player, space: Space) -> _Nearest:
    """The best of several searches where relays act, since each may end on a wrong side of one."""
    found = []
    for seed in range(_SEARCHES if player.lowest < MANY_RELAYS else 1):
        found.append(_search(player, space, seed))
        if found[-1].misfit.worst <= 1:
            break
    return min(found, key=lambda each: each.misfit.worst)


def _chance(found: Misfit, is_deep: bool) -> float:
    if found.worst <= 1:
        return 1.0
    if is_deep:
        return CHANCE / max(found.mix / _RELAY_MIX, 1) ** 2
    return CHANCE / found.worst**2


def _readings(recording: LoadRecording, window: float | None) -> Iterator[Player]:
    """The ways to take a recording, the likeliest first. No doubt of these makes a load wrong."""
    likeliest, *others = candidates(recording, window)
    yield (first := Player(recording, likeliest))
    # Some exports give an angle against another bus's. In a slight event that decides the response.
    if recording.angle is not None and first.lowest > _SLIGHT:
        note = "Its angle is not used, since no model follows it and it may be against another bus."
        notes = (*recording.notes, note)
        yield Player(replace(recording, angle=None, frequency=None, notes=notes), likeliest)
    yield from (Player(recording, cycles) for cycles in others)


def _doubt(first: _Nearest, worst: float, space: Space) -> str:
    """What in the recording, and not in the model, may be the cause of its `worst` misfit."""
    suspect = likeliest_suspect(first.witness, space.base)
    if suspect:
        left = _nearest(suspect.player, space).misfit.worst
        if left <= worst / 4 or left <= min(worst / 2, 1):
            return suspect.mistake
    player = first.witness.player
    is_deep = player.lowest < RELAYS_ACT
    if (worst < _SMEARED_LIMIT or is_deep) and is_smeared(player):
        return "its recorder has a slow filter, such as the M class's, that hides the sag's edges"
    end = player.recording.start + TAIL
    if worst < _TAIL_LIMIT and is_deep and player.times[-1] > end + 1:
        head = Player(player.recording.until(end), player.cycles)
        if _nearest(head, space).misfit.worst <= 1:
            return f"its relays acted early or late after the first {TAIL:g} s, which are explained"
    return ""


def check_event(
    recording: LoadRecording, model: Sets, tolerance: float, window: float | None
) -> CheckedEvent:
    """Judge the `model` (133,) by one recording, whose filter has `window` cycles if known."""
    space, readings = Space.around(model, tolerance), _readings(recording, window)
    first = nearest = _nearest(next(readings), space)
    least = first.misfit
    while least.worst > 1 and (reading := next(readings, None)):
        other = _search(reading, space, seed=0)
        least = min(least, other.misfit, key=lambda found: found.worst)
        if least.worst <= 1:
            nearest = other
    player = nearest.witness.player
    is_deep = player.lowest < RELAYS_ACT
    given, near = player.play.composite(base=np.array([space.base, nearest.values]))
    doubt = _doubt(first, least.worst, space) if least.worst > 1 else ""
    return CheckedEvent(
        played=Played.of(player, {"model": given, "nearest": near}, "nearest"),
        misfit=least.worst,
        chance=1.0 if doubt else _chance(least, is_deep),
        is_deep=is_deep,
        sight=sight(nearest.witness, space),
        doubt=doubt,
    )


def _convict(events: Sequence[CheckedEvent]) -> bool:
    """Whether any number of recordings are unexplained by more than chance allows.

    It is Simes's test: of n chances, the k-th smallest must be below k / n of the rate allowed.
    Deep sags and the rest each get half of that rate, so that many slight events cannot drown
    the one that stalled the load.
    """
    kinds = {event.is_deep for event in events}
    for is_deep in kinds:
        chances = np.sort([event.chance for event in events if event.is_deep == is_deep])
        allowed = FALSE_ALARMS / len(kinds) * np.arange(1, len(chances) + 1) / len(chances)
        if (chances <= allowed).any():
            return True
    return False


def is_in_doubt(events: Sequence[CheckedEvent]) -> bool:
    """Whether half of the unexplained recordings may themselves be at fault.

    A meter's fault is in all its recordings, whether or not each of them shows it.
    """
    doubted = [bool(event.doubt) for event in events if event.misfit > 1]
    return any(doubted) and 2 * sum(doubted) >= len(doubted)


def verdict_of(events: Sequence[CheckedEvent]) -> Verdict:
    """One verdict from any number of recordings."""
    if _convict(events) and not is_in_doubt(events):
        return "wrong"
    failed = sum(event.misfit > 1 for event in events)
    passed = sum(event.misfit <= CLEAR and event.sight.power >= TELLING for event in events)
    return "consistent" if failed < _STRAY * passed else "undecided"
