"""Step-up transformers that generator records hold, made into buses and branches.

PSS/E's power flow leaves such a transformer out: the record's P, Q, limits and set-point hold at
its bus, which is the high side. Only the dynamic models see the terminals:

    high side --- GTAP : 1 --- RT + jXT --- terminals
"""

from collections.abc import Mapping
from dataclasses import replace

from ..case import Branch, Bus, Case, Machine
from ..powerflow import solve_power_flow
from .fields import Row
from .omissions import Omissions
from .raw_buses import first_internal_bus
from .raw_injections import Key
from .raw_transformers import nonzero


def note_ignored_step_ups(case: Case, rows: Mapping[Key, Row], omissions: Omissions) -> None:
    """List the step-ups of the generator records `rows`, if the user leaves them out."""
    for machine in case.machines:
        row = rows[machine.bus, machine.id]
        if row.pair("RT", "XT") and omissions.ignores("STEPUP"):
            what = f"a step-up transformer (RT, XT) inside the record of machine {machine.name}"
            omissions.add("STEPUP", row.source, what)


def with_step_ups(case: Case, rows: Mapping[Key, Row], omissions: Omissions) -> Case:
    """Return `case` with each machine whose record in `rows` has a step-up moved behind it.

    The power flow is solved as PSS/E sees it. Every machine is then set to hold its own terminals
    at the voltage that results, so that the larger network has the same solution.
    """
    stepped = {(m.bus, m.id) for m in case.machines if rows[m.bus, m.id].pair("RT", "XT")}
    if not stepped or omissions.ignores("STEPUP"):
        return case

    flow = solve_power_flow(case)
    direct = {m.bus for m in case.machines if (m.bus, m.id) not in stepped}
    buses = {bus.number: bus for bus in case.buses}
    number = first_internal_bus(buses)
    branches, machines = [], []
    for machine, generation in zip(case.machines, flow.generation, strict=True):
        high, key = buses[machine.bus], (machine.bus, machine.id)
        voltage, power = complex(flow.voltage[case.index[high.number]]), complex(generation)
        if key not in stepped:
            machines.append(_holding(machine, high.number, voltage, power, loss=0))
            continue
        branch = _transformer(machine, rows[key], number, case.base_mva)
        # The current at the terminals gives their voltage, and the transformer's loss.
        current = (power / voltage).conjugate() * branch.tap
        terminal = voltage / branch.tap + branch.impedance * current
        loss = branch.impedance * abs(current) ** 2
        moved = _holding(machine, number, terminal, power + loss, loss=loss.imag)
        machines.append(replace(moved, high_side=high.number))
        branches.append(branch)
        # A swing bus that keeps no machine hands its role to the first one's terminals.
        swings = high.kind == "slack" and high.number not in direct
        start = terminal * high.voltage / voltage
        buses[number] = Bus(
            number, "slack" if swings else "PV", start, internal=True, area=high.area
        )
        if high.number not in direct:
            buses[high.number] = replace(high, kind="PQ")
        number += 1
    return replace(
        case,
        buses=tuple(buses.values()),
        branches=(*case.branches, *branches),
        machines=tuple(machines),
    )


def _transformer(machine: Machine, row: Row, terminals: int, base_mva: float) -> Branch:
    tap = row.number("GTAP", 1) or 1
    if not 0.5 <= tap <= 2:
        raise row.error("GTAP", f"the step-up transformer's ratio is {tap:g} pu, far from 1")
    impedance = row.pair("RT", "XT") * base_mva / machine.base_mva
    return Branch(machine.bus, terminals, machine.id, nonzero(impedance), tap, transformer=True)


def _holding(machine: Machine, bus: int, voltage: complex, power: complex, loss: float) -> Machine:
    """Return `machine` regulating `bus` at `voltage`; its limits allow for the `loss` of Q, pu."""
    return replace(
        machine,
        bus=bus,
        power=power,
        q_min=min(machine.q_min + loss, power.imag),
        q_max=max(machine.q_max + loss, power.imag),
        v_set=abs(voltage),
        regulated_bus=bus,
    )
