"""The experiment whose runs another simulator has made, and left in a folder."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from clmcheck.metrics.measure import Floats
from clmcheck.sim import pmu
from clmcheck.sim.clock import SAME_TIME
from clmcheck.sim.errors import InputError
from clmcheck.sim.readers.channels import find_run, read_run
from clmcheck.sim.readers.run import Run
from clmcheck.sim.responses import Failure

from ..scenarios.disturbances import DISTURBANCES
from ..scenarios.mismatches import FEWEST_WRONG_STEPS, MISMATCHES
from ..scenarios.scenario import Scenario, wrong_buses
from .checked_json import read_json
from .delivery import POWERS, from_bus
from .experiment import Experiment, Runs
from .manifest import FORMAT, MANIFEST, Manifest, ScenarioEntry

FINE_RATE = 1920  # samples/s at which a true run is read, to be filtered as a PMU does


@dataclass(frozen=True)
class Files:
    """One scenario's runs: the true benchmark's first, then the ladder's."""

    paths: tuple[Path, ...]
    failure: Failure | None

    @property
    def needed(self) -> list[Path]:
        """Each path once; none if the runs could not start."""
        return [] if self.failure and self.failure.time <= 0 else list(dict.fromkeys(self.paths))


def _files(entry: ScenarioEntry, folder: Path) -> Files:
    paths = []
    for run in [entry.truth or entry.ladder[0], *entry.ladder]:
        path = Path(run.run.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts:
            raise InputError(f"{folder / MANIFEST}: {run.run} is not a path inside the folder")
        paths.append(find_run(folder / path))
    failure = Failure(entry.failure.cause, entry.failure.time) if entry.failure else None
    return Files(tuple(paths), failure)


def _flaw(manifest: Manifest, scenarios: Sequence[Scenario]) -> str | None:
    """What makes a well-formed manifest unusable, if anything does."""
    settings, buses = manifest.settings, set(manifest.load_buses)
    if settings.mismatch not in MISMATCHES or settings.disturbance not in DISTURBANCES:
        return f"its mismatch {settings.mismatch} or disturbance {settings.disturbance} is unknown"
    if any(len(set(names)) < len(names) for names in (manifest.load_buses, manifest.branches)):
        return "it lists a load bus or a branch twice"
    counts = [[len(wrong_buses(s.benchmark, x)) for x in s.ladder] for s in scenarios]
    for index, (scenario, own) in enumerate(zip(scenarios, counts, strict=True)):
        ladder = f"the ladder of scenario {index}"
        if len(own) <= FEWEST_WRONG_STEPS or own != counts[0] or own[0]:
            return f"{ladder} must start right, and have the same steps as the others"
        if not scenario.benchmark.composites:
            return f"{ladder} must start with some composite loads"
        if stray := {bus for x in scenario.ladder for bus in (*x.composites, *x.factors)} - buses:
            return f"{ladder} names bus {min(stray)}, which is not one of load_buses"
    return None


@dataclass(frozen=True, kw_only=True)
class Exported(Experiment):
    """An experiment whose runs are files."""

    base_mva: float
    scenarios: tuple[Scenario, ...]
    files: tuple[Files, ...]

    @classmethod
    def read(cls, folder: Path) -> "Exported":
        """The experiment that the manifest in `folder` describes."""
        manifest = read_json(folder / MANIFEST, Manifest, FORMAT)
        settings = manifest.settings
        scenarios = tuple(
            Scenario(entry.disturbance.event(), tuple(step.system() for step in entry.ladder))
            for entry in manifest.scenarios
        )
        if flaw := _flaw(manifest, scenarios):
            raise InputError(f"{folder / MANIFEST}: {flaw}")
        return cls(
            grid=settings.grid,
            grid_digest=settings.grid_digest,
            ignored=settings.ignored,
            remarks=settings.remarks,
            load_buses=manifest.load_buses,
            branches=manifest.branches,
            composites=settings.composites,
            mismatch=settings.mismatch,
            disturbance=settings.disturbance,
            faults=settings.faults,
            conditions=settings.condition_figures,
            rate=settings.rate,
            seed=settings.seed,
            base_mva=manifest.base_mva,
            frequency=manifest.frequency,
            scenarios=scenarios,
            files=tuple(_files(entry, folder) for entry in manifest.scenarios),
        )

    def check_files(self, count: int) -> None:
        """Name the missing runs of the first `count` scenarios, all at once."""
        paths = [path for files in self.files[:count] for path in files.needed]
        if missing := [str(path) for path in paths if not path.is_file()]:
            more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
            raise InputError(f"the responses lack these runs: {', '.join(missing[:5])}{more}")

    def draw(self, count: int, first: int = 0) -> list[Scenario]:
        return list(self.scenarios[first : first + count])

    def runs(
        self, index: int, scenario: Scenario, seconds: float, quantities: Collection[str]
    ) -> tuple[Runs, Runs]:
        files, times = self.files[index], np.arange(self.frames(seconds)) / self.rate
        failure = files.failure
        if failure and failure.time <= times[-1] + self.window / 2 + SAME_TIME:
            times = times[times + self.window / 2 < failure.time - SAME_TIME]
        else:
            failure = None
        bases = {"base_mva": self.base_mva, "frequency": self.frequency}
        runs = {path: read_run(path, **bases) for path in files.needed}

        def read_ladder(quantity: str, channels: Sequence[Any]) -> Floats:
            return np.array([_sample(runs[p], quantity, channels, times) for p in files.paths[1:]])

        def read_truth(quantity: str, channels: Sequence[Any]) -> Floats:
            run = runs[files.paths[0]]
            # A run with no rows between the frames is taken to have been filtered already.
            if self.window and run.rows > 1.5 * (run.end - run.start) * self.rate + 3:
                return _filtered(run, quantity, channels, times, self.window)[None]
            return _sample(run, quantity, channels, times)[None]

        return Runs(len(times), failure, read_truth), Runs(len(times), failure, read_ladder)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"simulator": "responses"}


def _sample(run: Run, quantity: str, channels: Sequence[Any], times: Floats) -> Floats:
    return run.sample([f"{quantity}:{channel}" for channel in channels], times)


def _filtered(
    run: Run, quantity: str, channels: Sequence[Any], times: Floats, window: float
) -> Floats:
    """A quantity (channels, frames) as a PMU gives it, which filters the phasors V and I."""
    end = max(min(times[-1] + window / 2, run.end), times[-1])
    fine = np.linspace(0, end, round(end * FINE_RATE) + 1)
    weights = pmu.weights(fine, times, window).T

    def read(name: str) -> Floats:
        places = channels if name in POWERS else list(map(from_bus, channels))
        return _sample(run, name, places, fine)

    if quantity == "F":
        return np.asarray(read("F") @ weights)
    angle = read("ANG")
    V = np.maximum(read("V"), 1e-6) * np.exp(1j * np.radians(angle))
    if quantity == "V":
        return np.asarray(abs(V @ weights))
    if quantity == "ANG":  # on the same turn as the run's own angle
        mean = angle @ weights
        return np.asarray(mean + np.angle((V @ weights) / np.exp(1j * np.radians(mean)), deg=True))
    _, (active, reactive), part = POWERS[quantity]
    S = read(active) + 1j * read(reactive)
    return np.asarray(part((V @ weights) * ((S / V) @ weights)))  # conj(I) = S / V
