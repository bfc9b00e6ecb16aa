"""Putting a simulation on a recording's clock: once for the file, by the event's first step."""

import math
from dataclasses import dataclass, replace

import numpy as np

from clmcheck.sim.errors import InputError
from clmcheck.sim.readers.channel_table import Series

from ..onset import Bracket, Edges, Event, find_event
from ..reading.damage import Mask
from ..reading.recording import Recording
from ..reading.stamps import hinted_time
from ..wording import first_few

_SMALLEST_EVENT = 1e-4  # of the voltage; the simulation confirms that so small a step is the event
_CLEAR_STEP = 0.01  # of the voltage; no model can move the time of such a step
_MOST_STEP_RATIO = 4  # between two files of one event
_MOST_DOUBT = 0.05  # s that lost frames or a fault's length may add to the doubt about a time
_GRADUAL = 0.5  # s by which two files may place an event that has no clear step
_TRUSTED_RATE = 29.9  # frames/s; slower ones cannot confirm that two clocks agree
_DOUBTS = 7  # offsets that stand for all those that are possible
_EPSILON = 1e-4  # s, well below any frame

Interval = tuple[float, float]


@dataclass(frozen=True)
class Alignment:
    """How the two files' clocks and events relate. Times are on the recording's clock, in s.

    Attributes
    ----------
    offset : float
        What is added to the simulation's times.
    start, end : float
        When the simulation's event starts and ends. They are equal for a trip.
    switchings : list of (Bracket, Bracket)
        Where each switching is in the recording and in the simulation.
    astray : set of str
        The places that show the event at another time than the rest of the recording.
    possible : list of float
        Other offsets that the frames cannot rule out. There are none if the clocks agree.
    """

    offset: float
    start: float
    end: float
    switchings: list[tuple[Bracket, Bracket]]
    astray: set[str]
    possible: list[float]

    def at(self, offset: float) -> "Alignment":
        """Return the same with another offset."""
        shift = offset - self.offset
        switchings = [(ours, theirs.later(shift)) for ours, theirs in self.switchings]
        start, end = self.start + shift, self.end + shift
        return replace(self, offset=offset, start=start, end=end, switchings=switchings)

    def straddles(self, times: Series) -> Mask:
        """Mark the frames that may be before a switching in one file and after it in the other."""
        marked = np.zeros(len(times), dtype=bool)
        for measured, simulated in self.switchings:
            first = min(measured.before, simulated.before) + _EPSILON
            marked |= (times > first) & (times < max(measured.after, simulated.after) - _EPSILON)
        return marked


def align(
    measured: Recording, simulated: Recording, guides: list[list[str]], at: float | str | None
) -> Alignment:
    """Find the event in each file, in the first set of `guides` that shows it, and relate the two.

    Raises
    ------
    InputError
        If a file has no event, the events differ, or the recording does not show when it starts.
    """
    hint = hinted_time(at, measured.times, measured.origin)
    names, ours = _event(measured, guides, hint)
    # The hint is for the recording. It holds for the simulation only if that has the same clock.
    theirs = _event(simulated, [names], None)[1]
    if hint is not None and any(abs(time - hint) < _GRADUAL for time in theirs.rivals):
        theirs = _event(simulated, [names], hint)[1]
    if hint is None and len(ours.rivals) > len(theirs.rivals):
        times = first_few([f"{time:.2f} s" for time in sorted([ours.start, *ours.rivals])])
        raise InputError(f"{measured.source} has events at {times}; choose one with --at")
    if hint is None or abs(ours.start - hint) > 2 / measured.rate:
        measured.say(f"Its event was found at {ours.start:.3f} s.")

    shared = {
        name: (ours.edges[name], edges)
        for name, edges in theirs.edges.items()
        if name in ours.edges and edges.step > ours.visible[name]
    }
    if not shared:
        return _without_step(measured, simulated, ours, theirs, hint)
    guide, offsets = _vote(shared, measured.rate)
    _check_same_event(measured, simulated, guide, *shared[guide])
    offset, possible = _offset(measured, simulated, offsets[guide])
    if abs(offset) > _EPSILON:
        measured.say(
            f"Its clock reads {offset:+.3f} s against the simulation's, which was shifted."
        )

    agreeing = [name for name, own in offsets.items() if _overlap(own, offsets[guide])]
    astray = {
        name.partition(":")[2]
        for name, edges in theirs.edges.items()
        if name not in agreeing and _should_show(measured, name, ours, edges, offset)
    }
    mine, other = shared[guide]
    pairs = [(mine.start, other.start), (mine.end, other.end)]
    switchings = [(a, b.later(offset)) for a, b in pairs if a and b]
    _check_same_length(measured, simulated, switchings, other.step)
    start, end = other.start.before, (other.end or other.start).before
    return Alignment(offset, start + offset, end + offset, switchings, astray, possible)


def _event(
    recording: Recording, guides: list[list[str]], hint: float | None
) -> tuple[list[str], Event]:
    for names in guides:
        channels = {name: recording.channels[name] for name in names}
        if event := find_event(recording.times, channels, _SMALLEST_EVENT, hint):
            return names, event
    raise InputError(
        f"{recording.source}: no event was found in its {np.ptp(recording.times):.3g} s; no step "
        f"stands out from the noise in {first_few(guides[0])}"
    )


def _overlap(one: Interval, other: Interval) -> Interval | None:
    low, high = max(one[0], other[0]), min(one[1], other[1])
    return (low, high) if high - low > 20 * _EPSILON else None


def _between(measured: Bracket, simulated: Bracket) -> Interval:
    return measured.before - simulated.after, measured.after - simulated.before


def _has_gap(bracket: Bracket, rate: float) -> bool:
    return bracket.after - bracket.before > 1.5 / rate


def _offsets(measured: Edges, simulated: Edges, rate: float) -> Interval:
    """Return the offsets at which one channel's event starts alike in both files."""
    offsets = _between(measured.start, simulated.start)
    if not _has_gap(measured.start, rate) or not simulated.end:
        return offsets
    # The start was lost, so the clearing helps. With no sag left to see, it is in the same gap.
    end = measured.start if measured.step < simulated.step / 2 else measured.end
    return (end and _overlap(offsets, _between(end, simulated.end))) or offsets


def _vote(shared: dict[str, tuple[Edges, Edges]], rate: float) -> tuple[str, dict[str, Interval]]:
    """Return the channel that most others agree with, and the offsets that clear ones allow."""
    strongest = max(simulated.step for _, simulated in shared.values())
    offsets = {
        name: _offsets(measured, simulated, rate)
        for name, (measured, simulated) in shared.items()
        if simulated.step >= min(strongest / 4, _CLEAR_STEP)
    }

    def merit(name: str) -> tuple[int, bool, float, float]:
        (measured, simulated), (low, high) = shared[name], offsets[name]
        votes = sum(_overlap((low, high), other) is not None for other in offsets.values())
        return votes, not _has_gap(measured.start, rate), round(low - high, 3), simulated.step

    return max(offsets, key=merit), offsets


def _should_show(
    measured: Recording, name: str, event: Event, simulated: Edges, offset: float
) -> bool:
    """Tell whether a voltage has the frames, and is quiet enough, to show the simulated step."""
    if not name.startswith("V:") or simulated.step < max(
        _CLEAR_STEP, 2 * event.visible.get(name, 1)
    ):
        return False
    since = measured.times - offset - simulated.start.before
    return not np.isnan(measured.channels[name][np.abs(since) < 1.5 / measured.rate]).any()


def _offset(
    measured: Recording, simulated: Recording, offsets: Interval
) -> tuple[float, list[float]]:
    """Return the best offset, and others that are possible.

    The best is 0 if that is possible, and makes the two files' frames coincide if they can.
    """
    low, high = offsets
    ours, theirs = 1 / measured.rate, 1 / simulated.rate
    if high - low > ours + theirs + _MOST_DOUBT:
        raise InputError(
            f"{measured.source}: the frames in which the event starts are lost, so its time is "
            f"known only to within {high - low - theirs:.2f} s"
        )
    fine, coarse = sorted((ours, theirs))
    can_coincide = abs(coarse / fine - round(coarse / fine)) < 1e-3
    phase = float(measured.times[0] - simulated.times[0])

    def on_frames(offset: float) -> float:
        return phase + fine * math.ceil((offset - phase) / fine - 0.51) if can_coincide else offset

    # A simulator has a frame at the switching, so the doubt is all the recording's.
    likeliest = on_frames((low + theirs + high) / 2)
    is_sharp = high - low < ours + theirs + _EPSILON and measured.rate > _TRUSTED_RATE
    if is_sharp and abs(likeliest) <= _EPSILON:
        return likeliest, []
    best = on_frames(0) if low < -_EPSILON and high > _EPSILON else likeliest
    return best, np.linspace(low, high, _DOUBTS + 2)[1:-1].tolist()


def _without_step(
    measured: Recording, simulated: Recording, ours: Event, theirs: Event, hint: float | None
) -> Alignment:
    """Relate files whose event sets in gradually, which only their clocks or the user can do."""
    if abs(ours.start - theirs.start) <= _GRADUAL:
        offset = 0.0
        measured.say("The event has no clear step, so the two clocks were taken to agree.")
    elif hint is not None and abs(ours.start - hint) <= _GRADUAL:
        offset = hint - theirs.start
        measured.say("The event has no clear step, so it was taken to start exactly at --at.")
    else:
        raise InputError(
            f"{measured.source}: its event, near {ours.start:.2f} s, has no clear step by which to "
            f"align it with that of {simulated.source}; give its exact start with --at"
        )
    return Alignment(offset, theirs.start + offset, theirs.start + offset, [], set(), [])


def _check_same_event(
    measured: Recording, simulated: Recording, name: str, ours: Edges, theirs: Edges
) -> None:
    if not name.startswith("V:") or _has_gap(ours.start, measured.rate):
        return
    if not 1 / _MOST_STEP_RATIO < ours.step / theirs.step < _MOST_STEP_RATIO:
        raise InputError(
            f"{measured.source} and {simulated.source} do not show the same event: {name} steps by "
            f"{ours.step:.2%} in one and by {theirs.step:.2%} in the other"
        )


def _check_same_length(
    measured: Recording,
    simulated: Recording,
    switchings: list[tuple[Bracket, Bracket]],
    step: float,
) -> None:
    if len(switchings) < 2 or step < 5 * _CLEAR_STEP:
        return
    (_, start), (ours, theirs) = switchings
    apart = max(ours.before - theirs.after, theirs.before - ours.after)
    lengths = (
        f"The fault lasts about {ours.before - start.before:.2f} s in the recording and "
        f"{theirs.before - start.before:.2f} s in the simulation"
    )
    if apart > _MOST_DOUBT / 2:
        raise InputError(
            f"{measured.source} and {simulated.source} do not show the same event. {lengths}, "
            "and a load's model would take the blame for that"
        )
    if apart > -_EPSILON:
        measured.say(f"{lengths}; the frames between were treated as lost.")
