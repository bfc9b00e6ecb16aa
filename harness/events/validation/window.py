"""The length of a recorder's filter, which few files state."""

from collections.abc import Sequence

import numpy as np

from clmcheck.sim.models.loads.constants import Sets
from clmcheck.sim.pmu import P_CLASS_CYCLES

from ..loads import LoadRecording
from .descent import Witness
from .misfit import mended
from .player import Player
from .ranges import MIX
from .space import Space

#: In cycles: a PMU of the P class, a simulator's plain samples, and a slower filter.
USUAL = (P_CLASS_CYCLES, 0, 5)
_STEEP = 0.7  # of the steepest fall
_SAG = 0.05  # of the voltage
_CLEARLY = 0.9  # of what the P class leaves unexplained; another filter must leave less
_FIRST_EDGE = 0.3  # s that a sag's first edge may take to pass through a slow filter


def is_smeared(player: Player) -> bool:
    """Whether a sag shows sooner before its steepest fall than the P class's filter allows.

    The M class's filter does that. It is long and rings, and no triangle stands in for it well.
    """
    recording = player.recording
    is_near = (abs(recording.times - recording.start) <= _FIRST_EDGE) & ~recording.lost
    times, sag = recording.times[is_near], 1 - recording.voltage[is_near] / player.level
    if recording.window is not None or sag.max() < _SAG:
        return False
    falls = np.diff(sag)
    steep = times[np.argmax(falls > _STEEP * falls.max())]
    early = sag[times < steep - 0.9 / recording.nominal_frequency]
    noise = np.median(abs(sag[times <= recording.start]))
    return bool((abs(early) > max(sag.max() / 100, 6 * noise)).any())


def candidates(recording: LoadRecording, stated: float | None) -> tuple[float, ...]:
    """The filters (cycles) that may have made the `recording`, the likeliest first."""
    if recording.window is not None:
        return (round(recording.window * recording.nominal_frequency, 6),)
    return USUAL if stated is None else (stated,)


def likeliest(firsts: Sequence[Player], model: Sets) -> float:
    """The one of `USUAL` under which loads near the `model` (133,) follow some recordings best.

    `firsts` are those recordings under the first of them.
    """
    space, left = Space.around(model, free=MIX), np.zeros((len(firsts), len(USUAL)))
    for row, first in zip(left, firsts, strict=True):
        players = [first, *(Player(first.recording, cycles) for cycles in USUAL[1:])]
        noise = first.noise(model)
        for column, player in enumerate(players):
            residuals, slopes = Witness(player, noise).slopes(space, space.origin)
            row[column] = residuals @ residuals - mended(slopes, residuals)
    # Ratios, so that one recording with a misjudged relay does not decide for all.
    ratios = np.exp(np.log(left / left[:, :1]).mean(axis=0))
    return USUAL[int(ratios.argmin())] if ratios.min() < _CLEARLY else USUAL[0]
