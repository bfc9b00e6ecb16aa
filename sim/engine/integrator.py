"""The time loop, for a batch of LANES runs that share a network and a disturbance.

In each step the machines advance explicitly (third-order Adams-Bashforth), the motors implicitly
with the network, and then relays and timers act on the accepted voltages. A lane stops iterating
when it has converged itself, so its result does not depend on the other lanes.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import load_steps, machine_steps, sparse
from .calls import Calls, call_each
from .elementary import phasor
from .lanes import Mask, Real, any_lane, equation, minimum, norm, where
from .load_steps import Loads
from .machine_steps import Machines
from .nodes import Nodes, accept, predict
from .schedule import Schedule, weights_at
from .tables import Table, get, get_complex, put

NO_CONVERGENCE, LOST_SYNCHRONISM = 1, 2
CAUSES = {NO_CONVERGENCE: "no convergence", LOST_SYNCHRONISM: "loss of synchronism"}
EASY_ITERATIONS, MOST_ITERATIONS = 6, 2000
# A load past the nose of its curve creeps down to its low-voltage solution, and damping slows it;
# an iteration that swings needs damping. So a hard step tries each of these in turn.
DAMPINGS, TURN = (0.0, 0.5, 0.0, 0.85), 50


class Network(NamedTuple):
    """The matrix and the vectors of the network's equations, pu."""

    pattern: sparse.Pattern
    admittances: NDArray[np.complex128]  # (topologies, entries): branches, shunts and machines
    factors: Table
    sources: Table  # the machines' Norton currents
    solution: Table  # one row for each node


class Stages(NamedTuple):
    """The calls that the loop makes at each stage of a step."""

    advance: Calls  # first: explicit models take their step, from the last voltages
    inject: Calls  # in each iteration: devices add currents that depend on the voltage
    observe: Calls  # last: whatever is recorded


class Settings(NamedTuple):
    """What holds for every run of one simulator."""

    w0: float  # rad/s
    tolerance: float  # pu
    count_jumps: bool  # whether bus frequency sees the jump in angle at a switching


class Outcome(NamedTuple):
    """Why and when each lane failed."""

    cause: Real  # 0 while the run is sound
    time: Real  # s


@equation
def _clear(table: Table) -> None:
    for row in range(len(table)):
        put(table, row, 0j)


@equation
def _solve_network(
    k: int,
    steps: Schedule,
    stages: Stages,
    net: Network,
    nodes: Nodes,
    loads: Loads,
    tolerance: float,
    motion: Real,
    active: Mask,
) -> Mask:
    """Iterate until no voltage moves by `tolerance`. Returns the lanes that did not get there.

    `motion` is the square of the last step's largest change in voltage.
    """
    topology, restamp = steps.topology[k], steps.restamp[k]
    for iteration in range(MOST_ITERATIONS):
        # A hard step is retried with the loads' admittances in the matrix.
        hard = iteration >= EASY_ITERATIONS
        refresh = hard or (restamp and iteration == 0)
        damping = DAMPINGS[iteration // TURN % len(DAMPINGS)]
        # Held below the motion itself, iteration error cannot build up in a grid at rest.
        bound = minimum(0.04 * motion + (math.inf if hard else 1e-22), tolerance * tolerance)
        if refresh:
            for entry in range(len(net.factors)):
                put(net.factors, entry, net.admittances[topology, entry])
        for bus in range(len(net.sources)):
            put(net.solution, bus, get_complex(net.sources, bus))
        call_each(stages.inject, k)
        load_steps.inject(loads, nodes, net.solution, net.factors, active, refresh)
        if refresh:
            sparse.factorise(net.pattern, net.factors)
        sparse.solve(net.pattern, net.factors, net.solution)
        load_steps.extend(loads, nodes, net.solution)

        moved = where(active, 0.0, 0.0)  # 0 in every lane; numbers are quicker to gather than masks
        for node in range(len(nodes.voltage)):
            old, new = get_complex(nodes.voltage, node), get_complex(net.solution, node)
            moved = where(norm(new - old) < bound, moved, 1.0)  # NaN never settles
            put(nodes.voltage, node, where(active, new + damping * (old - new), old))
        active = active & (moved > 0)
        if not any_lane(active):
            break
    return active


def integrate(
    first: int,
    steps: Schedule,
    observed: NDArray[np.bool_],
    stages: Stages,
    net: Network,
    nodes: Nodes,
    machines: Machines,
    loads: Loads,
    outcomes: Table,
    settings: Settings,
) -> None:
    """A unit that takes as many steps as `observed` has, and observes those that it marks."""
    w0, running = settings.w0, True
    for k in range(first, len(observed)):
        if running:  # once every lane has failed, only the frames under way remain to be finished
            h, weights, topology = steps.h[k], weights_at(steps, k), steps.topology[k]
            machine_steps.sense(machines, nodes)
            call_each(stages.advance, k)
            _clear(net.sources)
            speed, spread = machine_steps.swing(machines, net.sources, weights, topology, w0)
            load_steps.begin_step(loads, h)

            rotation = phasor(w0 * h * speed)
            motion = predict(nodes, rotation, steps.reach[k], steps.curl[k])
            last = get(outcomes, 0, Outcome)
            sound, tolerance = last.cause == 0, settings.tolerance
            stuck = _solve_network(k, steps, stages, net, nodes, loads, tolerance, motion, sound)
            accept(nodes, rotation, h, w0, settings.count_jumps)
            load_steps.end_step(loads, nodes, h)

            cause = where(stuck, NO_CONVERGENCE, where(spread > math.pi, LOST_SYNCHRONISM, 0))
            time = where(sound, steps.time[k], last.time)
            put(outcomes, 0, (where(sound, cause, last.cause), time))
            running = any_lane(sound)
        if observed[k]:
            call_each(stages.observe, k)
