"""The search for which groups of machines regulate, and which rest at a reactive limit."""

from collections.abc import Iterator
from copy import deepcopy

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..network import Phasors
from .equations import TOLERANCE, Equations, PowerFlow, State
from .groups import Groups

_ROUNDS = 60
_RELEASES = 4  # a group that keeps returning to its limit then stays there
_AT_LIMIT = 1e-4  # pu of Q; files round to 1e-5
_OFF_SET_POINT = 5e-5  # pu of voltage; likewise


def settle_limits(equations: Equations, start: Phasors, *, hold: bool = False) -> PowerFlow:
    """Solve from the voltages `start` (buses,), moving groups on and off limits until none moves.

    A group starts at a limit if its stored Q is there and `start` is off its set-point. With
    `hold` it stays there, and otherwise it is released when the voltage allows.
    """
    groups = equations.groups
    adjustable = groups.slack | (groups.highest > groups.lowest)
    resting = np.where(adjustable, _resting(groups, start), 1)
    releases = np.where(adjustable, _RELEASES, 0)  # how often each may yet leave a limit
    if hold:
        releases[resting != 0] = 0
    state = _first_to_converge(equations, _openings(groups, start, resting))
    for _ in range(_ROUNDS):
        excess = state.change - np.clip(state.change, groups.lowest, groups.highest)
        excess[groups.slack | (np.abs(excess) <= TOLERANCE)] = 0
        # At the upper limit with the voltage above its set-point, a group would back off.
        error = state.magnitude[groups.bus] - groups.v_set
        released = (state.limit * error > TOLERANCE) & (releases > 0)
        moving = (excess != 0) | released
        if not moving.any():
            return equations.result(state)
        moves = _moves(groups, state, excess, released, releases > 0)
        before, state = state, _first_to_converge(equations, moves)
        releases[(before.limit != 0) & (state.limit == 0)] -= 1
    case = equations.case
    raise InputError(
        f"{case.name}: the power flow does not converge; the machines that regulate bus "
        f"{case.buses[groups.bus[moving.argmax()]].number} keep moving on and off their "
        "reactive limits"
    )


def _resting(groups: Groups, start: Phasors) -> NDArray[np.int_]:
    """Return +1 for each group stored at its upper limit, -1 at its lower, and else 0."""
    off = np.abs(np.abs(start[groups.bus]) - groups.v_set) > _OFF_SET_POINT
    side = np.select([groups.highest < _AT_LIMIT, groups.lowest > -_AT_LIMIT], [1, -1], 0)
    return np.where(off & ~groups.slack, side, 0)


def _at(groups: Groups, state: State, limit: NDArray[np.int_]) -> State:
    """Return a copy of `state` in which the groups are at `limit`."""
    moved = deepcopy(state)
    moved.limit = limit
    moved.change = np.select([limit > 0, limit < 0], [groups.highest, groups.lowest], state.change)
    return moved


def _openings(groups: Groups, start: Phasors, resting: NDArray[np.int_]) -> Iterator[State]:
    """Yield the groups as they are stored, and then with all of them regulating that can."""
    state = State(np.abs(start), np.angle(start), np.zeros(len(resting)), resting)
    yield _at(groups, state, resting)
    fixed = np.where(groups.highest > groups.lowest, 0, resting)
    if (fixed != resting).any():
        yield _at(groups, state, fixed)


def _moves(
    groups: Groups,
    state: State,
    excess: NDArray[np.float64],
    released: NDArray[np.bool_],
    releasable: NDArray[np.bool_],
) -> Iterator[State]:
    """Yield the next round's state, and then more cautious ones for when it has no solution.

    One group with a set-point out of reach pushes its neighbours past their opposite limits. If
    all stop regulating at once, nothing holds the voltage. So the cautious moves release the groups
    at the opposite limit to the worst one's, and stop fewer and fewer of those on its side.
    """
    sides = np.sign(excess).astype(int)
    limit = np.where(released, 0, state.limit)
    yield _at(groups, state, np.where(sides != 0, sides, limit))

    side = sides[np.abs(excess).argmax()]
    limit = np.where((limit == -side) & releasable, 0, limit)
    worst_first = np.argsort(-side * excess, kind="stable")
    count = np.count_nonzero(side * excess > 0)
    while count:
        cautious = limit.copy()
        cautious[worst_first[:count]] = side
        yield _at(groups, state, cautious)
        count //= 2


def _first_to_converge(equations: Equations, states: Iterator[State]) -> State:
    """Return the first of `states` that can be balanced, or raise the first one's failure."""
    failures = []
    for state in states:
        try:
            equations.balance(state)
        except InputError as failure:
            failures.append(failure)
        else:
            return state
    raise failures[0]
