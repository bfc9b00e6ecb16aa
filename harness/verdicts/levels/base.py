"""What a level has to provide: its question, its threshold, and the figures that answer it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clmcheck.metrics import statistics
from clmcheck.metrics.measure import Floats

from ...runs.experiment import Experiment
from ...runs.outputs import Output
from ...scenarios.labels import Flags, Labels
from ...scoring.jobs import Work
from ...scoring.ladder import LADDERS

#: Bands of a load's lowest voltage in an event, pu.
SAGS = {
    "below 0.6 pu": (-np.inf, 0.6),
    "0.6 to 0.9 pu": (0.6, 0.9),
    "0.9 to 0.97 pu": (0.9, 0.97),
    "above 0.97 pu": (0.97, np.inf),
}
#: Arrays by name, each of which joins those of further scenarios along its first axis.
Summary = dict[Any, NDArray[Any]]


class Scored(NamedTuple):
    """One metric's ``Scores`` over some scenarios, and the truth about those."""

    table: Floats
    labels: Labels
    sags: Floats | None = None
    stories: Sequence[dict[str, Any]] = ()


class Attempt(NamedTuple):
    """One try at a counterexample: each channel's error with some loads `wrong`, and then with the
    first of them corrected.
    """

    wrong: list[int]
    channels: list[Any]
    before: Floats
    after: Floats


class Violation(NamedTuple):
    """Two `errors` that should not rise from the first to the second, and what shows them."""

    errors: tuple[float, float]
    story: str
    channels: list[int]  # positions
    models: list[str]  # names for the wrong model and, if it is shown, the corrected one


class Level(ABC):
    """One hypothesis about a metric.

    Attributes
    ----------
    question, purpose, explanation
        For reports: what it asks, what a pass is good for, and what its effect means.
    effect, direction, threshold
        The name of its figure, the sign of an improvement, and what a pass has to clear.
    guard_threshold, guard_lesson
        What each guard has to clear, and what it means if one does not.
    undefined
        The verdict and the reason where the effect or a guard has no value.
    paper_test
        The paper's own rule in words, if the paper has this level.
    usual
        Whether it runs without being named.
    work
        What has to be done for its figures.
    mistakes
        The fewest and most wrong loads of a counterexample, if it has counterexamples.
    width
        How many figures ``Result.sums`` holds for each scenario.
    """

    name: ClassVar[str]
    question: ClassVar[str]
    purpose: ClassVar[str]
    explanation: ClassVar[str]
    effect: ClassVar[str]
    direction: ClassVar[int] = 1
    threshold: ClassVar[float]
    guard_threshold: ClassVar[float] = np.nan
    guard_lesson: ClassVar[str] = ""
    undefined: ClassVar[tuple[str, str]]
    paper_test: ClassVar[str | None] = None
    usual: ClassVar[bool] = True
    work: ClassVar[Work] = LADDERS
    mistakes: ClassVar[tuple[int, int] | None] = None
    width: ClassVar[int] = 1

    @property
    def side(self) -> str:
        """On which side of the threshold a pass lies."""
        return "above" if self.direction > 0 else "below"

    def applies_to(self, output: Output) -> bool:
        """Whether a metric on `output` can be judged at this level."""
        return True

    def refusal(self, experiment: Experiment) -> str | None:
        """Why `experiment` cannot be judged at this level, if it cannot."""
        return None

    @abstractmethod
    def summarise(self, scored: Scored) -> Summary:
        """What `conclude` needs of some scenarios, which is far smaller than their tables."""

    @abstractmethod
    def conclude(self, summary: Summary, seed: int) -> dict[str, Any]:
        """The figures of a ``Result``, by the names of its fields, from all the scenarios."""

    def evidence(self, blocks: Iterable[Scored], seed: int) -> dict[str, Any]:
        """The figures of `conclude`, with the share of the scenarios that were `left_out`."""
        parts = [self.summarise(block) | {"scored": was_scored(block.table)} for block in blocks]
        summary = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        return self.conclude(summary, seed) | {"left_out": float(np.mean(~summary["scored"]))}

    @abstractmethod
    def rows(self, scored: Scored, buses: Sequence[int]) -> dict[str, Any]:
        """The columns of ``Study.errors``."""

    def paper_holds(self, effect: float, p_value: float) -> bool:
        """Whether the paper's own rule holds."""
        return False

    def change(self, before: Any, after: Any, seed: int) -> statistics.Estimate:
        """The effect after less the effect before, from the ``sums`` of the same scenarios."""
        return statistics.mean_change(before, after, seed)

    def violation(self, attempt: Attempt) -> Violation | None:
        """The two errors that a counterexample compares, if `attempt` has them."""
        return None


def was_scored(table: Floats) -> Flags:
    """For each scenario, whether it was not left out."""
    return np.asarray(~np.isnan(table.reshape(len(table), -1)[:, 0]))


def effect_of(estimate: statistics.Estimate) -> dict[str, Any]:
    """An estimate as the fields of a ``Result``."""
    return {"effect": estimate.value, "low": estimate.low, "high": estimate.high}


def with_interval(estimate: statistics.Estimate) -> list[float]:
    """An estimate as ``results.json`` holds a guard."""
    return list(astuple(estimate))
