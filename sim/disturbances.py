"""Events, and the states of the network that they lead through."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from .clock import SAME_TIME
from .errors import InputError
from .names import Names

BOLTED = 1e-4j  # pu


class Topology(NamedTuple):
    """How the network differs from the case; equipment is given by its position there."""

    shunts: tuple[tuple[int, complex], ...] = ()  # a bus, and an admittance to ground in pu
    machines_out: frozenset[int] = frozenset()
    branches_out: frozenset[int] = frozenset()


class Disturbance(ABC):
    """Something that happens to the grid, from the time `at` (s). A kind is a frozen dataclass."""

    at: float

    @property
    def switchings(self) -> tuple[float, ...]:
        """The times (s) at which the network changes, in order."""
        return (self.at,)

    @abstractmethod
    def applied(self, topology: Topology, names: Names, time: float) -> Topology:
        """`topology` with what this disturbance has changed by `time` (s)."""

    @property
    @abstractmethod
    def arguments(self) -> list[str]:
        """The words that name its equipment on a command line."""

    @property
    @abstractmethod
    def entry(self) -> dict[str, Any]:
        """Its entry in the manifest of a response folder."""

    def check(self) -> None:
        """Refuse figures that make no sense in any case."""
        if not 0 <= self.at < math.inf:
            raise InputError(f"the event's time must be zero or more seconds, not {self.at}")

    def delayed(self, seconds: float) -> Self:
        """The same disturbance, `seconds` later."""
        return replace(self, at=self.at + seconds)  # type: ignore[type-var]

    def topologies(self, names: Names) -> list[Topology]:
        """The network before the disturbance, and after each of its switchings."""
        self.check()
        after = [self.applied(Topology(), names, time + SAME_TIME) for time in self.switchings]
        return [Topology(), *after]


@dataclass(frozen=True)
class Fault(Disturbance):
    """A three-phase fault at a bus, through `impedance` (pu), from `at` for `duration` (s)."""

    bus: int
    at: float = 0.1
    duration: float = 0.1
    impedance: complex = BOLTED

    @property
    def switchings(self) -> tuple[float, ...]:
        return self.at, self.at + self.duration

    def applied(self, topology: Topology, names: Names, time: float) -> Topology:
        shunt = names.buses.position(self.bus), 1 / self.impedance
        if self.at <= time < self.at + self.duration:
            return topology._replace(shunts=(*topology.shunts, shunt))
        return topology

    @property
    def arguments(self) -> list[str]:
        return [f"--fault={self.bus}"]

    @property
    def entry(self) -> dict[str, Any]:
        return {
            "kind": "fault",
            "at": self.at,
            "bus": self.bus,
            "duration": self.duration,
            "reactance": self.impedance.imag,
        }

    def check(self) -> None:
        super().check()
        if not 0 < self.duration < math.inf or not 0 < abs(self.impedance) < math.inf:
            raise InputError("a fault needs a positive duration and an impedance that is not zero")

    def __str__(self) -> str:
        return f"fault at bus {self.bus}"


@dataclass(frozen=True)
class MachineTrip(Disturbance):
    """The machine or inverter plant named ``BUS:ID`` is disconnected at `at` (s)."""

    machine: str
    at: float = 0.1

    def applied(self, topology: Topology, names: Names, time: float) -> Topology:
        out = topology.machines_out | {names.machines.position(self.machine)}
        return topology._replace(machines_out=out) if self.at <= time else topology

    @property
    def arguments(self) -> list[str]:
        return [f"--trip={self.machine}"]

    @property
    def entry(self) -> dict[str, Any]:
        return {"kind": "generator-trip", "machine": self.machine, "at": self.at}

    def __str__(self) -> str:
        return f"trip of machine {self.machine}"


@dataclass(frozen=True)
class LineTrip(Disturbance):
    """The branch named ``FROM-TO-CKT``, from either end, is opened at `at` (s)."""

    branch: str
    at: float = 0.1

    def applied(self, topology: Topology, names: Names, time: float) -> Topology:
        out = topology.branches_out | {names.branch_between(self.branch)}
        return topology._replace(branches_out=out) if self.at <= time else topology

    @property
    def arguments(self) -> list[str]:
        return [f"--open={self.branch}"]

    @property
    def entry(self) -> dict[str, Any]:
        return {"kind": "line-trip", "branch": self.branch, "at": self.at}

    def __str__(self) -> str:
        return f"opening of branch {self.branch}"


@dataclass(frozen=True)
class EventSequence(Disturbance):
    """Several disturbances, each at its own time, such as a fault and the line that clears it.

    ``Simulator.run`` makes one from a list.
    """

    steps: tuple[Disturbance, ...]

    def __init__(self, steps: Iterable[Disturbance]) -> None:
        steps = tuple(steps)
        if not steps or not all(isinstance(step, Disturbance) for step in steps):
            raise InputError(f"an event is one or more disturbances, not {steps!r}")
        object.__setattr__(self, "steps", tuple(sorted(steps, key=lambda step: step.at)))
        object.__setattr__(self, "at", self.steps[0].at)

    @property
    def switchings(self) -> tuple[float, ...]:
        times: list[float] = []
        for time in sorted(time for step in self.steps for time in step.switchings):
            if not times or time > times[-1] + SAME_TIME:
                times.append(time)
        return tuple(times)

    def applied(self, topology: Topology, names: Names, time: float) -> Topology:
        for step in self.steps:
            topology = step.applied(topology, names, time)
        return topology

    @property
    def arguments(self) -> list[str]:
        return [word for step in self.steps for word in step.arguments]

    @property
    def entry(self) -> dict[str, Any]:
        return {"kind": "sequence", "at": self.at, "steps": [step.entry for step in self.steps]}

    def check(self) -> None:
        for step in self.steps:
            step.check()

    def delayed(self, seconds: float) -> Self:
        return type(self)(step.delayed(seconds) for step in self.steps)

    def __str__(self) -> str:
        return ", then ".join(map(str, self.steps))
