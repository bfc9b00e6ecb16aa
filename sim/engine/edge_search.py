"""Finding the switchings in a recorded voltage, from its filtered and noisy frames alone.

An event is one switching, or a fault and its clearing. Their heights are taken as Gaussian, in
proportion to the event's size, so trial times have a likelihood and the heights a mean and a
covariance, all in closed form. Two facts about grids fill in what the frames cannot show: the
voltage goes on in the direction of its jump, and clearing undoes most of what the fault did.
"""

from typing import Any, NamedTuple

import numpy as np

from .edges import SHAPES, Edge, Floats, Frames, Phasors, shown, shown_shapes

# The heights that are expected, one for each shape, as shares of an event's size.
WITH_JUMP = 0.6 * np.array([1, 0.05, 0.2, 3])  # standard deviations: of what goes with the jump,
APART = 0.6 * np.array([0, 0.1, 0.7, 3])  # of what is independent of it,
FRESH = 0.6 * np.array([0.1, 0.05, 0.3, 1.5])  # and of what clearing adds of its own
UNDONE = 0.85  # the share of the fault's heights that clearing takes back
GRIDS = (1, 0.1)  # factors on the transients: near a fault, or in a stiff grid, they are small
ODDS = (50, 1)  # of each of those, before the frames are seen
# What an event need not explain.
ROUGH = 0.05  # relays move the voltage by this share of its size in a root second
SWING = np.array([3, 6, 10])  # rotors move it by these pu times age^2, age^3 and age^4
COARSE_SLACK, FINE_SLACK = 0.04, 0.001  # error in a frame, over the size, while times are sought

SHORTEST_FAULT, LONGEST_FAULT = 0.02, 0.25  # s; a longer fault is two events
CLEAR = 6  # an event surprises the frames this many times as much as the median frame does
FAINTEST = 3e-4  # pu, and by this much at least
SMALLEST = 0.25  # of an event's size: within a second of it, no smaller one is sought
MOST_EVENTS = 12
SIMULATED = 1 / 450  # s; unfiltered frames closer than this are a simulator's own steps
_NEVER = 1e6  # s: the clearing time of a lone switching


class Event(NamedTuple):
    """Trials of one event's times, each with its heights and its chance of being right."""

    times: Floats  # (trials, edges), s
    chances: Floats  # (trials,)
    roots: Floats  # (trials, heights, heights): Cholesky factors L of the heights' precision
    pulls: Floats  # (trials, heights, 2): L^T times the heights' mean, real and imaginary

    def _edges(self, times: Floats, heights: Floats) -> list[Edge]:
        rows = np.ascontiguousarray(heights).view(complex).reshape(len(times), SHAPES)
        return [Edge(time, row) for time, row in zip(times.tolist(), rows, strict=True)]

    def expected(self) -> list[Edge]:
        """The switchings, averaged over the trials."""
        means = np.linalg.solve(self.roots.mT, self.pulls)
        return self._edges(self.chances @ self.times, np.einsum("k,kij->ij", self.chances, means))

    def drawn(self, rng: np.random.Generator) -> list[Edge]:
        """Other switchings that the frames allow as well."""
        k = rng.choice(len(self.chances), p=self.chances)
        return self._edges(
            self.times[k], np.linalg.solve(self.roots[k].T, rng.normal(self.pulls[k]))
        )


def _priors(edges: int) -> tuple[Floats, Floats]:
    """For each of the GRIDS: the heights' precision in an event of unit size, and its cost."""
    onset = np.outer(WITH_JUMP, WITH_JUMP) + np.diag(APART**2)
    fault = np.kron(np.outer([1, -UNDONE], [1, -UNDONE]), onset)
    fault[SHAPES:, SHAPES:] += np.diag(FRESH**2)
    scales = np.tile([[1] + [share] * (SHAPES - 1) for share in GRIDS], edges)
    covariances = [onset, fault][edges - 1] * scales[:, :, None] * scales[:, None, :]
    return np.linalg.inv(covariances), np.linalg.slogdet(covariances)[1] - np.log(ODDS)


_PRIORS = {edges: _priors(edges) for edges in (1, 2)}


class _Neighbourhood:
    """The frames around `onset` to `end`, weighted so that all but the event is white noise."""

    def __init__(self, frames: Frames, onset: float, end: float, size: float, slack: float) -> None:
        first, last = np.searchsorted(
            frames.times, [onset - 5 * frames.blur, end + 5 * frames.blur]
        )
        near = first + np.flatnonzero(frames.received[first:last])
        near = near[:: 1 + len(near) // 64]
        self.times, self.window, self.size = frames.times[near], frames.window, size
        lag = self.times - onset
        age = np.maximum(lag, 0)
        smooth = np.column_stack([np.full(len(lag), size), lag, SWING * age[:, None] ** [2, 3, 4]])
        covariance = smooth @ smooth.T + (ROUGH * size) ** 2 * np.minimum.outer(age, age)
        rounding = 1e-13 * np.trace(covariance)
        covariance += (frames.noise**2 + (slack * size) ** 2 + rounding) * np.eye(len(near))
        self.whiten = np.linalg.inv(np.linalg.cholesky(covariance))
        self.data = (frames.voltage[near] - frames.voltage[first]).view(float).reshape(-1, 2)

    def fit(self, axes: list[Floats]) -> Event:
        """The event with its edges at each combination of the times in `axes`, s."""
        times, heights = np.concatenate(axes), len(axes) * SHAPES
        columns = shown_shapes(self.times[:, None] - times, self.window)
        columns = self.whiten @ np.hstack(
            [columns.reshape(len(self.times), len(times) * SHAPES), self.data]
        )
        choices = np.indices([len(axis) for axis in axes]).reshape(len(axes), -1).T
        choices[:, 1:] += len(axes[0])
        choices = choices[(np.diff(times[choices]) >= SHORTEST_FAULT).all(axis=1)]
        # Each trial takes its edges' columns and the data's two, which stand last.
        taken = np.tile(np.arange(-heights - 2, 0), (len(choices), 1))
        taken[:, :heights] = (choices[..., None] * SHAPES + np.arange(SHAPES)).reshape(-1, heights)
        precisions, costs = _PRIORS[len(axes)]
        priors = np.tile(np.eye(heights + 2), (len(GRIDS), 1, 1, 1))
        priors[:, 0, :heights, :heights] = precisions / self.size**2
        # One factorisation of [X y]^T [X y] + prior gives the fit, its misfit and its determinant.
        chosen = columns.T[taken]
        factors: Any = np.linalg.cholesky(np.concatenate(chosen @ chosen.mT + priors))
        roots = factors[:, :heights, :heights]
        misfit = (factors[:, heights:, heights:] ** 2).sum(axis=(1, 2))
        cost = misfit / 2 + 2 * np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        cost += np.repeat(costs, len(choices))
        chances = np.exp(cost.min() - cost)
        return Event(
            np.tile(times[choices], (len(GRIDS), 1)),
            chances / chances.sum(),
            roots,
            factors[:, heights:, :heights].mT,
        )


def _longest_fault(frames: Frames) -> float:
    """Fast frames show each edge of a fault well enough on its own."""
    return min(LONGEST_FAULT, 20 * frames.blur)


def _event(frames: Frames, seen: float, size: float) -> Event:
    """The event whose first clear sign is in the frame at the time `seen`."""
    blur, spacing = frames.blur, frames.blur / 2.5
    if frames.window == 0 and frames.period < SIMULATED:
        # A simulator lands a step on each switching, and its frame there holds the value before.
        near = _Neighbourhood(frames, seen - blur, seen, size, FINE_SLACK)
        return near.fit([np.array([seen - blur])])

    earlier = frames.times[frames.received & (frames.times < seen)]
    gap = min(seen - earlier.max(initial=0) - frames.period, _longest_fault(frames))  # lost frames
    onsets = np.arange(seen + frames.window / 2 - spacing / 2, seen - gap - 1.2 * blur, -spacing)
    last = min(seen + _longest_fault(frames), frames.times[frames.received][-1])
    clearings = np.arange(seen, last, spacing)
    near = _Neighbourhood(
        frames, seen - blur / 2, seen + _longest_fault(frames), size, COARSE_SLACK
    )
    event = near.fit([onsets, np.append(clearings, _NEVER)])
    centre = event.times[event.chances.argmax()]
    centre = centre[centre < _NEVER]

    near = _Neighbourhood(frames, centre[0], centre[-1], size, FINE_SLACK)
    reach = np.full(len(centre), 1.5 * spacing)
    for _ in range(3):
        event = near.fit(list(centre[:, None] + reach[:, None] * np.linspace(-1, 1, 7)))
        centre = event.chances @ event.times
        doubt = np.sqrt(event.chances @ (event.times - centre) ** 2)
        if (doubt > reach / 6).all():  # the trials are close enough to show the doubt
            break
        reach = np.maximum(3 * doubt, reach / 3)
    return event


def _surprises(frames: Frames) -> Floats:
    """How far each frame is from the parabola through three earlier ones, a blur apart, pu."""
    k = round(frames.blur / frames.period)
    # The voltage is taken as steady before the recording, so an early event is found too.
    v = np.concatenate([np.full(3 * k, frames.voltage[0]), frames.voltage])
    predicted: Phasors = 3 * v[2 * k : -k] - 3 * v[k : -2 * k] + v[: -3 * k]
    return np.abs(frames.voltage - predicted)


def find_events(frames: Frames) -> list[tuple[Event, list[Edge]]]:
    """The events in the `frames`, the sharpest first, each with its expected switchings."""
    found: list[tuple[Event, list[Edge]]] = []
    times, blur = frames.times, frames.blur
    surprise = _surprises(frames)
    least = np.where(frames.received, max(CLEAR * np.median(surprise), FAINTEST), np.inf)
    while len(found) < MOST_EVENTS and (surprise > least).any():
        peak = np.argmax(np.where(surprise > least, surprise, 0))
        size = float(surprise[peak])
        # A quiet recording's median is no standard for the swings that follow an event.
        around = abs(times - times[peak]) < 1
        if found and size <= (usual := CLEAR * np.median(surprise[around])):
            least[around] = np.maximum(least[around], usual)
            continue
        # The peak may be a fault's clearing, so look back for its start.
        within = times >= times[peak] - _longest_fault(frames) - 2 * blur
        seen = times[np.argmax(within & (surprise > np.maximum(least, 0.15 * size)))]
        event = _event(frames, seen, size)
        edges = event.expected()
        found.append((event, edges))
        frames = frames._replace(voltage=frames.voltage - shown(edges, frames))
        surprise = _surprises(frames)
        least = np.where(abs(times - seen) < 1, np.maximum(least, SMALLEST * size), least)
        for time in (seen, *(edge.time for edge in edges)):
            least[(times > time - blur) & (times < time + 3.5 * blur)] = np.inf
    return found
