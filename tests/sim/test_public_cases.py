"""Public cases from the installed andes wheel."""

import numpy as np
import pytest

from clmcheck.sim.disturbances import Fault
from clmcheck.sim.readers.psse import read_case
from clmcheck.sim.simulator import Simulator
from clmcheck.sim.system import System

# The files, and what they hold that is not supported.
CASES = {
    "kundur": ("kundur/kundur.raw", "kundur/kundur_full.dyr", "Toggle"),
    "kundur-classical": ("kundur/kundur.raw", "kundur/kundur_gencls.dyr", "Toggle"),
    "npcc": ("npcc/npcc.raw", "npcc/npcc_full.dyr", ""),
    "wecc-classical": ("wecc/wecc.raw", "wecc/wecc_gencls.dyr", ""),
    "wecc": ("wecc/wecc.raw", "wecc/wecc_full.dyr", ""),
    "ieee14": ("ieee14/ieee14.raw", "ieee14/ieee14.dyr", "Toggle"),
    "nordic44": ("nordic44/N44_BC.raw", "nordic44/N44_BC.dyr", ""),
}


@pytest.mark.parametrize("name", CASES)
def test_a_public_case_starts_flat_and_converges_through_bolted_faults(andes_cases, name):
    raw, dyr, ignore = CASES[name]
    built = Simulator(read_case(andes_cases / raw, andes_cases / dyr, ignore))
    rng = np.random.default_rng(0)
    quarter = max(len(built.load_buses) // 4, 1)
    mixed = [System(tuple(rng.permutation(built.load_buses)[:quarter].tolist())) for _ in range(7)]
    V = built.run([System(), *mixed], seconds=10).output("V")
    assert V.shape[2] == 301
    assert abs(V - abs(built.flow.voltage)[:, None]).max() < 1e-8
    for bus in built.case.buses[::7]:
        failures = built.run(mixed, Fault(bus.number), seconds=2).failures
        assert {failure.cause for failure in failures if failure} <= {"loss of synchronism"}
