"""Mistakes in metering that no file shows by itself, and that would make a right model look wrong.

Each is undone in a copy of the recording. They are tried only on a recording that is unexplained.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clmcheck.sim.models.loads.constants import Sets

from ..loads import LoadRecording
from ..reading.rows import RATES_AT_50_HZ
from .descent import Witness
from .noise import Floats
from .player import Player

_LEADING = -0.05  # Q over P; below it, a capacitor is surely behind the meter
_MOST_REACTIVE = 0.4  # Q over P of a composite load beside a capacitor
_HIDDEN = 2.0  # times the metered P; another mix rarely makes a load seem so large
_NEARER = 0.5  # of the squared differences; the model must leave less once a mistake is undone
_ONSET = 0.1  # s from the event's start, before a relay's action can show
_FAINT = 0.15  # of the model's answer to a sag; a load gives more


class Suspect(NamedTuple):
    """A mistake, as words that can follow "if", and the recording as it would be without it."""

    mistake: str
    player: Player


def _composite_within(player: Player, model: Sets, weigh: Callable[[Floats], Floats]) -> complex:
    """P + jQ of the composite load that best explains a recording, were the rest of it static.

    What a composite draws beyond a static load of its own size is in proportion to its P, and
    nearly linear in its Q. `weigh` turns traces (sets, 2, frames) into numbers (sets, numbers).
    """
    recording, beyond = player.recording, []
    starts = abs(player.power) * np.array([1, 1 + 1j * _MOST_REACTIVE])
    for start in starts:
        play = Player(replace(recording, power=0 * recording.power + start), player.cycles).play
        beyond.append(play.composite(base=model)[0] - play.static()[0])
    beyond.append(player.recorded - player.play.static()[0])
    *basis, target = weigh(np.nan_to_num(player.compared(np.array(beyond))))
    found = np.linalg.lstsq(np.transpose(basis), target)[0] @ starts
    return complex(found.real, np.clip(found.imag, 0, _MOST_REACTIVE * abs(found.real)))


def _composite_at_onset(player: Player, model: Sets) -> complex:
    """The same from the event's first frames alone, which no relay of the load has changed."""
    is_onset = player.times <= player.recording.start + _ONSET
    return _composite_within(player, model, lambda x: x[..., is_onset].reshape(len(x), -1))


def exports(player: Player, model: Sets) -> bool:
    """Whether a recording whose signs were reversed does not answer its event as a load does."""
    return _composite_at_onset(player, model).real < _FAINT * player.power.real


def _with_neighbour(witness: Witness, model: Sets) -> Iterator[tuple[str, LoadRecording]]:
    """A capacitor or generation behind the meter, of constant current in P and admittance in Q."""
    player, recording = witness.player, witness.player.recording
    is_leading = player.power.imag < _LEADING * player.power.real
    least = 0 if is_leading else _HIDDEN * player.power.real
    whole = _composite_within(player, model, witness.noise.whiten)
    for load in whole, _composite_at_onset(player, model):
        if load.real > least:
            rest, v = player.power - load, recording.voltage / player.level
            mistake = (
                "the meter also sees a capacitor or generation, which draws roughly"
                f" {rest.real:.3g} MW and {rest.imag:.3g} Mvar"
            )
            power = recording.power - rest.real * v - 1j * rest.imag * v**2
            yield mistake, replace(recording, power=power)


def _miswired(recording: LoadRecording) -> Iterator[tuple[str, LoadRecording]]:
    power, times, received = recording.power, recording.times, ~recording.lost
    yield "its Q has the wrong sign", replace(recording, power=power.conj())
    for turn in np.exp([1j * np.pi / 6, -1j * np.pi / 6]):
        mistake = "its current is 30 degrees off its voltage, as across a transformer"
        yield mistake, replace(recording, power=power * turn)
    for delay in np.array([-1, -0.5, 0.5, 1]) / min(recording.rate, recording.nominal_frequency):
        moved = np.interp(times + delay, times[received], power[received])
        when = "later" if delay > 0 else "earlier"
        mistake = f"its P and Q are stamped about {1e3 * abs(delay):.0f} ms {when} than its voltage"
        yield mistake, replace(recording, power=np.where(received, moved, np.nan))
    if recording.angle is not None:
        yield "its angle has the wrong sign", replace(recording, angle=-recording.angle)
        yield "its angle is in radians", replace(recording, angle=np.degrees(recording.angle))
    if recording.nominal_frequency != 50 and round(recording.rate) in RATES_AT_50_HZ:
        yield "its grid is of 50 Hz", replace(recording, nominal_frequency=50)


def likeliest_suspect(witness: Witness, model: Sets) -> Suspect | None:
    """The mistake that would bring the `model` (133,) nearest, if any brings it much nearer."""
    own = witness.player

    def left(player: Player) -> float:
        gaps = own.compared(player.recorded - player.play.composite(base=model))
        return float(np.nan_to_num((witness.noise.whiten(gaps) ** 2).sum(), nan=np.inf))

    found, least = None, _NEARER * left(own)
    for mistake, recording in (*_miswired(own.recording), *_with_neighbour(witness, model)):
        player = Player(recording, own.cycles)
        if (cost := left(player)) < least:
            found, least = Suspect(mistake, player), cost
    return found
