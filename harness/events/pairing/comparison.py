"""A recording and a simulation of its event, checked against each other and aligned."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from clmcheck.sim.errors import InputError
from clmcheck.sim.readers.text import FilePath

from ..options import Reading
from ..reading.recording import UNNAMED, Recording, read_recording
from ..wording import first_few
from .alignment import align
from .levels import Pair, reconcile
from .sampling import Sampler, Traces

_POWERS = ("PL", "QL", "P", "Q")


@dataclass(frozen=True)
class Comparison:
    """What is needed to score one event, and what was done to get it.

    Attributes
    ----------
    places : list of str
        The buses or branches that can be compared.
    traces : Traces
        Theirs, with the files aligned as seems best.
    bridged : Traces
        The same with lost frames filled in another way.
    others : list of Traces
        The same at each alignment that the frames allow, with every benefit of the doubt.
    left_out : dict of str to str
        Why each other place, or column, cannot be compared.
    notes : list of str
        A sentence for each thing that was repaired or assumed, after the name of its file.
    """

    places: list[str]
    traces: Traces
    bridged: Traces
    others: list[Traces]
    left_out: dict[str, str]
    notes: list[str]


def compare(
    measured_path: FilePath,
    simulated_path: FilePath,
    quantities: Sequence[str],
    frames: int,
    rate: float,
    reading: Reading,
) -> Comparison:
    """Read both files, and return `frames` frames at `rate` a second from just before the event."""
    quantities = sorted(quantities, key=lambda quantity: quantity not in _POWERS)
    measured, simulated = _read_both(measured_path, simulated_path, quantities[0], reading)
    places, left_out = _places(measured, simulated, quantities, reading)
    _refuse_if_none(measured, places, left_out)
    alignment = align(measured, simulated, _guides(measured, simulated, quantities), reading.at)
    for place in alignment.astray & set(places):
        left_out[place] = "its voltage does not step when the others do; check its meter's clock"

    # The frames between a filtered edge's foot and its middle are not before the event.
    calm = min([alignment.start, *(ours.before for ours, _ in alignment.switchings)])
    pair = Pair(measured, simulated, calm, alignment.start - alignment.offset)
    for quantity in quantities:
        places = [place for place in places if place not in left_out]
        for name, cause in reconcile(pair, quantity, places).items():
            left_out[name.partition(":")[2]] = _about(name, quantities) + cause
    places = [place for place in places if place not in left_out]
    _refuse_if_none(measured, places, left_out)

    sampler = Sampler(measured, simulated, quantities, frames, rate)
    left_out |= sampler.too_damaged(alignment, places)
    places = [place for place in places if place not in left_out]
    _refuse_if_none(measured, places, left_out)
    sampler.say_what_is_lost(alignment, places)
    used = [f"{quantity}:{place}" for quantity in quantities for place in places]
    others = [
        sampler.traces(alignment.at(offset), places, bridged=bridged, lenient=True)
        for offset in (alignment.offset, *alignment.possible)
        for bridged in (False, True)
    ]
    return Comparison(
        places=places,
        traces=sampler.traces(alignment, places),
        bridged=sampler.traces(alignment, places, bridged=True),
        others=others,
        left_out=left_out,
        notes=[f"{r.source}: {note}" for r in (measured, simulated) for note in r.notes(used)],
    )


def _read_both(
    measured_path: FilePath, simulated_path: FilePath, quantity: str, reading: Reading
) -> tuple[Recording, Recording]:
    """Read the files so that a load which one of them leaves unnamed is the other's only one."""
    unnamed = reading.place or UNNAMED
    measured = read_recording(measured_path, reading, unnamed=unnamed)
    own = replace(reading, columns="", frequency=reading.frequency or measured.frequency)
    simulated = read_recording(simulated_path, own, is_simulation=True, unnamed=unnamed)
    for one, other in ((measured, simulated), (simulated, measured)):
        places = other.places(quantity)
        if one.places(quantity) == [UNNAMED] and len(places) == 1:
            one.rename(UNNAMED, places[0])
    return measured, simulated


def _places(
    measured: Recording, simulated: Recording, quantities: Sequence[str], reading: Reading
) -> tuple[list[str], dict[str, str]]:
    """Return the places that both files have in full, and why the recording's others are not."""
    # A bus with a voltage and no load is not meant to be scored on its load.
    chief = [quantity for quantity in quantities if quantity in _POWERS] or quantities
    places = list(dict.fromkeys(place for q in chief for place in measured.places(q)))
    _check_names(measured, simulated, quantities[0], places)
    left_out = {}
    if reading.place:
        if reading.place not in places:
            raise InputError(
                f"{measured.source} has no bus {reading.place}, but {first_few(places)}"
            )
        places = [reading.place]
    else:
        absent = set(simulated.places(quantities[0])) - set(places)
        if bare := [place for place in measured.places("V") if place in absent]:
            measured.say(f"It has a voltage but no {quantities[0]} at {first_few(bare)}.")
        for label, quantity in measured.unread:
            numbers = re.findall(r"\d+", label.partition("(")[2])
            if quantity in quantities or (not quantity and absent.intersection(numbers)):
                left_out[label] = "it looks like a channel, and is not understood; use --columns"
    for place in places:
        for name in (f"{quantity}:{place}" for quantity in quantities):
            for recording in (simulated, measured):
                if name not in recording.channels:
                    cause = f"{recording.source} has no channel {name}"
                    left_out[place] = recording.problems.get(name, cause)
    return [place for place in places if place not in left_out], left_out


def _check_names(measured: Recording, simulated: Recording, quantity: str, ours: list[str]) -> None:
    """Refuse files that have no place in common, and say if that is for want of bus numbers."""
    if set(ours) & set(simulated.places(quantity)):
        return
    for one, other in ((measured, simulated), (simulated, measured)):
        names = [place for place in one.places("V") + one.places(quantity) if place != UNNAMED]
        names = [name for name in [one.own_name, *names] if name and not name[0].isdecimal()]
        if names and any(place.isdecimal() for place in other.places(quantity)):
            examples = first_few(list(dict.fromkeys(names)), 3)
            raise InputError(
                f"{one.source}: its buses are named ({examples}), not "
                f"numbered as in {other.source}. Export them by number, or give the number of a "
                "file's only bus with --bus"
            )
    for recording in (measured, simulated):
        if not recording.places(quantity):
            raise InputError(
                f"{recording.source} has no {quantity} channel, which that output needs; "
                + (recording.ask_for_columns() if recording is measured else "export it too")
            )
        if recording.places(quantity) == [UNNAMED]:
            raise InputError(f"{recording.source} names no bus; say which it is of with --bus")


def _refuse_if_none(measured: Recording, places: list[str], left_out: dict[str, str]) -> None:
    if not places:
        causes = [f"\n  {place}: {cause}" for place, cause in left_out.items()]
        raise InputError(f"nothing in {measured.source} can be scored:{''.join(causes[:10])}")


def _about(name: str, quantities: Sequence[str]) -> str:
    return f"of {name}, " if len(quantities) > 1 else ""


def _guides(
    measured: Recording, simulated: Recording, quantities: Sequence[str]
) -> list[list[str]]:
    """Return the sets of channels to align by, best first: the voltages, if both files have any."""

    def is_alive(name: str) -> bool:
        values = measured.channels[name]
        known = values[~np.isnan(values)]
        is_shared = name in simulated.channels
        return is_shared and 4 * len(known) > len(values) and bool(np.ptp(known))

    if dead := [f"V:{p}" for p in measured.places("V") if f"V:{p}" in measured.problems]:
        measured.say(f"Left out of the alignment, as unusable: {first_few(dead)}.")

    def alive(wanted: Sequence[str]) -> list[str]:
        return [name for quantity in wanted for name in measured.of(quantity) if is_alive(name)]

    if voltages := alive(["V"]):
        return [voltages, alive(["ANG"])]
    if others := alive(_POWERS) or alive(["ANG"]) or alive(quantities):
        return [others]
    raise InputError(f"{measured.source}: no event was found; every channel is flat or lost")
