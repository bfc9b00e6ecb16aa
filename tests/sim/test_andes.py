"""Faults on the public cases of the installed andes wheel, with ANDES as a second simulator."""

import re
from functools import partial

import numpy as np
import pytest

from clmcheck.sim import Fault, Simulator, System, read_case


def andes_voltages(andes, raw, dyr, ours, fault, times):
    """ANDES's bus voltages at `times`, with three of its choices set as they are here."""
    system = andes.load(
        str(raw), addfile=str(dyr), setup=False, no_output=True, default_config=True
    )
    tf, tc = fault.switchings
    system.add("Fault", {"bus": fault.bus, "tf": tf, "tc": tc, "xf": fault.impedance.imag})
    system.setup()
    system.Toggle.u.v[:] = 0
    # Its power flow ignores reactive limits, so it is given the voltages that they lead to.
    system.PV.v0.v[:] = [abs(ours.flow.voltage[ours.case.index[bus]]) for bus in system.PV.bus.v]
    system.PFlow.run()
    config = system.TDS.config
    config.tf, config.tstep, config.tol, config.no_tqdm = times[-1], 1 / 120, 1e-6, 1
    system.TDS.init()
    # Dividing Pm by the speed is, to first order, this much more damping.
    system.GENROU.D.v += system.GENROU.tm0.v
    # It takes these constants per unit of the system's base, not the machine's.
    for model, name in (system.IEEEG1, "UO"), (system.IEEEG1, "UC"), (system.IEESGO, "K1"):
        getattr(model, name).v *= model.Sn.v / system.config.mva
    assert system.TDS.run()
    series = system.dae.ts
    return np.array([np.interp(times - 1e-9, series.t, v) for v in series.y[:, system.Bus.v.a].T])


CASES = {
    "kundur": ("kundur/kundur.raw", "kundur/kundur_full.dyr", Fault(8, impedance=0.2j)),
    "npcc": ("npcc/npcc.raw", "npcc/npcc_full.dyr", Fault(30, impedance=0.1j)),
    "wecc_classical": ("wecc/wecc.raw", "wecc/wecc_gencls.dyr", Fault(30, impedance=0.05j)),
    "wecc": ("wecc/wecc.raw", "wecc/wecc_full.dyr", Fault(77, impedance=0.005j)),
    "ieee14": ("ieee14/ieee14.raw", "ieee14/ieee14.dyr", Fault(9, impedance=0.1j)),
}


@pytest.mark.parametrize("name", CASES)
def test_a_fault_on_a_whole_case_agrees_with_andes(andes_cases, errors_from_andes, name):
    raw, dyr, fault = CASES[name]
    raw, dyr = andes_cases / raw, andes_cases / dyr
    ignore = ["Toggle"] if "Toggle" in dyr.read_text() else []
    simulator = Simulator(read_case(raw, dyr, ignore), static_load="impedance")
    run = simulator.run(System(), fault, seconds=5)
    V = run.output("V")[0]
    peer = partial(andes_voltages, raw=raw, dyr=dyr, ours=simulator, fault=fault, times=run.times)
    error = errors_from_andes(name, V, peer).max()
    print(f"{error:.1e} in a sag of {np.ptp(V, axis=1).max():.2f}")
    assert np.ptp(V, axis=1).max() > 0.05
    assert error < 2e-3


SEXS = "SEXS 0.1 10 100 0.1 -9 9"
# Each uses the parts of a model that no PSS/E trajectory reaches, and that ANDES treats as PSS/E
# does. docs/models.md lists where it does not.
CONTROLS = {
    "EXDC2": ["EXDC2 0.02 50 0.06 0.5 0.2 99 -99 1 0.5 0.08 1 0 2 0.05 3 0.3"],
    "EXST1": ["EXST1 0.02 0.05 -0.05 1 2 100 0.05 99 -99 0.1 0.02 1"],
    "ESAC1A": ["ESAC1A 0.02 2 0.5 100 0.05 7 -7 0.8 0 1 0.2 0.4 1 2 0.05 4 0.3 99 -99"],
    "GAST": [SEXS, "GAST 0.01 0.2 0.1 1 0.82 2 1 0 0.5"],
    "IEESGO": [SEXS, "IEESGO 0.1 0.05 0.15 0.2 2 0.4 60 0.7 0.43 0.82 0.7"],
    "IEEEST": [
        SEXS,
        "IEEEST 1 0 0.05 0.002 0.04 0.001 0.02 0.001 0.3 0.1 0.2 0.1 5 5 20 0.1 -0.1 0 0",
    ],
}
# ANDES reads this record in an order of its own; PSS/E's trajectory confirms ours.
ESAC1A_FOR_ANDES = "ESAC1A 0.02 2 0.5 7 -7 100 0.05 99 -99 0.8 2 0.05 4 0.3 0.2 0.4 1 0 1"


@pytest.mark.filterwarnings("ignore:invalid value encountered in sqrt")  # in ANDES's ESAC1A
@pytest.mark.parametrize("name", CONTROLS)
def test_a_control_agrees_with_andes(andes_cases, errors_from_andes, tmp_path, name):
    raw, dyr = andes_cases / "kundur/kundur.raw", tmp_path / "controls.dyr"
    original = (andes_cases / "kundur/kundur_full.dyr").read_text()
    generators = re.findall(r"\d+ 'GENROU'[^/]*/", original)
    fault = Fault(8, impedance=0.05j)

    def write(controls):
        pairs = [control.split(maxsplit=1) for control in controls]
        records = [
            f"{bus} '{model}' 1 {values} /" for bus in (1, 2, 3, 4) for model, values in pairs
        ]
        dyr.write_text("\n".join([*generators, *records, ""]))
        return dyr

    def build(controls):
        return Simulator(read_case(raw, write(controls)), static_load="impedance")

    without = build(CONTROLS[name][:-1]).run(System(), fault, seconds=4).output("V")[0]
    simulator = build(CONTROLS[name])
    run = simulator.run(System(), fault, seconds=4)
    if name == "ESAC1A":
        write([ESAC1A_FOR_ANDES])
    V = run.output("V")[0]
    peer = partial(andes_voltages, raw=raw, dyr=dyr, ours=simulator, fault=fault, times=run.times)
    error = errors_from_andes(f"kundur_{name}", V, peer).max()
    print(f"{error:.1e}")
    assert error < min(1e-3, abs(V - without).max() / 10)
