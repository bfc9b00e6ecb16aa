"""What a simulation gives: one trace for each run and channel, and any failures."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .case import Case
from .errors import InputError, SimulationError
from .names import Catalogue, Names, one_or_more, unknown

if TYPE_CHECKING:
    import pandas as pd

    from .engine.readout import Readout

Traces = NDArray[np.float64]
Positions = NDArray[np.int64]
Channels: TypeAlias = Iterable[int | str] | int | str | None

BUS_OUTPUTS = ("V", "ANG", "F", "PL", "QL")
BRANCH_OUTPUTS = ("P", "Q")
MACHINE_OUTPUTS = ("ROTOR", "SPEED")
OUTPUTS = BUS_OUTPUTS + BRANCH_OUTPUTS + MACHINE_OUTPUTS
_COLUMNS = ("V", "ANG", "F", "P", "Q", "PL", "QL")  # of a run's file, in order


class Failure(NamedTuple):
    """Why a run stopped, and when (s)."""

    cause: str
    time: float

    def __str__(self) -> str:
        return f"{self.cause} at {self.time:.3f} s"


def _check_output(output: str) -> None:
    if output not in OUTPUTS:
        raise unknown(f"the simulator has no output {output!r}", output, OUTPUTS)


def _catalogue(names: Names, output: str) -> Catalogue:
    """The equipment at which `output` is measured."""
    _check_output(output)
    if output in MACHINE_OUTPUTS:
        return names.rotors
    return names.branches if output in BRANCH_OUTPUTS else names.buses


def positions(names: Names, output: str, channels: Channels) -> Positions:
    """Where the `channels` of `output` are in the case; None stands for all of them."""
    catalogue = _catalogue(names, output)
    if channels is None:
        return np.arange(len(catalogue.names))
    return np.array([catalogue.position(channel) for channel in one_or_more(channels)], np.int64)


@dataclass(frozen=True, eq=False, repr=False)
class Responses:
    """The runs of several systems through one disturbance.

    ``responses["V:103"]`` is one channel, as (runs, frames).

    Attributes
    ----------
    times : array (frames,)
        Seconds, as far as any run got.
    failures
        For each run, None or why it failed.
    frames
        For each run, how many frames it has. After those, a run that failed holds NaN.
    """

    times: Traces
    failures: tuple[Failure | None, ...]
    frames: tuple[int, ...]
    _names: Names
    _recorded: Mapping[str, Positions]  # by output
    _opened_up: tuple[int, ...]  # the loads whose inside was recorded
    _readout: "Readout"

    @property
    def case(self) -> Case:
        """The grid that was simulated."""
        return self._names.case

    @property
    def failure(self) -> Failure | None:
        """The earliest failure of any run."""
        return min(filter(None, self.failures), key=lambda failure: failure.time, default=None)

    def raise_for_failure(self) -> None:
        """Raise ``SimulationError`` if any run failed."""
        if self.failure:
            raise SimulationError(str(self.failure))

    def only(self, run: int) -> "Responses":
        """The responses of that run alone, with just the frames that it has."""
        run = range(len(self.failures))[run]  # a negative one counts from the end
        return replace(
            self,
            times=self.times[: self.frames[run]],
            failures=(self.failures[run],),
            frames=(self.frames[run],),
            _readout=self._readout.only(run, self.frames[run]),
        )

    def output(self, name: str, channels: Channels = None) -> Traces:
        """One output as (runs, channels, frames), at `channels` or wherever it was recorded.

        At a bus, given by its number, ``V`` is in pu, ``ANG`` in degrees (unwrapped, in the frame
        of nominal frequency) and ``F`` in Hz; ``PL`` and ``QL`` are what its loads draw. For a
        branch ``FROM-TO-CKT``, ``P`` and ``Q`` enter at its from end. Powers are in MW and Mvar.
        For a machine ``BUS:ID``, ``ROTOR`` is the rotor's angle in degrees and ``SPEED`` is in pu.
        """
        name = name.upper()
        at = recorded = self._positions(name)
        if channels is not None:
            at = positions(self._names, name, channels)
            if missing := np.setdiff1d(at, recorded).tolist():
                label = _catalogue(self._names, name).names[missing[0]]
                raise unknown(f"{name} was not recorded at {label}", label, self.labels(name))
        return self._readout.read(name, at)

    def labels(self, name: str) -> list[int | str]:
        """The buses, branches or machines of ``output(name)``, in its order."""
        names = _catalogue(self._names, name.upper()).names
        return [names[position] for position in self._positions(name.upper()).tolist()]

    def _positions(self, output: str) -> Positions:
        _check_output(output)
        if output not in self._recorded:
            raise unknown(f"the run did not record {output}", output, self._recorded)
        return self._recorded[output]

    def __getitem__(self, channel: str) -> Traces:
        output, colon, label = str(channel).partition(":")
        if not colon:
            raise InputError(f"a channel is named like V:101 or P:101-102-1, not {channel!r}")
        return self.output(output.strip(), label)[:, 0]

    def _table(self, outputs: Iterable[str]) -> tuple[list[str], Traces]:
        """The names and traces of what was recorded of `outputs`, but for buses with no load."""
        loaded = dict.fromkeys(load.bus for load in self.case.loads)
        names, traces = [], [np.empty((len(self.failures), 0, len(self.times)))]
        for output in outputs:
            if output not in self._recorded:
                continue
            labels = self.labels(output)
            if output in ("PL", "QL"):
                recorded = set(labels)
                labels = [bus for bus in loaded if bus in recorded]
            names += [f"{output}:{label}" for label in labels]
            traces.append(self.output(output, labels))
        return names, np.concatenate(traces, axis=1)

    def channels(self) -> list[dict[str, Traces]]:
        """For each run, its buses' and branches' traces by name, such as ``P:101-102-1``."""
        names, traces = self._table(_COLUMNS)
        return [dict(zip(names, run, strict=True)) for run in traces]

    def to_frame(self) -> "pd.DataFrame":
        """Every channel as a column, indexed by run and time (s). ``.loc[0]`` is the first run."""
        return self._frame(*self._table(_COLUMNS + MACHINE_OUTPUTS))

    def inside(self, load: int | str) -> "pd.DataFrame":
        """What happened inside a composite load, indexed by run and time (s).

        `load` is its bus, or ``BUS:ID`` where a bus has several, and must have been named in the
        run's `inside`. The columns are listed in ``docs/python.md``. Powers are in MW and Mvar.
        A run in which that load is static holds NaN.
        """
        found = [i for i in self._names.loads_named(load) if i in self._opened_up]
        if len(found) != 1:
            problem = "has several loads at" if found else "did not record the inside of"
            known = [self._names.loads.names[i] for i in found or self._opened_up]
            raise unknown(f"the run {problem} {load}", load, known)
        columns = self._readout.inside(found[0])
        return self._frame(list(columns), np.stack(list(columns.values()), axis=1))

    def _frame(self, names: list[str], traces: Traces) -> "pd.DataFrame":
        import pandas as pd

        index = pd.MultiIndex.from_product([range(len(traces)), self.times], names=["run", "time"])
        rows = traces.transpose(0, 2, 1).reshape(len(index), len(names))
        return pd.DataFrame(rows, index=index, columns=names, copy=False)

    @property
    def rotor_angles(self) -> Traces:
        """Degrees, as (runs, synchronous machines, frames)."""
        return self.output("ROTOR")

    @property
    def speeds(self) -> Traces:
        """Per unit, as (runs, synchronous machines, frames)."""
        return self.output("SPEED")

    def __repr__(self) -> str:
        failed = sum(failure is not None for failure in self.failures)
        return (
            f"<Responses of {self.case.name}: {len(self.failures)} runs, {failed} failed,"
            f" {len(self.times)} frames of {', '.join(self._recorded)}>"
        )
