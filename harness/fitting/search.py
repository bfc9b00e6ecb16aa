"""The search for the constants that minimise an error, whatever the drive and the measure.

Differential evolution only asks which of two errors is smaller, so scaling a measure never changes
its path. Afterwards each constant goes back to its start if the traces would not show the
difference. That is decided against their noise, without the measure.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # loads scipy.optimize only when it is first used
from numpy.typing import ArrayLike, NDArray

from clmcheck.sim.errors import InputError

Floats = NDArray[np.float64]
#: From each constant's values (sets,) to one array of traces (sets, ...) for each event.
Predict = Callable[[dict[str, Floats]], Sequence[Floats]]
#: From what a ``Predict`` gives to one error for each set.
Errors = Callable[[Sequence[Floats]], ArrayLike]

BUDGET = 1280  # sets that the optimiser may try
POPULATION = 32
VISIBLE = 5.0  # standard deviations of the noise, over all the traces together
LEVELS = 8  # values across its range at which each constant's effect is tried


@dataclass(frozen=True)
class Found:
    """The end of one search.

    Attributes
    ----------
    values
        Each constant. One that is not determined has its starting value.
    determined
        Whether the events bear on each constant's value.
    path
        The start's error, and then the least error after each generation.
    error
        The error of `values`.
    runs
        How many sets were run through the events.
    """

    values: dict[str, float]
    determined: dict[str, bool]
    path: tuple[float, ...]
    error: float
    runs: int


class _Trials:
    """Runs sets (sets, constants) through the events, and counts them."""

    def __init__(
        self, names: list[str], predict: Predict, errors: Errors, noise: Sequence[ArrayLike]
    ) -> None:
        self._names, self._predict, self._errors, self._noise = names, predict, errors, noise
        self.runs = 0

    def _traces(self, sets: Floats) -> Sequence[Floats]:
        self.runs += len(sets)
        return self._predict(dict(zip(self._names, np.array(sets.T), strict=True)))

    def errors(self, sets: Floats) -> Floats:
        """Each set's error; infinite if it has none."""
        errors = np.asarray(self._errors(self._traces(sets)), float)
        return np.where(np.isfinite(errors), errors, np.inf)

    def distances(self, centre: Floats, sets: Floats) -> Floats:
        """How far each set's traces are from those of `centre`, in noises; NaN if it cannot run."""
        total = np.zeros(len(sets))
        for traces, noise in zip(self._traces(np.vstack([centre, sets])), self._noise, strict=True):
            gaps = (traces[1:] - traces[0]) / np.maximum(
                noise, 1e-9 * abs(traces[0]).max() + 1e-100
            )
            total += (gaps * gaps).reshape(len(sets), -1).sum(axis=1)
        return np.sqrt(total)


def _evolve(
    trials: _Trials, start: Floats, low: Floats, high: Floats, seed: int, budget: int
) -> tuple[Floats, list[float]]:
    """The best set found, or `start` if none is better, and the path of the least error."""
    rng = np.random.default_rng(seed)
    best, path = start, [float(trials.errors(start[None])[0])]

    def generation(columns: Floats) -> Floats:
        nonlocal best
        errors = trials.errors(columns.T)
        if errors.min() < path[-1]:
            best = columns[:, errors.argmin()].copy()
        path.append(min(path[-1], float(errors.min())))
        return errors

    # A Latin hypercube: each constant takes one value from each of POPULATION slices of its range.
    slices = rng.permuted(np.tile(np.arange(POPULATION) + 0.5, (len(start), 1)), axis=1).T
    with np.errstate(invalid="ignore", over="ignore"):  # its test of convergence meets infinities
        scipy.optimize.differential_evolution(
            generation,  # type: ignore[arg-type]
            scipy.optimize.Bounds(low, high),
            strategy="best1bin",
            maxiter=budget // POPULATION - 1,
            init=np.vstack([start, (low + (high - low) * slices / POPULATION)[1:]]),
            tol=0,
            atol=-1,  # it never stops early, which would depend on the scale of the errors
            mutation=(0.4, 0.9),
            recombination=0.9,
            rng=rng,
            polish=False,
            updating="deferred",
            vectorized=True,
        )
    return best, path


def _one_at_a_time(centre: Floats, values: Floats) -> Floats:
    """A set for each of `values` (constants, levels): `centre` with that one value put in."""
    changed = np.eye(len(centre), dtype=bool)[:, None, :]
    return np.where(changed, values[:, :, None], centre).reshape(-1, len(centre))


def _restore(trials: _Trials, best: Floats, start: Floats) -> Floats:
    """`best`, with as many constants back at `start` as the traces would not show."""
    alone = trials.distances(best, _one_at_a_time(best, start[:, None]))
    values = best.copy()
    for k in np.argsort(alone)[: np.count_nonzero(alone < VISIBLE)]:
        values[k] = start[k]
        # Two constants can each be hidden by the other, as a stall's voltage and delay are.
        if not trials.distances(best, values[None])[0] < 2 * VISIBLE:
            values[k] = best[k]
    return values


def search(
    predict: Predict,
    errors: Errors,
    noise: Sequence[ArrayLike],
    start: Mapping[str, float],
    bounds: Mapping[str, tuple[float, float]],
    seed: int = 0,
    budget: int = BUDGET,
) -> Found:
    """Search for the constants named in `bounds` whose traces have the least error.

    Parameters
    ----------
    predict, errors
        Both work on many sets at once. A set that cannot run has NaN for traces, or for its error.
    noise
        For each event, the standard deviation of its recorded traces; it broadcasts to one set's.
    start, bounds
        Each constant's starting value, and its lowest and highest. A range is widened to hold
        the start.
    seed, budget
        The optimiser's random stream, and how many sets it may try.
    """
    names = list(bounds)
    if missing := [name for name in names if name not in start]:
        raise InputError(f"the search has no starting value for {', '.join(missing)}")
    if not names or not all(-np.inf < low < high < np.inf for low, high in bounds.values()):
        raise InputError(f"a search needs constants, each with a range from low to high: {bounds}")
    first = np.array([start[name] for name in names], float)
    low, high = np.array(list(bounds.values()), float).T
    low, high = np.minimum(low, first), np.maximum(high, first)

    trials = _Trials(names, predict, errors, noise)
    best, path = _evolve(trials, first, low, high, seed, budget)
    values = _restore(trials, best, first)
    scan = _one_at_a_time(values, np.linspace(low, high, LEVELS, axis=1))
    effects = np.nan_to_num(trials.distances(values, scan)).reshape(len(names), LEVELS)
    # A threshold that was never reached can be moved far one way unseen, and then show at once.
    bounded = np.count_nonzero(effects < VISIBLE, axis=1) <= LEVELS // 2
    return Found(
        values=dict(zip(names, values.tolist(), strict=True)),
        determined=dict(zip(names, (bounded | (values != first)).tolist(), strict=True)),
        path=tuple(path),
        error=float(trials.errors(values[None])[0]),
        runs=trials.runs,
    )
