"""The tables of LANES runs, set up at rest."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..disturbances import Topology
from ..errors import InputError
from ..powerflow import PowerFlow
from ..system import System
from . import machine_steps, plant_steps
from .calls import Call
from .grid import Grid
from .integrator import Network, Outcome
from .lanes import Complex
from .load_setup import Choice, LoadBook
from .load_steps import Loads
from .machine_setup import Fleet
from .machine_steps import Machines
from .nodes import Nodes, Trace
from .plant_setup import Inverters
from .processor import LANES
from .schedule import Schedule
from .tables import Indices, Table, pack, unpack, zeros


class Batch(NamedTuple):
    """The tables of LANES runs; the time loop changes them in place."""

    network: Network
    nodes: Nodes
    machines: Machines
    advance: list[Call]  # what the loop calls at those stages
    inject: list[Call]
    loads: Loads
    outcomes: Table
    choices: Sequence[Choice]  # each lane's composites
    refusals: Sequence[str | None]  # for each lane that holds a system, why it cannot start

    def slots(self, loads: Indices) -> Indices:
        """(loads, LANES): the slot in which each lane has each of those loads, or -1."""
        lanes = [{load: slot for slot, (load, _) in enumerate(lane)} for lane in self.choices]
        return np.array([[lane.get(load, -1) for lane in lanes] for load in loads.tolist()])


def _nodes(grid: Grid, flow: PowerFlow, load_buses: Table, angles: bool) -> Nodes:
    buses = np.repeat(flow.voltage[:, None], LANES, axis=1)
    V = np.concatenate([buses, unpack(Complex, load_buses)])
    # Angles are unwrapped about the slack bus, so that no two buses start a turn apart.
    slack = next(i for i, bus in enumerate(grid.case.buses) if bus.kind == "slack")
    angle = np.angle(V / V[slack]) + np.angle(V[slack])
    unwatched = 0 if angles else len(buses)
    angle[:unwatched] = np.nan
    trace = Trace(voltage=V, change=0, bend=0, held=V, angle=angle, turn=0, df=0 * angle)
    return Nodes(pack(len(V), V, Complex), pack(len(V), trace), unwatched)


def batches(
    grid: Grid,
    fleet: Fleet,
    inverters: Inverters,
    book: LoadBook,
    systems: Sequence[System],
    topologies: Sequence[Topology],
    steps: Schedule,
    angles: bool,
) -> Iterator[Batch]:
    """The systems at rest, LANES at a time; the last one fills any lanes that are left.

    `angles` says whether the buses' angles or frequencies are to be recorded.
    """
    angles |= bool(inverters.models) or any(model.kind == "stabiliser" for model in fleet.models)
    online = np.ones((len(topologies), len(grid.case.machines)))
    entries = np.array([grid.entries(topology) for topology in topologies])
    for on, matrix, topology in zip(online, entries, topologies, strict=True):
        on[list(topology.machines_out)] = 0
        np.add.at(matrix, fleet.buses, on[fleet.positions] * fleet.bases / fleet.impedances)
    spinning, injecting = (online.take(r.positions, axis=1) for r in (fleet, inverters))
    if not spinning[-1].any():
        raise InputError("the event would leave no synchronous machine in service")

    padded = [*systems, *[systems[-1]] * (-len(systems) % LANES)]
    with np.errstate(all="ignore"):
        started, choices, refusals = book.prepare(padded)
    for first in range(0, len(padded), LANES):
        lanes = slice(first, first + LANES)
        with np.errstate(all="ignore"):
            machines, groups = fleet.tables(padded[lanes], spinning)
            loads, load_buses = book.tables(padded[lanes], started, choices[lanes])
        nodes = _nodes(grid, fleet.flow, load_buses, angles)
        network = Network(
            pattern=grid.pattern,
            admittances=entries,
            factors=zeros(entries.shape[1], Complex),
            sources=zeros(len(grid.case.buses), Complex),
            solution=zeros(len(nodes.voltage), Complex),
        )
        advance = machine_steps.calls(fleet.models, groups, steps, machines)
        inject: list[Call] = []
        if inverters.models:
            plants, groups = inverters.tables(topologies, injecting)
            tables = plants, nodes, network.solution
            controls, inject = plant_steps.calls(inverters.models, groups, steps, *tables)
            advance += controls
        yield Batch(
            network=network,
            nodes=nodes,
            machines=machines,
            advance=advance,
            inject=inject,
            loads=loads,
            outcomes=zeros(1, Outcome),
            choices=choices[lanes],
            refusals=refusals[: len(systems)][lanes],
        )
