"""A grid as plain data: the equipment in service, and its dynamic models.

Impedances, admittances and powers are per unit of ``Case.base_mva`` unless a field says otherwise.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal


@dataclass(frozen=True)
class Bus:
    """A node of the network."""

    number: int
    kind: Literal["PQ", "PV", "slack"] = "PQ"
    voltage: complex = 1  # where the power flow starts; a slack bus keeps this angle
    shunt: complex = 0  # G + jB to ground; a capacitor has B > 0
    internal: bool = False  # a transformer's star point, or the terminals behind a record's step-up
    area: int = 1


@dataclass(frozen=True)
class Branch:
    """A line or transformer: an ideal ratio ``tap``:1 at the from end, then a series impedance.

    The shunts sit at the buses, outside the ratio, and hold a line's charging.
    """

    from_bus: int
    to_bus: int
    circuit: str
    impedance: complex
    tap: complex = 1
    shunt_from: complex = 0
    shunt_to: complex = 0
    transformer: bool = False

    @property
    def name(self) -> str:
        """``from-to-circuit``, such as ``101-102-1``."""
        return f"{self.from_bus}-{self.to_bus}-{self.circuit}"


@dataclass(frozen=True)
class Record:
    """One dynamic model with its constants, in the order of a DYR file."""

    model: str
    values: tuple[float, ...]
    source: str = ""  # "file, line n", for messages
    circuit: str = ""  # of a branch that the record names; it is 0 among the values


@dataclass(frozen=True)
class Load:
    """A load that draws ``power + current * v + admittance * v**2``; each part is P + jQ drawn."""

    bus: int
    id: str
    power: complex
    current: complex = 0
    admittance: complex = 0
    composite: Record | None = None  # its 133 CMLD constants, if not the default ones

    @property
    def name(self) -> str:
        """``bus:id``, such as ``103:1``."""
        return f"{self.bus}:{self.id}"

    @property
    def nominal(self) -> complex:
        """P + jQ drawn at a voltage of 1 pu."""
        return self.power + self.current + self.admittance


@dataclass(frozen=True)
class Machine:
    """A generating unit with its controls."""

    bus: int
    id: str
    power: complex  # P + jQ generated; the power flow settles Q, and P at the slack bus
    q_min: float
    q_max: float
    v_set: float
    regulated_bus: int
    base_mva: float
    impedance: complex  # source impedance, per unit of the machine's base
    models: tuple[Record, ...] = ()  # one generator, and at most one control of each kind
    high_side: int = 0  # its bus in the RAW file, if it sits behind a step-up of its own record

    @property
    def name(self) -> str:
        """``bus:id``, such as ``101:1``."""
        return f"{self.high_side or self.bus}:{self.id}"


@dataclass(frozen=True)
class Case:
    """One connected grid."""

    name: str
    base_mva: float
    frequency: float  # Hz
    buses: tuple[Bus, ...]
    branches: tuple[Branch, ...]
    loads: tuple[Load, ...]
    machines: tuple[Machine, ...]
    ignored: tuple[str, ...] = ()  # what the user asked to leave out, a line each
    remarks: tuple[str, ...] = ()  # where the case departs from its files unasked, a line each

    @cached_property
    def index(self) -> dict[int, int]:
        """Position in ``buses`` of each bus number."""
        return {bus.number: position for position, bus in enumerate(self.buses)}
