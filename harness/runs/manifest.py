"""``manifest.json`` of a response folder. docs/own-simulator.md describes its fields."""

from dataclasses import asdict
from typing import Annotated, Any

from msgspec import Meta, Struct

from clmcheck.sim.disturbances import Fault, LineTrip, MachineTrip
from clmcheck.sim.system import System

from ..scenarios.conditions import Conditions
from ..scenarios.disturbances import FaultPlan
from .checked_json import Number, Positive, Whole
from .experiment import Experiment
from .simulated import Simulated

MANIFEST = "manifest.json"
FORMAT = 1


class _Event(Struct, tag_field="kind"):
    at: Number


class FaultEntry(_Event, tag="fault"):
    """A fault, with its times in s and its reactance in pu."""

    bus: Whole
    duration: Number
    reactance: Number

    def event(self) -> Fault:
        """As the simulator takes it."""
        return Fault(self.bus, self.at, self.duration, 1j * self.reactance)


class MachineTripEntry(_Event, tag="generator-trip"):
    """The trip of the machine ``BUS:ID``."""

    machine: str

    def event(self) -> MachineTrip:
        """As the simulator takes it."""
        return MachineTrip(self.machine, self.at)


class LineTripEntry(_Event, tag="line-trip"):
    """The opening of the branch ``FROM-TO-CKT``."""

    branch: str

    def event(self) -> LineTrip:
        """As the simulator takes it."""
        return LineTrip(self.branch, self.at)


class RunEntry(Struct):
    """Where a run is saved."""

    run: str  # a path within the folder


class SystemEntry(RunEntry):
    """One system of a ladder."""

    composites: list[Whole]
    factors: dict[Whole, dict[str, Positive]] | None = None
    constants: dict[Whole, dict[str, Number]] | None = None

    def system(self) -> System:
        """As the simulator takes it."""
        return System(tuple(self.composites), self.factors or {}, constants=self.constants or {})


class FailureEntry(Struct):
    """Why one of a scenario's runs failed, and when (s)."""

    cause: str
    time: Number


class ScenarioEntry(Struct):
    """One scenario. It has a `truth` where that differs from the first system of its ladder."""

    disturbance: FaultEntry | MachineTripEntry | LineTripEntry
    ladder: list[SystemEntry]
    truth: RunEntry | None = None
    failure: FailureEntry | None = None


class Design(Struct):
    """The settings that shape the scenarios, here and in ``results.json``."""

    grid: str
    grid_digest: str
    ignored: tuple[str, ...]
    composites: Whole
    mismatch: str
    disturbance: str
    condition_figures: Conditions
    seed: Whole
    remarks: tuple[str, ...] = ()
    faults: FaultPlan = FaultPlan()
    rate: Positive = 30


class Manifest(Struct):
    """The whole file."""

    settings: Design
    base_mva: Positive
    frequency: Positive
    load_buses: tuple[Whole, ...]
    branches: tuple[Annotated[str, Meta(pattern=r"^\d+-\d+-")], ...]
    scenarios: Annotated[list[ScenarioEntry], Meta(min_length=1)]


def system_entry(system: System, stem: str) -> dict[str, Any]:
    """A system whose files are named `stem`, as the manifest holds it."""
    shifts = {bus: [shift.real, shift.imag] for bus, shift in system.current_shifts.items()}
    changes = asdict(system) | {"current_shifts": shifts}
    return {"run": f"{stem}.csv", "dyr": f"{stem}.dyr"} | {k: v for k, v in changes.items() if v}


def heading(experiment: Simulated, seconds: float) -> dict[str, Any]:
    """The manifest, but for its scenarios."""
    return {
        "format": FORMAT,
        "settings": Experiment.describe(experiment),
        "seconds": seconds,
        "base_mva": experiment.case.base_mva,
        "frequency": experiment.case.frequency,
        "load_buses": experiment.load_buses,
        "branches": experiment.branches,
    }
