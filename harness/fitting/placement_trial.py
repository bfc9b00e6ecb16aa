"""The third hypothesis on misplaced loads: flip one load at a time, best first."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clmcheck.metrics.measure import Floats
from clmcheck.sim.system import System

from ..runs.experiment import PLAY_IN
from ..runs.simulated import Simulated
from ..scenarios.scenario import Scenario
from ..scoring.isolation import Caller
from .recorded import RecordedEvent, summed_errors

#: The error of each of some placements, which are sets of composite buses.
Errors = Callable[[Sequence[frozenset[int]]], Floats]
SHORTLIST = 8  # flips; a whole number of the solver's batches
MOST_ON_GRID = 200  # load buses; the runs of a search grow as their square


def descend(
    errors: Errors, start: frozenset[int], buses: Sequence[int], budget: int
) -> list[tuple[frozenset[int], float]]:
    """Each placement on the way down from `start`, with its error. It takes `budget` flips at most.

    A flip's worth changes little when another load is flipped. So each step first tries only the
    SHORTLIST flips that were best when last tried, and tries them all only if none of those helps.
    The search ends where no flip does. Scaling a measure changes nothing.
    """
    path = [(start, float(errors([start])[0]))]
    rises = np.zeros(len(buses))  # how much each flip raised the error when it was last tried

    def best_flip(among: NDArray[np.intp]) -> tuple[frozenset[int], float] | None:
        here, least = path[-1]
        neighbours = [here ^ {buses[i]} for i in among]
        found = errors(neighbours)
        rises[among] = found - least if least < np.inf else found
        best = int(found.argmin())
        if not found[best] < least:
            return None
        rises[among[best]] = np.inf  # flipping it back is no candidate
        return neighbours[best], float(found[best])

    while len(path) <= budget:
        shortlist = np.argsort(rises, kind="stable")[:SHORTLIST]
        step = best_flip(shortlist) if rises.min() < 0 else None
        if not (step := step or best_flip(np.arange(len(buses)))):
            break
        path.append(step)
    return path


class PlacementTrial:
    """A search from the middle of a scenario's ladder, on the scenario's own event."""

    def __init__(
        self,
        experiment: Simulated,
        index: int,
        scenario: Scenario,
        seconds: float,
        outputs: Collection[str],
    ) -> None:
        self._experiment, self._scenario = experiment, scenario
        self._event = RecordedEvent(experiment, index, scenario, 0, seconds, outputs)
        self.failure = self._event.failure

    def _on_grid(self, caller: Caller, output: str) -> Errors:
        event, measured = self._event, self._event.measured(output)

        def errors(placements: Sequence[frozenset[int]]) -> Floats:
            simulated = event.on_grid([System(tuple(each)) for each in placements], output)
            return summed_errors(caller, measured, simulated, event.delivery.timing)

        return errors

    def _played(self, caller: Caller, output: str) -> Errors:
        """Played in, a load's error depends on no other load, so each model is run just once."""
        event, both = self._event, {}
        for bus in event.delivery.buses:
            load = event.playback(bus)
            simulated = event.played(bus, load.powers([System(), System((bus,))]), output)
            found = summed_errors(caller, event.measured_at(bus, output), simulated, load.timing)
            if np.isfinite(found).all():
                both[bus] = found.tolist()

        def errors(placements: Sequence[frozenset[int]]) -> Floats:
            return np.array([sum(e[bus in each] for bus, e in both.items()) for each in placements])

        return errors

    def search(self, caller: Caller, output: str) -> dict[str, Any]:
        """How the search went. Its gain is 1 - wrong loads after / wrong loads before."""
        right, start = (
            frozenset(s.composites) for s in (self._scenario.benchmark, self._scenario.middle)
        )
        drive = self._played if self._experiment.drive == PLAY_IN else self._on_grid
        buses = self._experiment.load_buses
        # Enough to reach the truth, with as many flips again to undo false steps.
        path = descend(drive(caller, output), start, buses, budget=2 * len(start ^ right))
        wrong = [len(placement ^ right) for placement, _ in path]
        return {
            "gain": 1 - wrong[-1] / wrong[0],
            "errors": [error for _, error in path],
            "wrong": wrong,
            "left_wrong": sorted(path[-1][0] ^ right),
        }
