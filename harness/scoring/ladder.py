"""Scoring each scenario's ladder: run it, keep the errors, and let the trajectories go.

A metric's table is (scenarios, steps, columns). Column 0 is the error summed over channels, and a
bus output has one more for each load bus.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from clmcheck.metrics.measure import Floats, MeasureError

from ..runs.experiment import GRID, Experiment
from ..runs.outputs import output_named
from ..runs.traces import ScenarioTraces
from ..scenarios.conditions import generator
from .isolation import Caller
from .jobs import Chunk, Job, Scores, Work, fault_of
from .metric import Metric
from .registry import is_builtin


def score(experiment: Experiment, chunk: Chunk, jobs: Sequence[Job]) -> list[Scores]:
    """Score a chunk by every job. A measure that misbehaves spoils only its own metrics."""
    results = [_blank(experiment, chunk, job) for job in jobs]
    for metrics in _sharing_a_run(experiment, [m for job in jobs for m in job.metrics]):
        for row in range(len(chunk.scenarios)):
            # No name holds the sheet, so a large grid's traces go before the next are made.
            _Sheet(experiment, chunk, row, metrics).enter(jobs, results)
    return results


LADDERS = Work("scenarios", score)


def _sharing_a_run(experiment: Experiment, metrics: Sequence[Metric]) -> list[list[Metric]]:
    """On the grid, a span is the start of a longer one. Played in, each is its own recording."""
    if experiment.drive == GRID:
        return [list(metrics)]
    return [[m for m in metrics if m.span == span] for span in sorted({m.span for m in metrics})]


def _blank(experiment: Experiment, chunk: Chunk, job: Job) -> Scores:
    scores, loads = Scores(), len(experiment.load_buses)
    scenarios, steps = len(chunk.scenarios), len(chunk.scenarios[0].ladder)
    for metric in job.metrics:
        columns = 1 + loads if output_named(metric.output).at_buses else 1
        scores.tables[metric.id] = np.full((scenarios, steps, columns), np.nan)
        scores.sags[str(metric.span)] = np.full((scenarios, loads), np.nan)
    return scores


class _Sheet:
    """The scenario in one `row` of a chunk, run for `metrics`."""

    def __init__(self, experiment: Experiment, chunk: Chunk, row: int, metrics: Sequence[Metric]):
        self.experiment, self.row, self.index = experiment, row, chunk.first + row
        longest, outputs = max(m.span for m in metrics), {m.output for m in metrics}
        self.scenario = ScenarioTraces(
            experiment, self.index, chunk.scenarios[row], longest, outputs
        )
        frames = len(self.scenario.timing.times)
        self.reached = [m for m in metrics if experiment.frames(m.span) <= frames]
        column = {bus: position for position, bus in enumerate(experiment.load_buses)}
        self.columns = np.array([column[bus] for bus in self.scenario.channels("V")], np.intp)
        self.sags = {
            str(span): self.scenario.lowest_voltages(experiment.frames(span))
            for span in {metric.span for metric in self.reached}
        }

    def enter(self, jobs: Sequence[Job], results: Sequence[Scores]) -> None:
        """Score the scenario by each of `jobs`, into its `results`."""
        for scores in results:
            self._enter_circumstances(scores)
        for output in dict.fromkeys(metric.output for metric in self.reached):
            self._enter_output(output, jobs, results)

    def _enter_output(self, output: str, jobs: Sequence[Job], results: Sequence[Scores]) -> None:
        traces = self.scenario.traces(output)
        for job, scores in zip(jobs, results, strict=True):
            self._enter_errors(job, output, traces, scores)

    def _enter_circumstances(self, scores: Scores) -> None:
        """Note how deep the sags were, and why the scenario ended early."""
        if self.scenario.failure:
            scores.failures.append([self.index, *self.scenario.failure])
        for span in self.sags.keys() & scores.sags.keys():
            scores.sags[span][self.row, self.columns] = self.sags[span]

    def _enter_errors(
        self, job: Job, output: str, traces: tuple[Floats, Floats], scores: Scores
    ) -> None:
        """Score the `traces` of one output by one job."""
        due = [m for m in job.metrics if m.output == output and m in self.reached]
        due = [metric for metric in due if metric.id not in scores.faults]
        if due and is_builtin(job.caller.measure):
            self._call(due, job.caller, traces, scores, slice(None))
            return
        for metric in due:  # apart, so that a fault in one span spoils no other
            # In their own order, the steps would give the answer away.
            shuffled = generator(self.experiment.seed, self.index, "order").permutation(
                len(traces[1])
            )
            self._call([metric], job.caller, traces, scores, shuffled)

    def _call(
        self,
        metrics: Sequence[Metric],
        caller: Caller,
        traces: tuple[Floats, Floats],
        scores: Scores,
        steps: Any,
    ) -> None:
        lengths = [self.experiment.frames(metric.span) for metric in metrics]
        measured, simulated = traces
        try:
            errors = caller.errors(measured, simulated[steps], self.scenario.timing, lengths)
        except MeasureError as error:
            fault = self._fault(error, metrics[0].output, np.arange(len(simulated))[steps])
            scores.faults |= {metric.id: fault for metric in metrics}
            return
        for metric, by_channel in zip(metrics, errors, strict=True):
            table = scores.tables[metric.id][self.row]
            block = np.full(table.shape, np.nan)
            block[:, 0] = by_channel.sum(axis=1)
            if output_named(metric.output).at_buses:
                block[:, 1 + self.columns] = by_channel
            table[steps] = block

    def _fault(self, error: MeasureError, output: str, steps: Any) -> str:
        places = [f"scenario {self.index}"]
        if error.system is not None:
            places.append(f"ladder step {steps[error.system]}")
        if error.channel is None:
            return fault_of(error, *places, f"output {output}")
        channel = self.scenario.channels(output)[error.channel]
        return fault_of(error, *places, f"channel {output}:{channel}")
