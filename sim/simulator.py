"""The solver's front: prepare a case once, then run systems through disturbances."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .adjustments import refuse_wrong_data
from .case import Case
from .clock import SAME_TIME, frame_count
from .disturbances import Disturbance, EventSequence, Topology
from .engine.batch import Batch, batches
from .engine.calls import Call, addresses, bind
from .engine.grid import Grid
from .engine.integrator import CAUSES, Settings, Stages, integrate
from .engine.load_setup import LoadBook
from .engine.machine_records import complaints, refuse
from .engine.machine_setup import Fleet
from .engine.plant_setup import Inverters
from .engine.processor import LANES
from .engine.readout import Readout
from .engine.recorder import Need, Recorder
from .engine.schedule import DEFAULT_STEP, Schedule, plan
from .engine.tapes import Taps, taps
from .errors import InputError
from .models import is_inverter
from .names import Names, one_or_more
from .powerflow import solve_power_flow
from .responses import OUTPUTS, Channels, Failure, Positions, Responses, positions
from .system import System

TOLERANCE = 2e-5  # pu, on the last correction of a voltage, at the default step
LONGEST_RUN = 3600  # s
LONGEST_WINDOW = 1  # s
MOST_FRAMES = 2_000_000


class Simulator:
    """A positive-sequence transient-stability simulator of one case.

    Parameters
    ----------
    case
        The grid. Its power flow is solved here.
    static_load
        ``paper`` (constant-current P, constant-admittance Q), ``impedance``, ``current`` or
        ``power``.
    step
        The longest time step, s. Steps are up to eight times shorter after a switching.
    frequency_jumps
        Whether bus frequency sees the jump in angle at a switching.

    Attributes
    ----------
    adjustments : tuple of Adjustment
        The controls whose limits were widened or constants repaired, largest unit first.
    """

    def __init__(
        self,
        case: Case,
        *,
        static_load: str = "paper",
        step: float = DEFAULT_STEP,
        frequency_jumps: bool = False,
    ) -> None:
        if not 1e-5 <= step <= 1 / 30:
            raise InputError(f"the step must be from 1e-5 to 1/30 s, not {step}")
        self.case, self.step = case, step
        self._options: dict[str, Any] = {
            "static_load": static_load,
            "step": step,
            "frequency_jumps": frequency_jumps,
        }
        self.flow = solve_power_flow(case)
        self._names, self._grid = Names(case), Grid(case)
        with np.errstate(all="ignore"):
            self.fleet, self.inverters = self._start_machines()
            self.loads = LoadBook(case, self.flow, static_load, step)
        tolerance = TOLERANCE * min(step / DEFAULT_STEP, 1) ** 2
        self._settings = Settings(math.tau * case.frequency, tolerance, frequency_jumps)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the case and the options, and starts the devices itself."""
        return partial(Simulator, **self._options), (self.case,)

    def _start_machines(self) -> tuple[Fleet, Inverters]:
        """Bring machines and inverter plants to rest, or say why their data do not allow it."""
        case = self.case
        problems = [problem for machine in case.machines for problem in complaints(machine)]
        refuse("unusable dynamic data:", problems, case.base_mva)
        plants = np.array([is_inverter(machine) for machine in case.machines], bool)
        if plants.all():
            raise InputError(
                "the case has no synchronous machine for its inverter plants to follow"
            )
        fleet = Fleet(case, self.flow, np.flatnonzero(~plants).tolist())
        inverters = Inverters(self._names, self._grid, fleet, np.flatnonzero(plants).tolist())

        found = [*fleet.adjustments, *inverters.adjustments]
        self.adjustments = tuple(sorted(found, key=lambda adjustment: -abs(adjustment.mw)))
        netted = sum(max(-load.power.real, 0) for load in case.loads)
        generation = abs(self.flow.generation.real).sum() + netted
        refuse_wrong_data(self.adjustments, generation * case.base_mva)
        refuse("the case does not start flat:", fleet.problems + inverters.problems, case.base_mva)
        return fleet, inverters

    @property
    def load_buses(self) -> tuple[int, ...]:
        """The buses whose loads can be composite."""
        return tuple(sorted(self.loads.sites))

    def run(
        self,
        systems: System | Iterable[System],
        disturbance: Disturbance | Iterable[Disturbance] | None = None,
        *,
        seconds: float = 30,
        rate: float = 30,
        window: float = 0,
        record: Mapping[str, Channels] | Iterable[str] | None = None,
        inside: Channels = None,
    ) -> Responses:
        """Run each system through `disturbance`, which may be a list of them.

        A system that cannot start, or a run that fails, has a ``Failure`` and affects no other.

        Parameters
        ----------
        seconds, rate
            How long to run, and how many frames to record in each second, from t = 0.
        window
            The length (s) of a PMU's triangular window, through which the phasors of voltage and
            current then pass. The P class has two cycles. With 0, frames are plain samples.
        record
            The outputs to record, or for each of them its channels: ``{"QL": [103], "V": None}``.
            None stands for every output, or every channel.
        inside
            The composite loads whose inside is recorded too, by bus or as ``BUS:ID``.
        """
        return self.run_and_inspect(
            systems,
            disturbance,
            seconds=seconds,
            rate=rate,
            window=window,
            record=record,
            inside=inside,
        )[0]

    def run_and_inspect(
        self,
        systems: System | Iterable[System],
        disturbance: Disturbance | Iterable[Disturbance] | None,
        *,
        seconds: float,
        rate: float,
        window: float = 0,
        record: Mapping[str, Channels] | Iterable[str] | None = None,
        inside: Channels = None,
    ) -> tuple[Responses, Batch]:
        """Like ``run``, with the last batch's tables too, which hold every device's final state."""
        systems = [systems] if isinstance(systems, System) else list(systems)
        if not systems:
            raise InputError("there is no system to run")
        if strays := [system for system in systems if not isinstance(system, System)]:
            raise InputError(f"a system is a System, such as System((103, 109)), not {strays[0]!r}")
        if disturbance is not None and not isinstance(disturbance, Disturbance):
            disturbance = EventSequence(one_or_more(disturbance))
        topologies = disturbance.topologies(self._names) if disturbance else [Topology()]
        steps, frames = self._plan(disturbance, seconds, rate, window)

        recorded, opened_up = self._channels(record), self._composites(inside, systems)
        readout = Readout(self._grid, windowed=window > 0, opened=topologies[-1].branches_out)
        needs = [need for name, at in recorded.items() for need in readout.needs(name, at)]
        if opened_up:
            needs.append((Need("inside"), np.array(opened_up)))
        closed = {
            branch: np.array([branch not in t.branches_out for t in topologies])[steps.topology]
            for branch in readout.opened
        }
        recorder = Recorder(needs, closed, frames, len(systems))

        failures: list[Failure | None] = []
        devices = self.fleet, self.inverters, self.loads
        angles = any(need.quantity in ("angle", "df") for need, _ in needs)
        for batch in batches(self._grid, *devices, systems, topologies, steps, angles):
            runs = slice(len(failures), len(failures) + LANES)
            failures += self._integrate(batch, steps, frames, recorder.calls(batch, runs))

        ends = [failure.time - SAME_TIME if failure else math.inf for failure in failures]
        sound = np.searchsorted(frames.ready, ends).tolist()
        responses = Responses(
            times=np.arange(max(sound)) / rate,
            failures=tuple(failures),
            frames=tuple(sound),
            _names=self._names,
            _recorded=recorded,
            _opened_up=opened_up,
            _readout=replace(readout, series=recorder.series(sound), frames=max(sound)),
        )
        return responses, batch

    def _plan(
        self, disturbance: Disturbance | None, seconds: float, rate: float, window: float
    ) -> tuple[Schedule, Taps]:
        """The steps of a run, and the share that each has in each frame."""
        if not (0 < seconds <= LONGEST_RUN and 0 < rate <= 1e5):
            raise InputError(
                f"a run lasts up to {LONGEST_RUN} s, at up to 100,000 frames/s;"
                f" got {seconds:g} s at {rate:g} frames/s"
            )
        if not 0 <= window <= LONGEST_WINDOW:
            raise InputError(f"a PMU's window lasts from 0 to {LONGEST_WINDOW} s, not {window:g}")
        frames = frame_count(seconds, rate)
        if frames * max(1, window * rate / 10) > MOST_FRAMES:
            raise InputError("that recording is too large; shorten it or lower its rate")
        beyond = math.ceil(window / 2 * rate)  # the last frame's window reaches past it
        switchings = disturbance.switchings if disturbance else ()
        ceiling = min(family.longest_step for family in (self.fleet, self.inverters, self.loads))
        steps = plan(frames + beyond, rate, switchings, self.step, ceiling, self._grid.restamp)
        return steps, taps(steps, frames, rate, window)

    def _channels(
        self, record: Mapping[str, Channels] | Iterable[str] | None
    ) -> dict[str, Positions]:
        """For each output to record, where its channels are in the case."""
        if not isinstance(record, Mapping):
            record = dict.fromkeys(OUTPUTS if record is None else one_or_more(record))
        return {
            name.upper(): positions(self._names, name.upper(), channels)
            for name, channels in record.items()
        }

    def _composites(self, loads: Channels, systems: Sequence[System]) -> tuple[int, ...]:
        """The positions of the `loads` named, each of which must be composite in some system."""
        found: list[int] = []
        buses = {bus for system in systems for bus in system.composites}
        composites = {load for bus in buses for load in self.loads.sites.get(bus, ())}
        for name in one_or_more(loads):
            named = [load for load in self._names.loads_named(name) if load in composites]
            if not named:
                raise InputError(f"no system has a composite load at {name} to look inside")
            found += named
        return tuple(found)

    def _integrate(
        self, batch: Batch, steps: Schedule, frames: Taps, observers: Sequence[Call]
    ) -> list[Failure | None]:
        """Step `batch` to the end, and return the failure of each of its systems."""
        stages = Stages(*map(addresses, (batch.advance, batch.inject, observers)))
        tables = batch.network, batch.nodes, batch.machines, batch.loads, batch.outcomes
        bind(integrate, steps, np.diff(frames.starts) > 0, stages, *tables, self._settings)()

        failures: list[Failure | None] = []
        for refusal, (cause, time) in zip(batch.refusals, batch.outcomes[0].T, strict=False):
            if refusal:
                failures.append(Failure(refusal, 0.0))
            else:
                failures.append(Failure(CAUSES[int(cause)], float(time)) if cause else None)
        return failures
