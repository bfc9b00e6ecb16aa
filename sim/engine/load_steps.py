"""Stepping the loads, and coupling them to the network.

A load draws y(V) V - J. The matrix holds a recent value of y, its stamp; the rest is injected as
the current J + (stamp - y(V)) V, and iterated on. Each lane has its own composite loads, one to
a slot.
"""

from typing import NamedTuple

from ..models.loads import composite, compressor, electronic, feeder, motor, polynomial, static_load
from .lanes import Complex, Mask, Real, conj, equation, imag, maximum, norm, real, routine, where
from .nodes import Nodes, Trace
from .tables import Indices, Table, gather, get, get_complex, get_real, put, scatter_add


class Norton(NamedTuple):
    """A composite's three motors together, at the end of the step."""

    admittance: Complex
    source: Complex


class Inside(NamedTuple):
    """What happens inside a composite load. Powers are drawn, per unit of the system base."""

    V: Real  # at the load bus, pu
    tap: Real  # the transformer's ratio
    PA: Real  # motors A, B and C
    QA: Real
    PB: Real
    QB: Real
    PC: Real
    QC: Real
    PD: Real  # the air conditioners
    QD: Real
    Pel: Real  # the electronic load
    Qel: Real
    Pstatic: Real
    Qstatic: Real
    slipA: Real
    slipB: Real
    slipC: Real
    stalled: Real  # the share of the air conditioners that is connected and stalled
    temperature: Real  # of those that cannot restart, pu
    trippedA: Real  # the share of each part that is disconnected
    trippedB: Real
    trippedC: Real
    trippedD: Real
    trippedel: Real


class Loads(NamedTuple):
    """The tables of every load in a batch."""

    static_buses: Indices
    static: Table  # StaticLoad
    static_stamps: Table
    buses: Indices  # (slots, LANES): each composite's system bus
    present: Table  # 0 for a slot that only pads its lane
    composites: Table
    states: Table
    motors: Table  # three rows to a slot, like the next two
    motor_states: Table
    companions: Table
    nortons: Table
    stamps: Table  # Reduced
    injections: Table  # at the load bus


@equation
def _node(loads: Loads, nodes: Nodes, slot: int) -> int:
    return len(nodes.voltage) - len(loads.buses) + slot


@equation
def _static_admittance(loads: Loads, nodes: Nodes, row: int) -> Complex:
    voltage = get_complex(nodes.voltage, loads.static_buses[row])
    return static_load.admittance(get(loads.static, row, static_load.StaticLoad), voltage)


@equation
def _system_current(loads: Loads, voltage: Complex, slot: int) -> Complex:
    reduced = get(loads.stamps, slot, feeder.Reduced)
    return reduced.admittance * voltage - reduced.transfer * get_complex(loads.injections, slot)


@equation
def _add_at_bus(table: Table, loads: Loads, slot: int, value: Complex) -> None:
    scatter_add(table, loads.buses, slot, where(get_real(loads.present, slot) > 0, value, 0.0))


@equation
def begin_motors(motors: Table, states: Table, companions: Table, first: int, h: float) -> Norton:
    """Prepare the three motors from row `first` on for a step of `h` seconds."""
    admittance = source = 0j * get_real(motors, first)
    for row in range(first, first + 3):
        c, x = get(motors, row, motor.Motor), get(states, row, motor.State)
        step = motor.begin_step(c, x, h)
        put(companions, row, step)
        size = c.base * x.online
        admittance, source = admittance + size * step.admittance, source + size * step.source
    return Norton(admittance, source)


@equation
def end_motors(
    motors: Table, states: Table, companions: Table, first: int, voltage: Complex, h: float
) -> None:
    """Complete the step of `begin_motors`, at the load bus's `voltage` (pu)."""
    for row in range(first, first + 3):
        c, x = get(motors, row, motor.Motor), get(states, row, motor.State)
        put(states, row, motor.end_step(c, x, get(companions, row, motor.Companion), voltage, h))


@routine
def begin_step(loads: Loads, h: float) -> None:
    """Prepare the motors for a step of `h` seconds."""
    for slot in range(len(loads.buses)):
        norton = begin_motors(loads.motors, loads.motor_states, loads.companions, 3 * slot, h)
        put(loads.nortons, slot, norton)


@routine
def inject(
    loads: Loads, nodes: Nodes, currents: Table, matrix: Table, active: Mask, restamp: bool
) -> None:
    """Add the loads' injections to `currents`; if `restamp`, add fresh stamps to `matrix` too.

    An inactive lane keeps its stamps and injections.
    """
    for row in range(len(loads.static_buses)):
        bus, y = loads.static_buses[row], _static_admittance(loads, nodes, row)
        stamp = get_complex(loads.static_stamps, row)
        if restamp:
            stamp = where(active, y, stamp)
            put(loads.static_stamps, row, stamp)
            put(matrix, bus, get_complex(matrix, bus) + stamp)
        injection = (stamp - y) * get_complex(nodes.voltage, bus)
        put(currents, bus, get_complex(currents, bus) + injection)

    for slot in range(len(loads.buses)):
        node = _node(loads, nodes, slot)
        c = get(loads.composites, slot, composite.Composite)
        x, motors = get(loads.states, slot, composite.State), get(loads.nortons, slot, Norton)
        voltage, df = get_complex(nodes.voltage, node), get(nodes.traces, node, Trace).df
        y = motors.admittance + composite.admittance(c, x, voltage, df)
        old = get(loads.stamps, slot, feeder.Reduced)
        if restamp:
            new = feeder.reduce(c.feeder, x.tap.ratio, y)
            old = feeder.Reduced(
                where(active, new.load, old.load),
                where(active, new.transfer, old.transfer),
                where(active, new.impedance, old.impedance),
                where(active, new.admittance, old.admittance),
            )
            put(loads.stamps, slot, old)
            _add_at_bus(matrix, loads, slot, old.admittance)
        injection = motors.source + (old.load - y) * voltage
        put(loads.injections, slot, where(active, injection, get_complex(loads.injections, slot)))
        _add_at_bus(currents, loads, slot, old.transfer * injection)


@routine
def extend(loads: Loads, nodes: Nodes, solution: Table) -> None:
    """Complete the system buses' `solution` with the load buses' voltages."""
    for slot in range(len(loads.buses)):
        reduced = get(loads.stamps, slot, feeder.Reduced)
        voltage = reduced.transfer * gather(solution, loads.buses, slot)
        voltage += reduced.impedance * get_complex(loads.injections, slot)
        # Padding stays at 1 pu, so it converges at once.
        voltage = where(get_real(loads.present, slot) > 0, voltage, 1.0)
        put(solution, _node(loads, nodes, slot), voltage)


@routine
def end_step(loads: Loads, nodes: Nodes, h: float) -> None:
    """Advance every composite by `h` seconds, to the voltages that have been accepted."""
    for slot in range(len(loads.buses)):
        trace = get(nodes.traces, _node(loads, nodes, slot), Trace)
        end_motors(loads.motors, loads.motor_states, loads.companions, 3 * slot, trace.voltage, h)
        c = get(loads.composites, slot, composite.Composite)
        x = get(loads.states, slot, composite.State)
        system = gather(nodes.voltage, loads.buses, slot)
        tap = feeder.end_step(c.feeder, x.tap, system, _system_current(loads, system, slot), h)
        put(loads.states, slot, composite.end_step(c, x, tap, abs(trace.voltage), trace.turn, h))


@routine
def demand(loads: Loads, nodes: Nodes, powers: Table) -> None:
    """Add the power that the loads draw at each system bus to `powers`, pu."""
    for row in range(len(loads.static_buses)):
        bus = loads.static_buses[row]
        drawn = conj(_static_admittance(loads, nodes, row)) * norm(get_complex(nodes.voltage, bus))
        put(powers, bus, get_complex(powers, bus) + drawn)
    for slot in range(len(loads.buses)):
        system = gather(nodes.voltage, loads.buses, slot)
        _add_at_bus(powers, loads, slot, system * conj(_system_current(loads, system, slot)))


@equation
def _motor_inside(loads: Loads, row: int, voltage: Complex) -> tuple[Complex, motor.State]:
    m, x = get(loads.motors, row, motor.Motor), get(loads.motor_states, row, motor.State)
    return m.base * x.online * voltage * conj(x.current), x


@routine
def inside(loads: Loads, nodes: Nodes, slot: int) -> Inside:
    """The inside of the composite in `slot`, after `end_step`."""
    trace = get(nodes.traces, _node(loads, nodes, slot), Trace)
    c = get(loads.composites, slot, composite.Composite)
    x = get(loads.states, slot, composite.State)
    SA, a = _motor_inside(loads, 3 * slot, trace.voltage)
    SB, b = _motor_inside(loads, 3 * slot + 1, trace.voltage)
    SC, third = _motor_inside(loads, 3 * slot + 2, trace.voltage)
    v = maximum(abs(trace.voltage), static_load.V_FLOOR)
    SD = conj(compressor.admittance(c.compressor, x.compressor, v)) * v * v
    Sel = conj(electronic.admittance(c.electronic, x.kmin, v)) * v * v
    Sstatic = conj(polynomial.admittance(c.polynomial, v, trace.df)) * v * v
    online, stalled = compressor.shares(c.compressor, x.compressor)
    return Inside(
        V=v,
        tap=x.tap.ratio,
        PA=real(SA),
        QA=imag(SA),
        PB=real(SB),
        QB=imag(SB),
        PC=real(SC),
        QC=imag(SC),
        PD=real(SD),
        QD=imag(SD),
        Pel=real(Sel),
        Qel=imag(Sel),
        Pstatic=real(Sstatic),
        Qstatic=imag(Sstatic),
        slipA=a.slip,
        slipB=b.slip,
        slipC=third.slip,
        stalled=stalled,
        temperature=x.compressor.lasting.temperature,
        trippedA=1 - a.online,
        trippedB=1 - b.online,
        trippedC=1 - third.online,
        trippedD=1 - online,
        trippedel=1 - electronic.online(c.electronic, x.kmin, v),
    )
