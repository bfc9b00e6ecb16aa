"""One scenario's traces at low and at high accuracy, for a report to show."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from ..scenarios.scenario import Scenario, wrong_buses
from .experiment import Experiment
from .outputs import output_named
from .simulated import Simulated
from .traces import ScenarioTraces

LONGEST_SHOWN = 10  # s
MOST_TRIED = 5  # scenarios, to find one that runs to its end


def to_overlay(selected: Iterable[tuple[float, str]]) -> tuple[str, float]:
    """Of some spans (s) and outputs, what a report shows: the paper's Q, where that is there."""
    shown = [(output == "Q", min(span, LONGEST_SHOWN), output) for span, output in selected]
    _, seconds, output = max(shown)
    return output, seconds


def overlay(
    experiment: Experiment, scenarios: Iterable[Scenario], output: str, seconds: float
) -> list[Any] | None:
    """The title, times, panels and unit of the first whole scenario's most telling channel."""
    for index, scenario in enumerate(islice(scenarios, MOST_TRIED)):
        if isinstance(experiment, Simulated):  # the other steps need not be run
            scenario = replace(scenario, ladder=(*scenario.ladder[:2], *scenario.ladder[-2:]))
        run = ScenarioTraces(experiment, index, scenario, seconds, [output])
        if not run.failure:
            return _poor_and_good(run, index, scenario, output)
    return None


def _poor_and_good(run: ScenarioTraces, index: int, scenario: Scenario, output: str) -> list[Any]:
    shown = output_named(output).parts[-1]
    measured, simulated = run.traces(shown.name)
    low, high = len(simulated) - 2, 1
    channel = int(np.argmax(abs(simulated[low] - measured).sum(axis=1)))
    panels = {}
    for step in (low, high):
        wrong = len(wrong_buses(scenario.benchmark, scenario.ladder[step]))
        title = f"{shown.name}:{run.channels(output)[channel]}, with {wrong} loads wrong"
        lines = {"benchmark": measured[channel], "test system": simulated[step, channel]}
        panels[title] = {name: trace.tolist() for name, trace in lines.items()}
    return [
        f"Scenario {index}: {scenario.disturbance}",
        run.timing.times.tolist(),
        panels,
        shown.unit,
    ]


def right_and_wrong(
    experiment: Experiment, scenarios: Iterable[Scenario], output: str, seconds: float
) -> list[Any] | None:
    """As `overlay`, for one load's recording beside its right model and a wrong one.

    It is a typical case, not the best: of the wrong loads that saw the deeper half of the sags in
    the first whole scenario, the one whose wrong model is off by the median share of its swing.
    """
    for index, scenario in enumerate(scenarios if output_named(output).at_buses else ()):
        run = ScenarioTraces(experiment, index, scenario, seconds, [output])
        step = len(scenario.ladder) // 2
        if run.failure:
            continue
        wrong, buses = wrong_buses(scenario.benchmark, scenario.middle), run.channels(output)
        sags = run.lowest_voltages(experiment.frames(seconds))
        rows = [row for row in np.argsort(sags) if buses[row] in wrong]
        if not (rows := rows[: (len(rows) + 1) // 2]):
            continue
        parts = {part: run.traces(part.name) for part in output_named(output).parts}
        measured, simulated = list(parts.values())[-1]
        misses = np.std(simulated[step] - measured, axis=1)[rows] / (
            np.std(measured[rows], axis=1) + 1e-12
        )
        row = rows[np.argsort(misses)[len(rows) // 2]]
        panels = {
            f"{part.meaning}, {part.unit}": {
                "recorded": x[row].tolist(),
                "a wrong model": y[step, row].tolist(),
                "the right model": y[0, row].tolist(),
            }
            for part, (x, y) in parts.items()
        }
        title = f"Load {buses[row]} in a sag to {sags[row]:.2f} pu ({scenario.disturbance})"
        return [title, run.timing.times.tolist(), panels, ""]
    return None
