"""RAW files as other programs read, write and solve them."""

from pathlib import Path

import numpy as np
import pytest

from clmcheck.sim.network import admittance_matrix
from clmcheck.sim.powerflow import solve_power_flow
from clmcheck.sim.readers.psse import read_case

RAW = (Path(__file__).parent / "samples/five_bus.raw").read_text()


@pytest.fixture(params=["kundur", "npcc"])
def public(andes_cases, request):
    """A public case from the andes wheel, as its RAW file's path and as read here."""
    folder = andes_cases / request.param
    raw = str(folder / f"{request.param}.raw")
    return raw, read_case(raw, str(folder / f"{request.param}_full.dyr"), ["Toggle"])


def test_network_and_injections_agree_with_powerio(public):
    raw, case = public
    other = pytest.importorskip("powerio").parse(raw).value
    assert [bus["id"] for bus in other.buses] == list(case.index)
    assert abs(other.calc_admittance_matrix() - admittance_matrix(case)).max() < 1e-9
    loads = [complex(load["p"], load["q"]) / 100 for load in other.loads]
    assert [load.power for load in case.loads] == pytest.approx(loads)
    units = [(unit["bus"], unit["mbase"], unit["vg"]) for unit in other.generators]
    assert [(unit.bus, unit.base_mva, unit.v_set) for unit in case.machines] == units


@pytest.mark.parametrize("form", ["psse34", "psse35"])
def test_later_revisions_as_powerio_writes_them(read_raw_text, tmp_path, form):
    powerio = pytest.importorskip("powerio")
    case = read_raw_text(RAW.replace("3, -4,", "3, 4,"))
    powerio.emit(powerio.parse(tmp_path / "case.raw"), form, tmp_path / "written.raw")
    written = read_raw_text((tmp_path / "written.raw").read_text())
    np.testing.assert_allclose(solve_power_flow(written).voltage, solve_power_flow(case).voltage)


def test_power_flow_agrees_with_andes(public):
    raw, case = public
    system = pytest.importorskip("andes").load(raw, no_output=True, default_config=True)
    assert system.PFlow.run()
    voltage = system.Bus.v.v * np.exp(1j * system.Bus.a.v)
    np.testing.assert_allclose(solve_power_flow(case).voltage, voltage, rtol=0, atol=1e-5)


def test_power_flow_agrees_with_psse_for_taps_on_both_windings(reference_data):
    folder = reference_data / "psse/EXST1"
    case = read_case(folder / "TVC_System_32.raw", folder / "TVC_System.dyr")
    stored = [bus.voltage for bus in case.buses]
    np.testing.assert_allclose(solve_power_flow(case).voltage, stored, rtol=0, atol=1e-5)
