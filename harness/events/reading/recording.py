"""One file as evenly spaced channels: the step between reading a recording and using it."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from clmcheck.sim.readers.channel_table import Series
from clmcheck.sim.readers.text import FilePath

from ..options import Reading
from ..wording import first_few
from . import damage
from .channels import channels_of
from .clock import even_frames, rate_of
from .columns import ask_for_columns
from .meters import Column, Meter, are_radians
from .places import by_place
from .rows import digest_of, read_rows

UNNAMED = "load"  # the place of a file that names no bus


@dataclass
class Recording:
    """The channels of one file, and all that was done to them.

    Attributes
    ----------
    source, digest : str
        The file, and its SHA-256.
    times : ndarray, shape (frames,)
        Evenly spaced, in s.
    origin : float
        The file's stamp at time 0, in s since a midnight.
    frequency : float
        The nominal frequency, Hz.
    window : float or None
        The width in s of the triangular filter that made the phasors, where that is known.
    ask_for_columns : callable
        Gives the end of a message that shows ``--columns`` filled in for this file.
    columns : dict of str to list of Column
        By place, as the file has them.
    channels : dict of str to ndarray, shape (frames,)
        By names such as ``V:103``, in the units of `Run.sample`, with NaN for a lost frame.
    unsure : set of str
        Channels whose unit the file does not settle: a voltage that is not in pu, and a deviation
        of frequency that may be in pu.
    problems : dict of str to str
        Why each channel that the file seems to have cannot be used.
    unread : list of (str, str)
        As `Places` has it.
    own_name : str
        Likewise.
    """

    source: str
    digest: str
    times: Series
    origin: float
    frequency: float
    window: float | None
    ask_for_columns: Callable[[], str]
    columns: dict[str, list[Column]] = field(default_factory=dict)
    channels: dict[str, Series] = field(default_factory=dict)
    unsure: set[str] = field(default_factory=set)
    problems: dict[str, str] = field(default_factory=dict)
    unread: list[tuple[str, str]] = field(default_factory=list)
    own_name: str = ""
    _notes: list[tuple[str, str]] = field(default_factory=list)

    @property
    def rate(self) -> float:
        """Frames a second."""
        return rate_of(self.times)

    def of(self, quantity: str) -> dict[str, Series]:
        """Return the channels of one quantity."""
        return {n: values for n, values in self.channels.items() if n.startswith(f"{quantity}:")}

    def places(self, quantity: str) -> list[str]:
        """Return the places that have a channel of one quantity, usable or not."""
        names = (name.partition(":") for name in [*self.channels, *self.problems])
        return list(dict.fromkeys(place for own, _, place in names if own == quantity))

    def rename(self, old: str, new: str) -> None:
        """Give the channels of one place the name of another."""

        def renamed(name: str) -> str:
            return name.replace(f":{old}", f":{new}")

        self.channels = {renamed(name): values for name, values in self.channels.items()}
        self.problems = {renamed(name): cause for name, cause in self.problems.items()}
        self.unsure = set(map(renamed, self.unsure))
        self._notes = [(renamed(name), sentence) for name, sentence in self._notes]

    def say(self, sentence: str, channel: str = "") -> None:
        """Keep a sentence on what was repaired or assumed, in one channel or in the whole file."""
        self._notes.append((channel, sentence))

    def notes(self, channels: Iterable[str]) -> list[str]:
        """Return the sentences about the whole file, and about some of its channels."""
        wanted = {"", *channels}
        places: dict[str, dict[str, None]] = defaultdict(dict)
        for channel, sentence in self._notes:
            if channel in wanted:
                places[sentence][channel.partition(":")[2]] = None
        is_one_place = len({channel.partition(":")[2] for channel in wanted}) <= 2
        return [
            sentence if is_one_place or "" in at else f"At {first_few(list(at))}: {sentence}"
            for sentence, at in places.items()
        ]


def read_recording(
    path: FilePath, reading: Reading, *, is_simulation: bool = False, unnamed: str = UNNAMED
) -> Recording:
    """Read a file of any supported kind, and repair what is unambiguous.

    A simulation has no lost, frozen or zero-filled frames, so none are looked for. The channels of
    a file that names no bus get the place `unnamed`.
    """
    notes: list[str] = []
    rows = read_rows(path, reading, is_simulation, notes.append)
    recording = Recording(
        source=str(path),
        digest=digest_of(rows.table),
        times=rows.times,
        origin=rows.origin,
        frequency=rows.frequency,
        window=rows.window,
        ask_for_columns=lambda: ask_for_columns(rows.table, rows.roles),
    )
    in_radians = are_radians(rows.columns)
    if in_radians:
        notes.append("Its angles have no unit, and were taken as radians.")
    elif in_radians is None and not any(column.role.form for column in rows.columns):
        notes.append("Its angles have no unit, and were taken as degrees.")
    places = by_place(rows, unnamed, notes.append)
    recording.unread, recording.own_name = places.unread, places.own_name
    recording.columns = places.columns
    for place, columns in places.columns.items():
        made = channels_of(Meter(columns, reading, bool(in_radians)), rows.frequency)
        recording.channels |= {f"{q}:{place}": values for q, values in made.values.items()}
        recording.problems |= {f"{q}:{place}": cause for q, cause in made.problems.items()}
        recording.unsure |= {f"{quantity}:{place}" for quantity in made.unsure}
        for quantity, sentence in made.notes:
            recording.say(sentence, f"{quantity}:{place}")

    values = np.array(list(recording.channels.values())).reshape(-1, len(rows.times))
    recording.times, values = even_frames(
        str(path), rows.times, values, rows.is_exact, notes.append
    )
    recording.channels = dict(zip(recording.channels, values, strict=True))
    for note in notes:
        recording.say(note)
    if not rows.is_exact:
        _blank_unmeasured(recording)
    return recording


def _blank_unmeasured(recording: Recording) -> None:
    """Blank the frames in which a meter froze, or one of its channels leapt for no reason."""
    places: dict[str, list[str]] = defaultdict(list)
    for name in recording.channels:
        places[name.partition(":")[2]].append(name)
    for place, names in places.items():
        voltage = recording.channels.get(f"V:{place}")
        meter = np.array([recording.channels[name] for name in names])
        all_frozen = damage.frozen(meter, recording.rate)
        for name in names:
            values = recording.channels[name]
            is_frozen = all_frozen | damage.frozen(values[None], recording.rate)
            if name.startswith("V:"):  # it may fall for one frame, but never rises by half
                highest = 1.5 * np.nanpercentile(damage.held(values), 95, method="lower")
                is_spike = (values < 0) | (values > highest)
            else:
                is_spike = damage.spikes(values, voltage)
            if is_frozen.any():
                recording.say("Frames that repeat the one before were taken as lost.", name)
            if is_spike.any():
                recording.say("Frames that no load or grid could give were taken as lost.", name)
            values[is_frozen | is_spike] = np.nan
