"""Ranking every metric, and confirming the best on scenarios that did not pick them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..runs.experiment import GRID
from ..scenarios.mismatches import MISMATCHES
from ..scoring.metric import Metric
from ..study import Study
from ..verdicts.levels import LEVELS
from ..verdicts.result import Result
from .thresholds import Threshold, threshold

FINALISTS = 3  # at each level


@dataclass(frozen=True)
class Finalist:
    """A metric's result on the fresh scenarios, and that which `ranked` it, if one did."""

    metric: Metric
    confirmed: Result
    ranked: Result | None = None
    threshold: Threshold | None = None


def _promise(result: Result) -> tuple[float, ...]:
    """By verdict, then by the interval's worse end; near ties go to the shorter span."""
    sign = LEVELS[result.level].direction
    worse_end = min(sign * result.low, sign * result.high)
    worse_end = -math.inf if math.isnan(worse_end) else worse_end
    return result.merit[0], round(worse_end, 2), -result.span, worse_end


def confirm(survey: Study, fresh: Study) -> dict[str, list[Finalist]]:
    """The best of `survey` at each of its levels, best first, with their results on `fresh`."""
    metrics = {metric.id: metric for metric in survey.selection().metrics}
    # A measure that is not an error at all is never recommended, whatever it scores.
    results = [
        result
        for result in survey.run()
        if not math.isnan(result.effect)
        and not survey.problems(metrics[result.id].measure, result.output)
    ]
    best = {
        level: sorted((r for r in results if r.level == level), key=_promise, reverse=True)
        for level in survey.settings.selection.levels
    }
    fresh.prepare((r.level, metrics[r.id]) for ranked in best.values() for r in ranked[:FINALISTS])

    def finalist(ranked: Result) -> Finalist:
        metric = metrics[ranked.id]
        limit = threshold(survey, fresh, metric) if ranked.level == "bus" else None
        return Finalist(metric, fresh.result(ranked.level, metric), ranked, limit)

    return {level: list(map(finalist, ranked[:FINALISTS])) for level, ranked in best.items()}


def try_fitting(study: Study, by_level: Iterable[Sequence[Finalist]]) -> list[Finalist]:
    """The finalists' metrics at the level fit, best first.

    A search for constants on the grid takes thousands of its runs, so there only each level's first
    finalist is tried.
    """
    experiment = study.experiment
    most = 1 if experiment.drive == GRID and MISMATCHES[experiment.mismatch].knobs else FINALISTS
    metrics = list({f.metric.id: f.metric for own in by_level for f in own[:most]}.values())
    study.prepare(("fit", metric) for metric in metrics)
    fitted = [Finalist(metric, study.result("fit", metric)) for metric in metrics]
    return sorted(fitted, key=lambda finalist: _promise(finalist.confirmed), reverse=True)


def choose(finalists: Sequence[Finalist], fitted: Sequence[Finalist]) -> Finalist | None:
    """The best-ranked that passed on the fresh scenarios; first among those that also fit well.

    Where chance could explain its lead over the metric that fits best, that one does both jobs.
    """
    passed = [finalist for finalist in finalists if finalist.confirmed.passed]
    fit_well = [finalist.metric.id for finalist in fitted if finalist.confirmed.passed]
    best = next((f for f in passed if f.metric.id in fit_well), next(iter(passed), None))
    fittest = next((f for f in passed if f.metric.id in fit_well[:1]), None)
    return fittest if best and fittest and _overlap(best.confirmed, fittest.confirmed) else best


def _overlap(one: Result, other: Result) -> bool:
    return one.low <= other.high and other.low <= one.high
