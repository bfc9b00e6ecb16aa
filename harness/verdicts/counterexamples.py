"""Small cases that show why a metric misleads. They explain a verdict and never change it.

Each level says what a violation is. Hypothesis searches for one with its own backend, and shrinks
it.
"""

import contextlib
import random
import shlex
from dataclasses import dataclass

import numpy as np
from hypothesis import Phase, find
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample

from clmcheck.metrics.measure import Floats, MeasureError
from clmcheck.sim.disturbances import Disturbance

from ..runs.outputs import output_named
from ..runs.simulated import Simulated
from ..runs.traces import ScenarioTraces
from ..scenarios.mismatches import MISMATCHES, Mismatch, Mistake
from ..scenarios.scenario import Scenario
from ..scoring.isolation import Caller
from ..scoring.metric import Metric
from ..uniform import plain_settings
from .levels.base import Attempt, Level, Violation

SEARCHES, CASES = 40, 80  # cases tried before one is found, and in all
CLEARLY = 1.01  # one error must exceed the other by this factor, so that rounding is no example
#: Traces by the title of their panel, and then by their label.
Panels = dict[str, dict[str, list[float]]]


@dataclass(frozen=True)
class SmallCase:
    """A benchmark, an event, and a model with `mistakes`, of which the first is then corrected."""

    disturbance: Disturbance
    composites: tuple[int, ...]
    mistakes: tuple[Mistake, ...]

    def scenario(self, mismatch: Mismatch) -> Scenario:
        """The ladder of the right model, the wrong one and the corrected one."""
        right = mismatch.plain_benchmark(self.composites)
        models = [mismatch.with_mistakes(right, own) for own in (self.mistakes, self.mistakes[1:])]
        return Scenario(self.disturbance, (right, *models))

    def arguments(self, loads: int) -> str:
        """Its words for ``clmcheck replay``, on a grid with so many `loads`."""
        words = list(self.disturbance.arguments)
        if len(self.composites) < loads:
            words.append(f"--composite={','.join(map(str, self.composites))}")
        wrong = ["/".join(map(str, (bus, *numbers))) for bus, numbers in self.mistakes]
        return shlex.join([*words, f"--wrong={','.join(wrong)}"])


@dataclass(frozen=True)
class Counterexample:
    """`errors` should not rise from the first to the second. `panels` are the traces to plot."""

    level: str
    id: str
    errors: tuple[float, float]
    story: str
    unit: str
    times: list[float]
    panels: Panels
    replay: str = ""

    @property
    def violated(self) -> bool:
        """Whether the errors do rise."""
        low, high = self.errors
        return high - low > (CLEARLY - 1) * abs(low) + 1e-12

    def __str__(self) -> str:
        return f"counterexample  {self.story}\n  replay     {self.replay}"


def _panels(
    output: str, channels: list[object], traces: tuple[Floats, Floats], violation: Violation
) -> Panels:
    measured, simulated = traces
    lines = {"benchmark": measured} | dict(zip(violation.models, simulated[1:], strict=False))
    return {
        f"{part.name}:{channels[c]}": {
            label: np.atleast_2d(trace[c])[row].tolist() for label, trace in lines.items()
        }
        for c in violation.channels
        for row, part in enumerate(output_named(output).parts)
    }


def evaluate(
    experiment: Simulated, level: Level, metric: Metric, case: SmallCase, caller: Caller
) -> Counterexample | None:
    """The two errors of a case; None if it cannot be run, or its wrong bus has no PMU."""
    scenario = case.scenario(MISMATCHES[experiment.mismatch])
    run = ScenarioTraces(experiment, 0, scenario, metric.span, [metric.output])
    if run.failure:
        return None
    traces, channels = run.traces(metric.output), run.channels(metric.output)
    frames = [experiment.frames(metric.span)]
    before, after = caller.errors(traces[0], traces[1][1:], run.timing, frames)[0]
    wrong = [bus for bus, _ in case.mistakes]
    if (violation := level.violation(Attempt(wrong, channels, before, after))) is None:
        return None
    is_everywhere = len(case.composites) == len(experiment.load_buses)
    places = "every load bus" if is_everywhere else ", ".join(map(str, case.composites))
    return Counterexample(
        level=level.name,
        id=metric.id,
        errors=violation.errors,
        story=f"Composite loads at {places}; {case.disturbance}. {violation.story}",
        unit=output_named(metric.output).unit,
        times=run.timing.times.tolist(),
        panels=_panels(metric.output, channels, traces, violation),
    )


@st.composite
def small_cases(draw: st.DrawFn, experiment: Simulated, fewest: int, most: int) -> SmallCase:
    """Up to the study's number of composite loads, and a few mistakes; fewer is simpler."""
    mismatch, composites = MISMATCHES[experiment.mismatch], list(experiment.load_buses)

    def some(buses: list[int], least: int, greatest: int) -> list[int]:
        return draw(
            st.lists(st.sampled_from(buses), min_size=least, max_size=greatest, unique=True)
        )

    if experiment.composites < len(composites):
        composites = some(composites, fewest if mismatch.knobs else 1, experiment.composites)
    wrong = some(composites if mismatch.knobs else list(experiment.load_buses), fewest, most)
    mistakes = [(bus, draw(mismatch.errors())) for bus in wrong]
    event = draw(st.sampled_from(experiment.events))
    return SmallCase(event, tuple(sorted(composites)), tuple(mistakes))


def search(
    experiment: Simulated, level: Level, metric: Metric, caller: Caller
) -> tuple[SmallCase, Counterexample] | None:
    """The smallest violation found within a fixed number of simulations, if there is one."""
    if level.mistakes is None:
        return None
    tried: dict[SmallCase, Counterexample | None] = {}

    def violates(case: SmallCase) -> bool:
        if case not in tried and len(tried) < CASES:
            tried[case] = None
            with contextlib.suppress(MeasureError):  # the study itself reports such faults
                tried[case] = evaluate(experiment, level, metric, case, caller)
        outcome = tried.get(case)
        return outcome is not None and outcome.violated

    budget = plain_settings(max_examples=SEARCHES, phases=[Phase.generate, Phase.shrink])
    cases, seeded = small_cases(experiment, *level.mistakes), random.Random(experiment.seed)
    try:
        smallest = find(cases, violates, settings=budget, random=seeded)
    except NoSuchExample:
        return None
    found = tried[smallest]
    return (smallest, found) if found else None
