"""Voltages through time: at the system's buses, and then at each composite's load bus."""

from typing import NamedTuple

from ..models.loads.frequency import BUS_LAG, filter_frequency
from .elementary import argument
from .lanes import Complex, Real, conj, equation, maximum, norm, routine, where
from .tables import Table, get, get_complex, put


class Trace(NamedTuple):
    """A node at the end of the last step."""

    voltage: Complex
    change: Complex  # over that step, apart from the turning of the whole grid
    bend: Complex  # how that differs from the change over the step before
    held: Complex  # the last voltage large enough to have an angle
    angle: Real  # unwrapped, rad
    turn: Real  # its change over that step, over w0; s
    df: Real  # frequency deviation, pu


class Nodes(NamedTuple):
    """The tables of every node in a batch."""

    voltage: Table  # the current estimate
    traces: Table
    unwatched: int  # so many of the first nodes have NaN for an angle and a frequency, to save time


@routine
def predict(nodes: Nodes, rotation: Complex, reach: float, curl: float) -> Real:
    """Extrapolate in a frame that turns with the grid. Returns the largest change, squared."""
    largest = 0 * norm(rotation)
    for node in range(len(nodes.voltage)):
        last = get(nodes.traces, node, Trace)
        put(nodes.voltage, node, rotation * (last.voltage + reach * last.change + curl * last.bend))
        largest = maximum(largest, norm(last.change))
    return largest


@equation
def _moved(last: Trace, voltage: Complex, rotation: Complex) -> tuple[Complex, Complex]:
    change = voltage - rotation * last.voltage
    return change, change - rotation * last.change


@routine
def accept(nodes: Nodes, rotation: Complex, h: float, w0: float, count_jumps: bool) -> None:
    """Enter the solved voltages in the traces, after a step of `h` s that turned by `rotation`."""
    for node in range(nodes.unwatched):
        voltage = get_complex(nodes.voltage, node)
        change, bend = _moved(get(nodes.traces, node, Trace), voltage, rotation)
        put(nodes.traces, node, (voltage, change, bend))
    for node in range(nodes.unwatched, len(nodes.voltage)):
        voltage, last = get_complex(nodes.voltage, node), get(nodes.traces, node, Trace)
        held = where(norm(voltage) > 1e-8, voltage, last.held)
        rise = argument(held * conj(last.held))
        turn, df = rise * (1 / w0), last.df
        if h > 0 or count_jumps:
            df = filter_frequency(df, turn, h, BUS_LAG)
        change, bend = _moved(last, voltage, rotation)
        put(nodes.traces, node, Trace(voltage, change, bend, held, last.angle + rise, turn, df))
