"""Which recordings can bear on a model at all."""

import numpy as np

from clmcheck.sim.models.loads.constants import Sets
from clmcheck.sim.pmu import P_CLASS_CYCLES

from ..loads import LoadRecording
from .player import HEART, SCORED_RATE, Player
from .suspects import exports

MOST_LOST = 0.2  # of the frames at the heart of the event
LEAST_RATE, FEWEST_FRAMES = 20, 12


def unusable(recording: LoadRecording, model: Sets) -> str:
    """Why the `recording` cannot bear on the `model` (133,), or "" if it can."""
    age = recording.times - recording.start
    received = np.count_nonzero(~recording.lost) / max(recording.rate / SCORED_RATE, 1)
    if recording.rate < LEAST_RATE:
        return f"its {recording.rate:.3g} frames/s are too few to show a load's dynamics"
    if age[-1] < HEART or received < FEWEST_FRAMES:
        return f"it is too short, ending {age[-1]:.2f} s after the event begins"
    if (lost := recording.lost[(age > 0) & (age <= HEART)].mean()) > MOST_LOST:
        return f"{lost:.0%} of the frames in the event's first {HEART:g} s are lost"
    player = Player(recording, P_CLASS_CYCLES)
    if np.isnan(player.traces(model)).any():
        return (
            f"the model cannot start from its {player.power.real:.4g} MW and"
            f" {player.power.imag:.4g} Mvar; check the model's MVA base, feeder and taps"
        )
    if recording.is_reversed and exports(player, model):
        return (
            "its P is negative, and reversed it does not answer the event as a load does, so it"
            " seems to export; a composite load cannot"
        )
    return ""
