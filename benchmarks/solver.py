"""The solver's CPU time: against ANDES on the same fault, and as the grid grows."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
from timing import cpu_seconds, least_cpu_seconds

from clmcheck.sim.case import Branch, Case
from clmcheck.sim.disturbances import Fault
from clmcheck.sim.models import MODELS
from clmcheck.sim.rts96 import rts96
from clmcheck.sim.simulator import Simulator
from clmcheck.sim.system import System

FAULT = Fault(215)
SECONDS = 30
BATCH = 15  # systems: a benchmark and its ladder
COMPOSITE_SHARE = 14 / 51
TIES = (113, 215, 318)  # one bus in each area

# ANDES's names for the parameters that it does not name as we do.
ANDES_NAMES = {
    **{"Tdo_p": "Td10", "Tdo_pp": "Td20", "Tqo_p": "Tq10", "Tqo_pp": "Tq20", "TA_TB": "TATB"},
    **{"Xd": "xd", "Xq": "xq", "Xd_p": "xd1", "Xq_p": "xq1", "Xd_pp": "xd2", "Xl": "xl"},
}


def time_of_a_run(case: Case, fault: Fault = FAULT, seconds: float = SECONDS) -> float:
    """CPU seconds for one run in a batch: setting it up, stepping it and reading its voltages."""
    simulator, rng = Simulator(case), np.random.default_rng(0)
    count = round(COMPOSITE_SHARE * len(simulator.load_buses))
    systems = [
        System(tuple(rng.permutation(simulator.load_buses)[:count].tolist())) for _ in range(BATCH)
    ]

    def work() -> None:
        responses = simulator.run(systems, fault, seconds=seconds, record=["V"])
        responses.raise_for_failure()
        responses.output("V")

    work()  # compiles
    return least_cpu_seconds(work) / BATCH


def in_andes(case: Case) -> Any:
    """RTS-96 and the fault in ANDES, with constant-impedance loads, ready to run."""
    import andes

    logging.getLogger("andes").setLevel(logging.ERROR)
    system = andes.System(default_config=True, no_output=True)
    system.runtime.numba = 1
    for bus in case.buses:
        start = {"v0": abs(bus.voltage), "a0": np.angle(bus.voltage)}
        system.add("Bus", {"idx": bus.number, **start})
        if bus.shunt:
            system.add("Shunt", {"bus": bus.number, "b": bus.shunt.imag})
    for branch in case.branches:
        z, ends = branch.impedance, {"bus1": branch.from_bus, "bus2": branch.to_bus}
        charging = 2 * branch.shunt_to.imag
        system.add(
            "Line", {**ends, "r": z.real, "x": z.imag, "b": charging, "tap": branch.tap.real}
        )
    for load in case.loads:
        system.add("PQ", {"bus": load.bus, "p0": load.power.real, "q0": load.power.imag})

    # ANDES takes one static generator for each bus, and each machine's share of it.
    generation = Simulator(case).flow.generation
    for number in dict.fromkeys(machine.bus for machine in case.machines):
        plant = [(m, S) for m, S in zip(case.machines, generation, strict=True) if m.bus == number]
        total, bus = sum(S for _, S in plant), case.buses[case.index[number]]
        static = {"bus": number, "p0": total.real, "v0": plant[0][0].v_set}
        gen = system.add("Slack" if bus.kind == "slack" else "PV", static)
        for machine, S in plant:
            links = {"bus": number, "gen": gen, "idx": machine.name, "Sn": machine.base_mva}
            links |= {"gammap": S.real / total.real if S.real else 1, "gammaq": S.imag / total.imag}
            for record in machine.models:
                names = (ANDES_NAMES.get(n, n) for n in MODELS[record.model].parameters._fields)
                values = dict(zip(names, record.values, strict=True))
                if record.model == "GENROU":
                    values |= {"M": 2 * values.pop("H"), "xq2": values["xd2"]}
                    system.add("GENROU", values | links)
                else:
                    system.add(record.model, values | {"syn": machine.name})

    start, end = FAULT.switchings
    system.add("Fault", {"bus": FAULT.bus, "tf": start, "tc": end, "xf": FAULT.impedance.imag})
    system.setup()
    system.PFlow.run()
    config = system.TDS.config
    config.tf, config.tstep, config.fixt, config.no_tqdm = SECONDS, 1 / 120, 1, 1
    system.TDS.init()
    return system


def time_of_andes(case: Case) -> float:
    """CPU seconds for its time loop alone, after a run that has compiled everything."""
    for _ in range(2):
        system = in_andes(case)
        seconds = cpu_seconds(system.TDS.run)
    # The ratio means something only if ANDES did the same work.
    ours = Simulator(case, static_load="impedance").run([System()], FAULT, seconds=SECONDS)
    gap = abs(ours.output("V")[0, :, -1] - system.Bus.v.v).max()
    if system.dae.t < SECONDS or not gap < 1e-3:
        raise RuntimeError(f"ANDES stopped at {system.dae.t} s, {gap:.2g} pu from our voltages")
    return seconds


def compare() -> list[tuple[str, str, float, float]]:
    """Rows of (work, peer, our CPU seconds, the peer's CPU seconds)."""
    work = f"One {SECONDS} s RTS-96 fault with 14 composite loads, in a batch of {BATCH}"
    return [(work, "ANDES, no composite loads", time_of_a_run(rts96()), time_of_andes(rts96()))]


def tied(copies: int) -> Case:
    """RTS-96 grids, each tied to the next by three lines. Copy k adds 1000 k to its bus numbers."""
    case = rts96()
    offsets = range(0, 1000 * copies, 1000)
    ties = [
        Branch(k + bus - 1000, k + bus, "1", 0.002 + 0.02j) for k in offsets[1:] for bus in TIES
    ]
    return replace(
        case,
        name=f"{copies} x {case.name}",
        buses=tuple(
            replace(b, number=k + b.number, kind="PV" if k and b.kind == "slack" else b.kind)
            for k in offsets
            for b in case.buses
        ),
        branches=tuple(
            replace(b, from_bus=k + b.from_bus, to_bus=k + b.to_bus)
            for k in offsets
            for b in case.branches
        )
        + tuple(ties),
        loads=tuple(replace(load, bus=k + load.bus) for k in offsets for load in case.loads),
        machines=tuple(
            replace(m, bus=k + m.bus, regulated_bus=k + m.regulated_bus)
            for k in offsets
            for m in case.machines
        ),
    )


def growth(copies: int = 10) -> float:
    """How many times longer a run takes on `copies` tied grids than on one."""
    return time_of_a_run(tied(copies)) / time_of_a_run(rts96())
