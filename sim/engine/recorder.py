"""Recording the quantities that the outputs asked for depend on, and nothing else."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from . import load_steps
from .batch import Batch
from .calls import Call, bind
from .lanes import Complex, conj
from .load_steps import Inside, Loads
from .machine_steps import Swing
from .nodes import Nodes, Trace
from .processor import LANES
from .tables import Indices, Table, get_complex, places, put, single, width, zeros
from .tapes import Tape, Taps

MOST_VALUES = 2e9  # recorded by one call: 16 GB
_TOO_LARGE = "that recording is too large; shorten it, lower its rate or record fewer channels"


class Quantity(NamedTuple):
    """Where the time loop leaves a quantity: in which table, and at which places of a row."""

    table: str
    places: range


QUANTITIES = {
    "voltage": Quantity("nodes", places(Trace, "voltage")),  # pu
    "angle": Quantity("nodes", places(Trace, "angle")),  # rad
    "df": Quantity("nodes", places(Trace, "df")),  # pu
    "P": Quantity("demand", range(1)),  # what a bus's loads draw, pu
    "Q": Quantity("demand", range(1, 2)),
    "current": Quantity("currents", range(2)),  # the same, as a current
    "delta": Quantity("swings", places(Swing, "delta")),  # rad
    "speed": Quantity("swings", places(Swing, "speed")),  # deviation, pu
    "inside": Quantity("inside", range(width(Inside))),
}


class Series(NamedTuple):
    """One quantity as it was recorded."""

    items: Indices  # the positions in the case of its buses, machines or loads, in order
    traces: NDArray[np.float64]  # (runs, places, items, frames rounded up to whole blocks)

    def rows(self, positions: Indices) -> Indices:
        """Where those `positions` are among the items."""
        return np.searchsorted(self.items, positions)


class Need(NamedTuple):
    """A quantity to record, as long as the branch at the position `gate` is closed, if any."""

    quantity: str
    gate: int | None = None


def _demand(k: int, loads: Loads, nodes: Nodes, powers: Table) -> None:
    for bus in range(len(powers)):
        put(powers, bus, 0j)
    load_steps.demand(loads, nodes, powers)


def _currents(k: int, nodes: Nodes, buses: Indices, powers: Table, currents: Table) -> None:
    for bus in buses:
        put(currents, bus, conj(get_complex(powers, bus) / get_complex(nodes.voltage, bus)))


def _look_inside(
    k: int, loads: Loads, nodes: Nodes, slots: Indices, scratch: Table, insides: Table
) -> None:
    """Fill row i of `insides` from slot ``slots[i, lane]``, or with NaN where that is -1."""
    for i in range(len(slots)):
        held = -1
        for lane in range(LANES):
            slot = slots[i, lane]
            if slot >= 0 and slot != held:
                put(scratch, 0, load_steps.inside(loads, nodes, slot))
                held = slot
            for place in range(scratch.shape[1]):
                insides[i, place, lane] = scratch[0, place, lane] if slot >= 0 else np.nan


class Recorder:
    """The tapes of one call of the simulator.

    Parameters
    ----------
    needs
        What to record, and at which positions in the case.
    closed
        For each branch that opens, whether it is closed at each step.
    """

    def __init__(
        self,
        needs: Sequence[tuple[Need, Indices]],
        closed: Mapping[int, NDArray[np.bool_]],
        taps: Taps,
        runs: int,
    ) -> None:
        wanted = defaultdict(list)
        for need, positions in needs:
            wanted[need].append(positions)
        self._items = {need: np.unique(np.concatenate(parts)) for need, parts in wanted.items()}
        shapes = {
            need: (len(QUANTITIES[need.quantity].places), len(items))
            for need, items in self._items.items()
        }
        if runs * sum(map(math.prod, shapes.values())) * len(taps.ready) > MOST_VALUES:
            raise InputError(_TOO_LARGE)
        self._tapes = {}
        for need, shape in shapes.items():
            gated = taps
            if need.gate is not None:
                gated = taps._replace(weight=taps.weight * closed[need.gate][taps.step])
            try:
                self._tapes[need] = Tape(gated, runs, shape)
            except MemoryError:
                raise InputError(_TOO_LARGE) from None

    def series(self, sound: Sequence[int]) -> dict[Need, Series]:
        """All that was recorded, with NaN after the `sound` frames of each run."""
        for tape in self._tapes.values():
            for run, frames in enumerate(sound):
                if frames < max(sound):
                    tape.traces[run, ..., frames:] = np.nan
        return {need: Series(self._items[need], tape.traces) for need, tape in self._tapes.items()}

    def calls(self, batch: Batch, runs: slice) -> list[Call]:
        """What to call after a step of `batch`, whose lanes are those `runs`."""
        tables = {"nodes": batch.nodes.traces, "swings": batch.machines.swings.rows}
        used = {QUANTITIES[need.quantity].table for need in self._tapes}
        buses, calls = len(batch.network.sources), []
        if used & {"demand", "currents"}:
            tables["demand"] = zeros(buses, Complex)
            calls.append(bind(_demand, batch.loads, batch.nodes, tables["demand"]))
        if "currents" in used:
            tables["currents"] = zeros(buses, Complex)
            at = self._items[Need("current")]
            calls.append(bind(_currents, batch.nodes, at, tables["demand"], tables["currents"]))
        if "inside" in used:
            slots = batch.slots(self._items[Need("inside")])
            tables["inside"] = zeros(len(slots), Inside)
            arguments = batch.loads, batch.nodes, slots, zeros(1, Inside), tables["inside"]
            calls.append(bind(_look_inside, *arguments))

        for need, tape in self._tapes.items():
            quantity, items = QUANTITIES[need.quantity], self._items[need]
            table = tables[quantity.table]
            rows = np.arange(len(items)) if quantity.table == "inside" else items
            picks = np.add.outer(quantity.places, rows * table.shape[1]).ravel()
            calls.append(tape.bind(single(table), picks, runs))
        return calls
