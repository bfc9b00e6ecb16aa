"""Checking a recording's units, sign and levels against a simulation's, before the event.

A load's model starts from the power flow, so it cannot be the cause of a difference there. That
makes the frames before the event the one place to look that cannot hide a wrong model.
"""

import math
from dataclasses import dataclass

import numpy as np

from clmcheck.sim.readers.angles import unwrapped
from clmcheck.sim.readers.channel_table import Series

from ..onset import LEVEL_SPAN
from ..reading.damage import level
from ..reading.recording import Recording

_UNITS = {"V": "pu", "ANG": "degrees", "F": "Hz", "P": "MW", "PL": "MW", "Q": "Mvar", "QL": "Mvar"}
_PARTNERS = {"P": "Q", "Q": "P", "PL": "QL", "QL": "PL"}
_POWER_FACTORS = [sign * 1000.0**power for power in (0, -1, 1, -2, 2) for sign in (1, -1)]
_ANGLE_FACTORS = [sign * unit for unit in (1, math.degrees(1)) for sign in (1, -1)]
# How far a level may be from the simulation's.
_VOLTAGE, _FREQUENCY, _ANGLE = 0.05, 0.2, 3.0  # pu, Hz and degrees
_SHARE = 0.2  # of a power or of an angle


@dataclass(frozen=True)
class Pair:
    """A recording and a simulation, and when the event starts on the clock of each, in s."""

    measured: Recording
    simulated: Recording
    measured_start: float
    simulated_start: float

    def levels(self, names: list[str]) -> tuple[Series, Series]:
        """Return the measured and the simulated levels before the event, each (names,)."""
        return (
            np.array([_level(self.measured, name, self.measured_start) for name in names]),
            np.array([_level(self.simulated, name, self.simulated_start) for name in names]),
        )


def _level(recording: Recording, name: str, start: float) -> float:
    # The last frames may already feel the event, through a PMU's filter.
    is_before = (recording.times <= start + 1e-4) & (recording.times >= start - LEVEL_SPAN)
    return level(recording.channels[name][is_before])


def _swing(recording: Recording, name: str) -> float:
    values = recording.channels[name]
    return float(np.ptp(values[~np.isnan(values)]))


def reconcile(pair: Pair, quantity: str, places: list[str]) -> dict[str, str]:
    """Bring one quantity's measured channels to the simulation's unit and sign, in place.

    Returns why each channel that still cannot be compared cannot.
    """
    names = [f"{quantity}:{place}" for place in places]
    problems = {}
    for name, ours, theirs in zip(names, *pair.levels(names), strict=True):
        if np.isnan(ours + theirs):
            problems[name] = "it has no frame in the half second before the event"
        elif _swing(pair.measured, name) == 0 and _swing(pair.simulated, name) > 1e-9:
            problems[name] = f"it is dead: it reads {ours:.6g} throughout"
    if not (names := [name for name in names if name not in problems]):
        return problems

    if quantity == "V":
        _to_per_unit(pair, names)
    elif quantity == "F":
        problems |= _to_hertz(pair, names)
    factors = {"V": [1.0], "F": [1.0], "ANG": _ANGLE_FACTORS}.get(quantity, _POWER_FACTORS)
    misfits = {factor: _misfits(pair, quantity, names, factor) for factor in factors}
    factor = min(factors, key=lambda factor: len(misfits[factor]))
    # A channel that fits as it is, and would not after the change, shows that not all share it.
    if set(misfits[factor]) - set(misfits[1]) or 2 * len(misfits[factor]) >= len(names):
        factor = 1
    if factor != 1:
        for name in names:
            values = factor * pair.measured.channels[name]
            pair.measured.channels[name] = unwrapped(values) if quantity == "ANG" else values
        pair.measured.say(
            f"Every {quantity} channel was multiplied by {factor:.4g}, which brings its level "
            f"before the event to the simulation's, in {_UNITS[quantity]}."
        )
    return misfits[factor] | problems


def _misfits(pair: Pair, quantity: str, names: list[str], factor: float) -> dict[str, str]:
    """Return a message for each channel whose level, times `factor`, is not the simulation's."""
    ours, theirs = pair.levels(names)
    ours = factor * ours
    if quantity == "ANG":
        ours, theirs = _relative(ours), _relative(theirs)
        # The reference is the bus that most others agree with.
        ours = theirs + _wrapped(ours - theirs - np.median(_wrapped(ours - theirs)))
        tolerance = np.minimum(_ANGLE, np.ptp(theirs) / 4 + 0.05) + _SHARE * np.abs(theirs)
    elif quantity in _PARTNERS:
        tolerance = _SHARE * np.array([_power_scale(pair, name) for name in names])
    else:
        tolerance = np.full(len(names), _VOLTAGE if quantity == "V" else _FREQUENCY)
    return {
        name: f"before the event it is {a:.5g} {_UNITS[quantity]} in the recording and {b:.5g} in "
        "the simulation; check its unit, its sign and the simulation's power flow"
        for name, a, b, most in zip(names, ours, theirs, tolerance, strict=True)
        if abs(a - b) > most
    }


def _wrapped(degrees: Series) -> Series:
    return (degrees + 180) % 360 - 180


def _relative(angles: Series) -> Series:
    angles = _wrapped(angles - angles[0])
    return np.asarray(angles - np.median(angles))


def _power_scale(pair: Pair, name: str) -> float:
    """Return a power's level, or more where that is near zero and so says little of its size."""
    quantity, _, place = name.partition(":")
    simulated, partner = pair.simulated, f"{_PARTNERS[quantity]}:{place}"
    sizes = [abs(_level(simulated, name, pair.simulated_start)), _SHARE * _swing(simulated, name)]
    if partner in simulated.channels:
        sizes.append(_SHARE * abs(_level(simulated, partner, pair.simulated_start)))
    return float(np.nanmax(sizes))


def _to_per_unit(pair: Pair, names: list[str]) -> None:
    """Give a voltage that has no base the other file's level, since it has none of its own."""
    for name, ours, theirs in zip(names, *pair.levels(names), strict=True):
        if name in pair.simulated.unsure:
            shared = 1 if name in pair.measured.unsure else ours
            pair.simulated.channels[name] *= shared / theirs
            pair.simulated.say(
                "Its voltage is not in pu, and was given the recording's level.", name
            )
            theirs = shared
        if name in pair.measured.unsure:
            pair.measured.channels[name] *= theirs / ours
            pair.measured.say(
                "No nominal voltage is given, so the level before the event was taken to be the "
                "simulation's.",
                name,
            )


def _to_hertz(pair: Pair, names: list[str]) -> dict[str, str]:
    """Settle whether deviations with no unit are in Hz or pu, which are 50 or 60 times apart."""
    measured = pair.measured
    if not (names := [name for name in names if name in measured.unsure]):
        return {}
    ours, theirs = (sum(_swing(r, n) for n in names) for r in (measured, pair.simulated))
    if theirs / 4 <= ours <= theirs * 4:
        return {}
    if not theirs / 4 <= ours * measured.frequency <= theirs * 4:
        return dict.fromkeys(
            names, "it is a deviation with no unit; add (Hz) or (pu) to its heading"
        )
    for name in names:
        deviation = measured.channels[name] - measured.frequency
        measured.channels[name] = measured.frequency * (1 + deviation)
    measured.say("The deviations of frequency were taken to be in pu.")
    return {}
