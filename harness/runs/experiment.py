"""An experiment: everything that shapes the scenarios and their runs, and nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

from clmcheck.metrics.measure import Floats
from clmcheck.sim.clock import frame_count
from clmcheck.sim.responses import BRANCH_OUTPUTS, Failure

from ..parsing import RATE
from ..scenarios.conditions import IDEAL, Conditions
from ..scenarios.disturbances import FaultPlan
from ..scenarios.scenario import Scenario, digest

GRID, PLAY_IN = DRIVES = ("grid", "play-in")


class Runs(NamedTuple):
    """Some systems' runs through one disturbance.

    ``read(quantity, channels)`` gives their traces (systems, channels, frames), as an array that
    the caller may change. A run holds NaN after its failure; `failure` is the earliest, and all
    runs have the first `frames`.
    """

    frames: int
    failure: Failure | None
    read: Callable[[str, Sequence[Any]], Floats]


@dataclass(frozen=True, kw_only=True)
class Experiment(ABC):
    """What is common to the built-in solver and a folder of another simulator's runs."""

    grid: str
    grid_digest: str
    frequency: float  # nominal, Hz
    ignored: tuple[str, ...]  # what the user asked to leave out of the case, a line each
    remarks: tuple[str, ...]  # what was adjusted in it unasked
    load_buses: tuple[int, ...]
    branches: tuple[str, ...]  # FROM-TO-CKT
    composites: int
    mismatch: str = "placement"
    disturbance: str = "fault"
    faults: FaultPlan = FaultPlan()  # noqa: RUF009  it is frozen
    conditions: Conditions = IDEAL
    rate: float = RATE  # frames/s
    drive: str = GRID
    seed: int = 0

    @abstractmethod
    def draw(self, count: int, first: int = 0) -> list[Scenario]:
        """So many scenarios, from number `first` on."""

    @abstractmethod
    def runs(
        self, index: int, scenario: Scenario, seconds: float, quantities: Collection[str]
    ) -> tuple[Runs, Runs]:
        """The true run of scenario number `index` and its ladder's runs, with `quantities`."""

    def frames(self, seconds: float) -> int:
        """How many frames a span has."""
        return frame_count(seconds, self.rate)

    @property
    def window(self) -> float:
        """The length of the PMUs' filter, s."""
        return self.conditions.filter_cycles / self.frequency

    def channels(self, quantity: str) -> tuple[Any, ...]:
        """Every load bus or, for a flow, every branch."""
        return self.branches if quantity in BRANCH_OUTPUTS else self.load_buses

    @cached_property
    def identity(self) -> str:
        """A digest of all that shapes the scenarios and their runs, for caches."""
        return digest(self.describe())

    def describe(self) -> dict[str, Any]:
        """The settings, as ``results.json`` holds them."""
        faults = asdict(self.faults)
        return {
            "grid": self.grid,
            "grid_digest": self.grid_digest,
            "ignored": list(self.ignored),
            "remarks": list(self.remarks),
            "loads": len(self.load_buses),
            "composites": self.composites,
            "mismatch": self.mismatch,
            "disturbance": self.disturbance,
            "faults": faults | {name: list(faults[name]) for name in ("buses", "areas")},
            "conditions": self.conditions.name,
            "condition_figures": asdict(self.conditions),
            "rate": self.rate,
            "drive": self.drive,
            "seed": self.seed,
        }
