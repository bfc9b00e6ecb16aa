"""Each load's voltage and power through one event, from recordings with no simulation beside."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clmcheck.sim.errors import InputError
from clmcheck.sim.readers.channel_table import Series
from clmcheck.sim.readers.text import FilePath

from .onset import LEVEL_SPAN, Event, find_event
from .options import Reading
from .plausibility import check_in_step, check_start, load_power
from .reading.channels import UNBALANCE
from .reading.clock import rate_of
from .reading.damage import Mask, level
from .reading.meters import Unusable
from .reading.recording import UNNAMED, Recording, read_recording
from .reading.resolution import resolution
from .reading.stamps import hinted_time
from .reading.waveforms import Phasors
from .wording import first_few

_SMALLEST_SAG, _SMALLEST_TURN = 1e-3, 3e-3  # of the voltage, and in radians
KEPT_BEFORE, KEPT_AFTER = 2.0, 30.0  # s of a long recording, around the event's start
_COARSE = 2e-4  # of a signal; finer rounding is lost in any recorder's noise
_QUANTITIES = ("V", "PL", "QL")


@dataclass(frozen=True, eq=False)
class LoadRecording:
    """One load through one event. Every array has shape (frames,).

    Attributes
    ----------
    load : str
        Its bus number, or the name that the headings give it, or "load" if they give none.
    source, digest : str
        The file, and its SHA-256.
    times : ndarray
        Evenly spaced, in s. Dates and epoch stamps count from the file's first row.
    lost : ndarray of bool
        The frames that were not measured. They are NaN in the arrays below, and never the first
        or the last.
    voltage : ndarray
        The magnitude of the positive-sequence voltage, pu.
    angle, frequency : ndarray or None
        Its unwrapped angle in degrees, and its frequency in Hz, if the file has them.
    power : ndarray of complex
        P + jQ in MW and Mvar, positive into the load.
    start : float
        The time of the last frame that the event has not touched, s.
    nominal_frequency : float
        Hz.
    window : float or None
        The width in s of the triangular filter that made the phasors. It is 0 for a simulator's
        export, and None where the file does not say.
    unbalance : float or None
        The largest negative-sequence voltage from the event's start on, pu. It is None unless the
        file has all three phases.
    notes : tuple of str
        A sentence for each thing that was repaired or assumed.
    resolution : float
        The share by which rounding or a historian's compression may have moved a signal.
    is_reversed : bool
        Whether the file's P was negative, and so its P and Q were reversed.
    """

    load: str
    source: str
    digest: str
    times: Series
    lost: Mask
    voltage: Series
    angle: Series | None
    frequency: Series | None
    power: Phasors
    start: float
    nominal_frequency: float
    window: float | None
    unbalance: float | None
    notes: tuple[str, ...]
    resolution: float = 0.0
    is_reversed: bool = False

    @property
    def rate(self) -> float:
        """Frames a second."""
        return rate_of(self.times)

    @property
    def before(self) -> Mask:
        """The measured frames before the event."""
        return np.asarray((self.times <= self.start) & ~self.lost)

    def until(self, end: float) -> "LoadRecording":
        """Return the same, cut after the last measured frame up to the time `end`."""
        kept = slice(np.flatnonzero((self.times <= end) & ~self.lost)[-1] + 1)
        arrays: dict[str, Any] = {
            name: x[kept] for name, x in vars(self).items() if isinstance(x, np.ndarray)
        }
        return replace(self, **arrays)


@dataclass(frozen=True)
class LeftOut:
    """A load that a file has and that cannot be used.

    `cause` can follow a colon. If the load `is_quiet`, its data are sound and hold no event.
    """

    load: str
    source: str
    digest: str
    cause: str
    is_quiet: bool = False

    def __str__(self) -> str:
        name = "its load" if self.load == UNNAMED else self.load
        return f"{self.source}: {name} is left out: {self.cause}"


@dataclass(frozen=True)
class Loads:
    """What `read_loads` found, in the order of the files and of their columns."""

    recordings: tuple[LoadRecording, ...]
    left_out: tuple[LeftOut, ...]


def read_loads(paths: Iterable[FilePath], reading: Reading | None = None) -> Loads:
    """Read every load in every file, find each file's event, and repair what is unambiguous.

    Raises
    ------
    InputError
        For a file that cannot be read or has no load's columns, or if no load is left and
        that is not merely for want of an event.
    """
    reading = reading or Reading()
    bus = reading.place
    found: list[LoadRecording | LeftOut] = []
    sources: dict[str, str] = {}
    for path in paths:
        recording = read_recording(path, reading, unnamed=bus or UNNAMED)
        places = _places(recording, bus)
        if recording.digest in sources:
            cause = f"the file is a copy of {sources[recording.digest]}, and adds no evidence"
            found += [LeftOut(place, recording.source, recording.digest, cause) for place in places]
        else:
            sources[recording.digest] = recording.source
            found += _loads_of(recording, places, reading)
            found += [] if bus else _unread(recording)
    recordings = tuple(each for each in found if isinstance(each, LoadRecording))
    left_out = tuple(each for each in found if isinstance(each, LeftOut))
    if not recordings and not any(each.is_quiet for each in left_out):
        causes = dict.fromkeys(f"{each.source}: {each.cause}" for each in left_out)
        raise InputError("\n".join(list(causes)[:10]) or "name at least one recording")
    return Loads(recordings, left_out)


def _places(recording: Recording, bus: str) -> list[str]:
    places = list(dict.fromkeys(recording.places("PL") + recording.places("QL")))
    if not any(all(place in recording.places(q) for q in _QUANTITIES) for place in places):
        raise InputError(
            f"{recording.source}: found no load with its voltage, and either P and Q or its "
            f"current phasor; {recording.ask_for_columns()}"
        )
    if bus and bus not in places:
        raise InputError(f"{recording.source}: has no load {bus}, but {first_few(places, 20)}")
    return [bus] if bus else places


def _unread(recording: Recording) -> list[LeftOut]:
    cause = "it looks like a load's power, and names no bus"
    return [
        LeftOut(label, recording.source, recording.digest, cause)
        for label, quantity in recording.unread
        if quantity in ("PL", "QL")
    ]


def _loads_of(
    recording: Recording, places: list[str], reading: Reading
) -> list[LoadRecording | LeftOut]:
    hint = hinted_time(reading.at, recording.times, recording.origin)
    event = find_event(recording.times, recording.of("V"), _SMALLEST_SAG, hint)
    # A distant trip hardly changes the voltage's magnitude, but turns its angle.
    event = event or find_event(recording.times, recording.of("ANG"), _SMALLEST_TURN, hint)
    sign = 1.0
    if event:
        if event.rivals:
            times = first_few([f"{time:.2f} s" for time in event.rivals])
            recording.say(f"It has other events, at {times}; --at chooses one.")
        sign = _sign(recording, event)
    found: list[LoadRecording | LeftOut] = []
    for place in places:
        try:
            _check_channels(recording, place)
            found.append(
                _load(recording, place, event, sign) if event else _quiet(recording, place)
            )
        except Unusable as error:
            found.append(LeftOut(place, recording.source, recording.digest, str(error)))
    return found


def _quiet(recording: Recording, place: str) -> LeftOut:
    cause = (
        f"no event was found in its {np.ptp(recording.times):.3g} s; the voltage makes no step of "
        f"{_SMALLEST_SAG:.1%} or more that stands out from its noise"
    )
    return LeftOut(place, recording.source, recording.digest, cause, is_quiet=True)


def _check_channels(recording: Recording, place: str) -> None:
    for quantity, word in zip(_QUANTITIES, ("voltage", "P", "Q"), strict=True):
        name = f"{quantity}:{place}"
        if name not in recording.channels:
            raise Unusable(recording.problems.get(name, f"no column gives its {word}"))


def _just_before(times: Series, event: Event) -> Mask:
    return (times <= event.start) & (times >= event.start - LEVEL_SPAN)


def _sign(recording: Recording, event: Event) -> float:
    """Return -1 if every load's P is negative, as it is when currents are measured into the bus."""
    before = _just_before(recording.times, event)
    levels = np.array([level(values[before]) for values in recording.of("PL").values()])
    if (levels > 0).any() or not (levels < 0).any():
        return 1.0
    recording.say("P is negative before the event, so the signs of P and Q were reversed.")
    return -1.0


def _load(recording: Recording, place: str, event: Event, sign: float) -> LoadRecording:
    names = {q: f"{q}:{place}" for q in (*_QUANTITIES, "ANG", "F", UNBALANCE)}
    traces = {q: recording.channels[n] for q, n in names.items() if n in recording.channels}
    notes = recording.notes(names.values())
    is_lost = np.isnan(traces["V"] + traces["PL"] + traces["QL"])
    _drop_doubtful(recording, names, traces, is_lost, notes)
    is_lost |= np.isnan([traces[q] for q in traces if q != UNBALANCE]).any(axis=0)

    kept = _kept_frames(recording.times, is_lost, event, notes)
    times, is_lost = recording.times[kept], is_lost[kept]
    traces = {q: np.where(is_lost, np.nan, values[kept]) for q, values in traces.items()}
    if is_lost.any():
        first = times[is_lost.argmax()]
        notes.append(
            f"{is_lost.sum()} of {len(times)} frames are lost, the first at {first:.3f} s."
        )
    before = (times <= event.start) & ~is_lost
    before &= times >= times[before][-1] - LEVEL_SPAN

    base = 1.0
    if names["V"] in recording.unsure:
        base = float(traces["V"][before].mean())
        notes.append("No nominal voltage is given, so the level before the event is 1 pu.")
    voltage = traces["V"] / base
    check_start(voltage[before], voltage[times > event.start])
    power = load_power(
        np.asarray(sign * (traces["PL"] + 1j * traces["QL"])), voltage, before, notes
    )
    check_in_step(times[~is_lost] - event.start, voltage[~is_lost], power[~is_lost])
    coarseness = resolution(recording.columns[place])
    if coarseness > _COARSE:
        notes.append(
            f"It is rounded or compressed by about {coarseness:.2%}, which counts as noise."
        )
    unbalance = None
    if UNBALANCE in traces:
        unbalance = float(np.nanmax(traces[UNBALANCE][times > event.start])) / base
    return LoadRecording(
        load=place,
        source=recording.source,
        digest=recording.digest,
        times=times,
        lost=is_lost,
        voltage=voltage,
        angle=traces.get("ANG"),
        frequency=traces.get("F"),
        power=power,
        start=event.start,
        nominal_frequency=recording.frequency,
        window=recording.window,
        unbalance=unbalance,
        notes=tuple(notes),
        resolution=coarseness,
        is_reversed=sign < 0,
    )


def _drop_doubtful(
    recording: Recording,
    names: dict[str, str],
    traces: dict[str, Series],
    is_lost: Mask,
    notes: list[str],
) -> None:
    """Take the angle or the frequency out of `traces` if it cannot be relied on."""
    for quantity, word in (("ANG", "angle"), ("F", "frequency")):
        cause = recording.problems.get(names[quantity])
        if quantity in traces and not is_lost.all():
            if np.isnan(traces[quantity][~is_lost]).mean() > 0.1:
                cause = "too many of its frames are lost"
            elif quantity == "ANG" and np.nanmax(traces["ANG"]) == np.nanmin(traces["ANG"]):
                cause = "it never moves, so this bus is the reference of the file's angles"
            elif quantity == "F" and names["F"] in recording.unsure:
                cause = "it is a deviation that may be in Hz or in pu"
        if cause:
            traces.pop(quantity, None)
            notes.append(f"The {word} is not used: {cause}.")


def _kept_frames(times: Series, is_lost: Mask, event: Event, notes: list[str]) -> slice:
    """Return the frames around the event, from the first that was measured to the last."""
    end = event.start + KEPT_AFTER
    is_near = (times >= event.start - KEPT_BEFORE - 1e-6) & (times <= end + 1e-6)
    frames = np.flatnonzero(is_near & ~is_lost)
    if (times[frames] <= event.start).sum() < 2:
        raise Unusable("it begins in the event, or less than two measured frames before it")
    if (times[frames] > event.start).sum() < 3:
        raise Unusable("fewer than three frames were measured after the event began")
    if frames[0] > 0 or frames[-1] < len(times) - 1:
        why = "the frames beyond are lost" if is_near.all() else "the rest is far from the event"
        notes.append(f"Only {times[frames[0]]:.2f} s to {times[frames[-1]]:.2f} s is used; {why}.")
    return slice(frames[0], frames[-1] + 1)
