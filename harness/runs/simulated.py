"""The experiment that the built-in solver runs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from hypothesis import strategies as st

from clmcheck.metrics.measure import Floats
from clmcheck.sim.case import Case
from clmcheck.sim.disturbances import Disturbance
from clmcheck.sim.responses import Responses
from clmcheck.sim.simulator import Simulator
from clmcheck.sim.system import System

from .. import strategies, uniform
from ..scenarios.conditions import true_event, true_system
from ..scenarios.disturbances import possible
from ..scenarios.mismatches import MISMATCHES
from ..scenarios.scenario import Scenario, digest
from .experiment import Experiment, Runs
from .grid_digest import grid_digest

EVENTS = 9  # of a scenario in which constants are fitted: three to fit on, and six to try on


@lru_cache(maxsize=2)
def _simulator(case: Case, step: float) -> Simulator:
    return Simulator(case, step=step)


@dataclass(frozen=True, kw_only=True)
class Simulated(Experiment):
    """An experiment on `case`, with steps of at most `step` seconds."""

    case: Case
    step: float

    @classmethod
    def on(
        cls,
        case: Case,
        step: float,
        composites: int | None = None,
        mismatch: str = "placement",
        **design: Any,
    ) -> "Simulated":
        """The experiment on `case`; `design` holds any other fields of ``Experiment``."""
        simulator = _simulator(case, step)
        experiment = cls(
            case=case,
            step=step,
            grid=case.name,
            grid_digest=grid_digest(case),
            frequency=case.frequency,
            ignored=case.ignored,
            remarks=(*case.remarks, *(each.sentence for each in simulator.adjustments)),
            load_buses=simulator.load_buses,
            branches=tuple(branch.name for branch in case.branches),
            composites=MISMATCHES[mismatch].composites(len(simulator.load_buses), composites),
            mismatch=mismatch,
            **design,
        )
        _ = experiment.events  # refuses a case that has none
        return experiment

    @property
    def simulator(self) -> Simulator:
        """The solver, which stays behind when the experiment is sent to another process."""
        return _simulator(self.case, self.step)

    @cached_property
    def events(self) -> list[Disturbance]:
        """Every disturbance that may be drawn."""
        return possible(self.disturbance, self.case, self.faults)

    def draw(self, count: int, first: int = 0) -> list[Scenario]:
        events = st.sampled_from(self.events)
        strategy = strategies.scenarios(self.load_buses, self.composites, events, self.mismatch)
        if MISMATCHES[self.mismatch].knobs:
            size = min(EVENTS, len(self.events))
            others = st.lists(events, min_size=size, max_size=size, unique=True)
            strategy = st.builds(_with_others, strategy, others)
        return uniform.sample(strategy, count, self.seed, first)

    def truth(self, index: int, scenario: Scenario, event: int = 0) -> tuple[System, Disturbance]:
        """The benchmark and its disturbance as they really are, under the conditions.

        From 1 on, `event` counts the scenario's other disturbances.
        """
        machines = [machine.name for machine in self.case.machines]
        modelled, stream = (scenario.disturbance, *scenario.others)[event], (self.seed, index)
        return (
            true_system(scenario.benchmark, self.conditions, self.load_buses, machines, *stream),
            true_event(modelled, self.conditions, *stream, event),
        )

    def simulate(
        self,
        systems: Sequence[System],
        event: Disturbance,
        seconds: float,
        quantities: Collection[str],
        window: float = 0,
    ) -> Runs:
        """Run `systems`, and record `quantities` through a PMU's `window` (s)."""
        return _runs(self._responses(systems, event, seconds, quantities, window))

    def _responses(
        self,
        systems: Sequence[System],
        event: Disturbance,
        seconds: float,
        quantities: Collection[str],
        window: float = 0,
    ) -> Responses:
        return self.simulator.run(
            systems,
            event,
            seconds=seconds,
            rate=self.rate,
            window=window,
            record={quantity: self.channels(quantity) for quantity in quantities},
        )

    def true_run(
        self,
        index: int,
        scenario: Scenario,
        seconds: float,
        quantities: Collection[str],
        event: int = 0,
    ) -> Runs:
        """The run of ``truth``, through the PMUs' filter."""
        system, disturbance = self.truth(index, scenario, event)
        return self.simulate([system], disturbance, seconds, quantities, self.window)

    def runs(
        self, index: int, scenario: Scenario, seconds: float, quantities: Collection[str]
    ) -> tuple[Runs, Runs]:
        responses = self._responses(scenario.ladder, scenario.disturbance, seconds, quantities)
        ladder = _runs(responses)
        resting = self.frames(scenario.disturbance.at)

        def read(quantity: str, channels: Sequence[Any]) -> Floats:
            traces = ladder.read(quantity, channels)
            # Before the event the systems differ only by rounding, which grows with the number
            # of wrong loads: a measure could read that, and no PMU could.
            traces[1:, :, :resting] = traces[0, :, :resting]
            return traces

        modelled = scenario.benchmark, scenario.disturbance
        if self.window or self.truth(index, scenario) != modelled:
            return self.true_run(index, scenario, seconds, quantities), ladder._replace(read=read)
        return _runs(responses.only(0)), ladder._replace(read=read)

    @cached_property
    def identity(self) -> str:
        # The grid's digest leaves out the buses' areas, on which the faults to draw may depend.
        return digest(self.describe(), self.events)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"simulator": "built-in", "step": self.step}


def _runs(responses: Responses) -> Runs:
    return Runs(min(responses.frames), responses.failure, responses.output)


def _with_others(scenario: Scenario, events: Sequence[Disturbance]) -> Scenario:
    others = [event for event in events if event != scenario.disturbance]
    return replace(scenario, others=tuple(others[: len(events) - 1]))
