"""Inverter plants against the runs of PSS/E and ANDES, and in a public case."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

from clmcheck.sim import Fault, LineTrip, Simulator, System, read_case

CHECKPOINTS = tomllib.loads((Path(__file__).parents[1] / "samples/psse_inverter.toml").read_text())
LINE = 0.01 + 0.12j
RATE = 200


def errors_from_psse(plant, terminal, Fflag, table):
    simulator = plant(REECB1={}, REPCA1={"Fflag": Fflag})
    v, current = terminal(simulator, LineTrip("1-3-1", at=1), seconds=5.1)
    ours = np.column_stack([v * current.real, v * current.imag, v])
    return abs(ours[np.rint(RATE * table[:, 0]).astype(int)] - table[:, 1:]).max(axis=0)


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_plant_passes_through_the_figures_of_psse(plant, terminal, name):
    errors = errors_from_psse(
        plant, terminal, CHECKPOINTS[name]["Fflag"], np.array(CHECKPOINTS[name]["rows"])
    )
    assert (errors < (3e-4, 6e-5, 1e-5)).all(), errors


@pytest.mark.parametrize(("dyr", "csv"), [("DEFAULT_FLAG", "DEFAULT_FLAGS"), ("FREQ_FLAG",) * 2])
def test_a_plant_follows_the_whole_run_of_psse(reference_data, dyr, csv):
    folder = reference_data / "psse/RENA"
    case = read_case(folder / "ThreeBusRenewable.raw", folder / f"ThreeBus_REN_A_{dyr}.dyr")
    simulator = Simulator(case, static_load="impedance")
    run = simulator.run(System(), LineTrip("101-103-1", at=1), seconds=5.1, rate=RATE)
    V = (run.output("V") * np.exp(1j * np.radians(run.output("ANG"))))[0]
    S = V[2] * np.conj((V[2] - V[1]) / LINE)
    table = np.loadtxt(folder / f"TEST_RENA_{csv}.csv", delimiter=",")[203:]  # the third sample on
    ours = np.column_stack([S.real, S.imag, abs(V[2])])[np.rint(RATE * table[:, 0]).astype(int)]
    errors = abs(ours - table[:, 1:]).max(axis=0)
    print(errors)
    assert (errors < 1e-3).all()


VDL1 = {"Vq1": 0.2, "Vq2": 0.5, "Vq3": 0.8, "Vq4": 0.9}
VDL1 |= {"Iq1": 0.3, "Iq2": 0.4, "Iq3": 0.6, "Iq4": 1}
VDL2 = {"Vp1": 0.2, "Vp2": 0.5, "Vp3": 0.8, "Vp4": 0.9}
VDL2 |= {"Ip1": 0.2, "Ip2": 0.5, "Ip3": 0.9, "Ip4": 1}
MONITORING = {"BUSR": 1, "FROM": 3, "TO": 1, "CKT": "'1'", "Kp": 1, "dbd1": 0, "dbd2": 0}
# These keep clear of the choices in which ANDES differs: see docs/inverters.md.
UNFILTERED = {"Vdip": 0.85, "Vup": 1.2, "Kqv": 2, "Trv": 0, "Tp": 0.02, "Vmin": 0}
AGAINST_ANDES = {
    "REGCA1": {"REGCA1": {"Lvplsw": 1, "Tfltr": 0.02, "Lvpl1": 0.9, "Rrpwr": 99}},
    "REECB1": {"REGCA1": {"Rrpwr": 99}, "REECB1": UNFILTERED | {"PQFlag": 1, "Imax": 1.5}},
    "REECA1_VDL1": {"REECA1": UNFILTERED | VDL1},
    "REECA1_VDL2": {"REECA1": UNFILTERED | VDL2 | {"PQFlag": 1}},
    "REPCA1": {
        "REECB1": UNFILTERED,
        "REPCA1": MONITORING | {"RefFlag": 1, "Kc": 0.05, "Tft": 0.01, "Tfv": 0.2},
    },
}


@pytest.mark.parametrize("name", AGAINST_ANDES)
def test_a_plant_rides_through_a_fault_as_in_andes(files, terminal, errors_from_andes, name):
    raw, dyr = files(mw=80, source=0.05, H=1e4, **AGAINST_ANDES[name])
    simulator = Simulator(read_case(raw, dyr), static_load="impedance")
    v, current = terminal(simulator, Fault(1, duration=0.15, impedance=0.06j), seconds=0.5, rate=60)

    def run_andes(andes):
        options = {"setup": False, "no_output": True, "default_config": True}
        peer = andes.load(str(raw), addfile=str(dyr), **options)
        peer.add("Fault", {"bus": 1, "tf": 0.1, "tc": 0.25, "xf": 0.06})
        peer.setup()
        peer.PFlow.run()
        config = peer.TDS.config
        config.tf, config.tstep, config.no_tqdm = 0.5, 1 / 240, 1
        assert peer.TDS.run()
        times, series = np.arange(len(v)) / 60 - 1e-9, peer.dae.ts
        columns = peer.Bus.v.a[2], peer.REGCA1.Pe.a[0], peer.REGCA1.Qe.a[0]
        return np.array([np.interp(times, series.t, series.y[:, column]) for column in columns])

    ours = np.array([v, v * current.real, v * current.imag])
    errors = errors_from_andes(f"plant_{name}", ours, run_andes)
    print(name, v.min(), errors)
    assert v.min() < 0.75
    assert (errors < 1e-2).all(), errors


def test_wecc_240_starts_flat_and_rides_through_faults_alike_in_any_batch(reference_data):
    folder = reference_data / "cases"
    simulator = Simulator(read_case(folder / "wecc240.raw", folder / "wecc240.dyr"))
    systems = [System(), System(simulator.load_buses[::4])]
    V = simulator.run(systems, seconds=10, record=["V"]).output("V")
    assert abs(V - abs(simulator.flow.voltage)[:, None]).max() < 1e-8
    for plant in simulator.inverters.machines[::9]:
        together = simulator.run(systems, Fault(plant.bus), seconds=0.5)
        assert together.failure is None
    alone = simulator.run(systems[1], Fault(plant.bus), seconds=0.5)
    np.testing.assert_array_equal(alone.output("V")[0], together.output("V")[1])
