"""Which constants a fit frees, how far each may go, and what kind of event settles it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from clmcheck.sim.errors import InputError
from clmcheck.sim.models.loads.constants import MOTORS, SHARES, spelled


class Range(NamedTuple):
    """The values that a constant may be fitted to."""

    low: float
    high: float
    settled_by: str  # an event, to follow "it would take"


_SAG = "a balanced sag below 0.9 pu, at 60 frames/s or more"
_DEEP = "balanced sags to between 0.6 and 0.8 pu, of different lengths"
_STALL = "a sag that stalls the air conditioners, as one below 0.5 pu for 0.1 s does"
_NEAR_STALL = "sags below 0.6 pu, of which one stalls the air conditioners and one just fails to"
_RECOVERY = "a sag that stalls the air conditioners, recorded for 20 s or more"
_TRIPS = "sags to between 0.4 and 0.7 pu, of which some trip the load and some do not"

_OF_EACH_MOTOR = {
    "LF": Range(0.5, 0.95, _DEEP),
    "Ra": Range(0.005, 0.06, _DEEP),
    "Ls": Range(1.5, 4.5, _DEEP),
    "Lp": Range(0.1, 0.25, _SAG),
    "Lpp": Range(0.08, 0.2, _SAG),
    "Tpo": Range(0.05, 1.0, _SAG),
    "Etrq": Range(0, 2, _DEEP),
    "Vtr1": Range(0.4, 0.85, _TRIPS),
    "Vtr2": Range(0.4, 0.85, _TRIPS),
    "Ttr1": Range(0.01, 0.2, _TRIPS),
    "Ttr2": Range(0.01, 0.2, _TRIPS),
    "Ftr1": Range(0, 1, _TRIPS),
    "Ftr2": Range(0, 1, _TRIPS),
}
#: The ranges hold the sets that EPRI and AEMO publish, with room to spare.
RANGES: dict[str, Range] = {
    **{name: Range(0, 1, _SAG) for name in SHARES},
    "FmC": Range(0, 1, _DEEP),
    "Fel": Range(0, 1, _DEEP),
    "HA": Range(0.03, 0.4, _DEEP),
    "HB": Range(0.2, 1.5, _DEEP),
    "HC": Range(0.03, 0.4, _DEEP),
    "Vstall": Range(0.4, 0.65, _NEAR_STALL),
    "Tstall": Range(0.02, 0.12, _NEAR_STALL),
    "Rstall": Range(0.05, 0.2, _STALL),
    "Xstall": Range(0.05, 0.2, _STALL),
    "CompPF": Range(0.7, 1, _DEEP),
    "Frst": Range(0, 1, _RECOVERY),
    "Vrst": Range(0.6, 1, _RECOVERY),
    "Trst": Range(0.1, 1, _RECOVERY),
    "Tth": Range(4, 30, _RECOVERY),
    "Th1t": Range(0.4, 2, _RECOVERY),
    "Th2t": Range(1.2, 5, _RECOVERY),
    "Fuvr": Range(0, 0.5, _STALL),
    "Vd1": Range(0.55, 0.9, _TRIPS),
    "Vd2": Range(0.3, 0.7, _TRIPS),
    "Frcel": Range(0, 1, _TRIPS),
    "PFs": Range(0.7, 1, _SAG),
    "PFel": Range(0.7, 1, _SAG),
    "P1c": Range(0, 1, _DEEP),
    "P2c": Range(0, 1, _DEEP),
    "Q1c": Range(-2, 3, _DEEP),
    "Q2c": Range(-2, 3, _DEEP),
    # At exactly 0 these remove the transformer with its tap, and the feeder with its resistance.
    "Xxf": Range(0.001, 0.15, _SAG),
    "Rfdr": Range(0, 0.08, _SAG),
    "Xfdr": Range(0.001, 0.08, _SAG),
    **{name + motor: each for motor in MOTORS for name, each in _OF_EACH_MOTOR.items()},
}
#: The constants that tell one mix of loads from another.
MIX = (*SHARES, "HA", "HB", "HC")
#: What a fit frees unless it is told otherwise.
ADVISED = (*MIX, "Rstall", "Xstall", "Vstall", "Tstall")
#: What it frees as well if those cannot explain the recordings: the static load's shape, the
#: motors' loading and time constants, and the feeder, which the meter may be above or below.
FURTHER = (
    *("P1c", "P2c", "PFs", "Q1c", "Q2c"),
    *(name + motor for name in ("LF", "Tpo") for motor in MOTORS),
    *("Xxf", "Rfdr", "Xfdr"),
)

_THRESHOLD = re.compile(r"[VT](stall|rst|tr[12][ABC]|rc[12][ABC])|U[VT]tr[12]")


def is_threshold(name: str) -> bool:
    """Whether the response jumps as the constant passes some value, and is flat on both sides."""
    return bool(_THRESHOLD.fullmatch(name))


def freed(names: str | Iterable[str]) -> tuple[str, ...]:
    """The constants that a user frees, given as a list or with commas between them."""
    given = names.split(",") if isinstance(names, str) else names
    chosen = tuple(spelled(name.strip() for name in given if name.strip()))
    if refused := [name for name in chosen if name not in RANGES]:
        raise InputError(f"{', '.join(refused)} cannot be fitted; these can: {', '.join(RANGES)}")
    if not chosen:
        raise InputError("name at least one constant to fit")
    return chosen
