"""Where a recommended metric stops working: other disturbances, and slower recordings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from clmcheck.sim.errors import InputError

from ..options import FAULTS
from ..parsing import SLOWEST_RATE
from ..runs.experiment import PLAY_IN, Experiment
from ..scenarios.disturbances import DISTURBANCES
from ..study import Study
from ..verdicts.levels import LEVELS
from ..verdicts.result import Result
from .finalists import Finalist
from .thresholds import Threshold, rates


@dataclass(frozen=True)
class Elsewhere:
    """The chosen metrics' `results`, by level, and the chosen threshold, after one `change`."""

    change: str
    results: dict[str, Result]
    threshold: Threshold | None


def _changes(experiment: Experiment) -> dict[str, dict[str, Any]]:
    """By its description, each change to the options that is tried."""
    changes: dict[str, dict[str, Any]] = {
        f"{kind.replace('-', ' ')}s": {"disturbance": kind} | dict.fromkeys(FAULTS)
        for kind in DISTURBANCES
        if kind != experiment.disturbance
    }
    for rate in (experiment.rate / 2, experiment.rate / 4):
        if rate >= SLOWEST_RATE:
            changes[f"{rate:g} frames/s"] = {"rate": rate}
    return changes


def try_elsewhere(
    fresh: Study, options: Mapping[str, Any], chosen: Mapping[str, Finalist]
) -> list[Elsewhere]:
    """The `chosen` metric of each level, in studies of `options` with one thing changed."""
    # On the grid, so many more searches would take longer than all the rest.
    wanted = {
        level: finalist
        for level, finalist in chosen.items()
        if LEVELS[level].usual or fresh.experiment.drive == PLAY_IN
    }
    found = []
    for change, own in _changes(fresh.experiment).items() if wanted else ():
        try:
            study = Study(**{**options, **own})
            with study.sitting():
                study.prepare((level, finalist.metric) for level, finalist in wanted.items())
                results = {level: study.result(level, f.metric) for level, f in wanted.items()}
                limits = [
                    rates(study, f.metric, f.threshold.error)
                    for f in wanted.values()
                    if f.threshold
                ]
        except InputError:  # this grid has no such disturbance, or the span too few frames
            continue
        found.append(Elsewhere(change, results, next(iter(limits), None)))
    return found
