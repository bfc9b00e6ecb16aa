"""Inverter plants through sags and swells, against values worked out from their block diagrams."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from clmcheck.sim import Fault, InputError, MachineTrip, Simulator, System, read_case

# No cut of the active current at low voltage, so that the electrical control alone shapes it.
TRANSPARENT = {"Lvpnt0": 0, "Lvpnt1": 0.01}
RIDING = {"Vdip": 0.85, "Vup": 1.2, "Kqv": 2}
MONITORING = {"BUSR": 1, "FROM": 3, "TO": 1, "CKT": "'1'", "Kp": 1, "dbd1": 0, "dbd2": 0}
CURVES = {
    **{"Vq1": 0.2, "Iq1": 0.3, "Vq2": 0.5, "Iq2": 0.4},
    **{"Vq3": 0.8, "Iq3": 0.6, "Vq4": 0.9, "Iq4": 1},
    **{"Vp1": 0.2, "Ip1": 0.2, "Vp2": 0.5, "Ip2": 0.5},
    **{"Vp3": 0.8, "Ip3": 0.9, "Vp4": 0.9, "Ip4": 1},
}


def sag(reactance, duration=0.5):
    return Fault(3, at=0.1, duration=duration, impedance=1j * reactance)


def at(seconds):
    """The frame of ``terminal`` at that time."""
    return round(seconds * 200)


@pytest.mark.parametrize("control", ["REECA1", "REECB1"])
def test_a_plant_starts_flat_with_any_flags(plant, terminal, control):
    for PfFlag, VFlag, QFlag, RefFlag in product((0, 1), repeat=4):
        flags = {"PfFlag": PfFlag, "VFlag": VFlag, "QFlag": QFlag, "PQFlag": RefFlag, "Vref0": 1}
        whole = MONITORING | {"RefFlag": RefFlag, "VCFlag": VFlag, "Fflag": PfFlag, "Xc": 0.05}
        simulator = plant(mva=80, **{control: flags}, REPCA1=whole | {"Qmax": 2, "Kp": 0.2})
        v, current = terminal(simulator, None, seconds=2, rate=5)
        assert simulator.adjustments == ()
        assert v * current == approx(simulator.flow.generation[1], abs=1e-8)


@pytest.mark.parametrize("PQFlag", [0, 1])
def test_the_current_with_priority_leaves_the_rest_of_the_circle(plant, terminal, PQFlag):
    control = RIDING | {"PQFlag": PQFlag}
    v, current = terminal(plant(mw=32, mva=50, REGCA1=TRANSPARENT, REECB1=control), sag(0.15))
    before, during, v1 = current[0] / 0.5, current[at(0.6)] / 0.5, v[at(0.6)]
    wanted = 0.64 / v1 + 1j * (before.imag + 2 * (v[0] - v1 - 0.01))
    assert abs(wanted) > 1.11 == approx(abs(during), abs=1e-4)
    part = np.real if PQFlag else np.imag
    assert part(during) == approx(part(wanted), abs=1e-4)
    assert current[-1] == approx(current[0], abs=1e-4)


def test_the_converter_cuts_active_current_in_a_sag_and_restores_it_at_its_ramp(plant, terminal):
    converter = {"Lvplsw": 1, "Tfltr": 0.02, "Lvpl1": 0.9, "Rrpwr": 0.5}
    v, current = terminal(plant(mw=80, REGCA1=converter), sag(0.15))
    v1 = v[at(0.6)]
    assert current[at(0.6)].real == approx(0.9 * (v1 - 0.4) / 0.5 * (v1 - 0.5) / 0.4, abs=1e-4)
    assert (current[at(1.0)] - current[at(0.8)]).real == approx(0.5 * 0.2, abs=1e-4)


def test_the_converter_absorbs_at_high_voltage_down_to_its_limit(plant, terminal):
    swell = sag(-0.35)
    v, current = terminal(plant(REGCA1={"Khv": 0.7}), swell)
    assert current[at(0.5)].imag == approx(current[0].imag - 0.7 * (v[at(0.5)] - 1.2), abs=1e-4)
    assert v[at(0.5)] > 1.25
    _, current = terminal(plant(REGCA1={"Khv": 9, "Iolim": -0.1}), swell)
    assert current[at(0.5)].imag == approx(-0.1, abs=1e-4)


@pytest.mark.parametrize(("vt", "event", "rate"), [(1.015, sag(0.2), 0.4), (0.98, sag(-0.4), -0.3)])
def test_reactive_current_is_ramped_in_the_direction_of_the_starting_q(
    plant, terminal, vt, event, rate
):
    converter = {"Iqrmax": 0.4, "Iqrmin": -0.3, "Volim": 2}
    _, current = terminal(plant(vt=vt, REGCA1=converter, REECB1=RIDING | {"Vup": 1.1}), event)
    assert (current[at(0.4)] - current[at(0.2)]).imag == approx(rate * 0.2, abs=1e-4)


def test_the_curves_of_reeca1_cap_both_currents(plant, terminal):
    short = CURVES | {"Vq1": -1, "Vq3": 0, "Iq3": 0, "Vq4": 0, "Iq4": 0}
    v, current = terminal(plant(mw=80, REGCA1=TRANSPARENT, REECA1=RIDING | short), sag(0.1))
    Ipmax = np.interp(v[at(0.6)], (0.2, 0.5, 0.8, 0.9), (0.2, 0.5, 0.9, 1.1))
    assert current[at(0.6)] == approx(Ipmax + 0.4j, abs=1e-4)


def test_reeca1_holds_its_currents_after_a_dip(plant, terminal):
    holds = RIDING | CURVES | {"Thld": 0.3, "Iqfrz": 0.2, "Thld2": 0.6}
    v, current = terminal(plant(mw=80, REGCA1=TRANSPARENT, REECA1=holds), sag(0.1))
    Q0 = v[0] * current[0].imag
    assert current[at(0.89)].imag == approx(Q0 / v[at(0.89)] + 0.2, abs=1e-3)
    assert current[at(1.1)].imag == approx(Q0 / v[at(1.1)], abs=1e-3)
    assert current[at(1.19)].real == approx(current[at(0.6)].real, abs=1e-4)
    assert current[at(1.4)].real == approx(current[0].real, abs=1e-3)


@pytest.mark.parametrize(("Thld", "supports"), [(0, False), (-0.4, True)])
def test_reeca1_supports_the_voltage_only_in_a_dip_and_its_hold(plant, terminal, Thld, supports):
    event = [sag(0.1, 0.1), sag(1.0, duration=9)]
    v, current = terminal(plant(REECA1=RIDING | {"Thld": Thld}), event)
    extra = current.imag - v[0] * current[0].imag / v
    assert extra[at(0.59)] == approx(supports * 2 * (v[0] - v[at(0.59)] - 0.01), abs=1e-3)
    assert extra[at(1.0)] == approx(0, abs=1e-3)


def test_the_plant_control_restores_a_remote_voltage_or_a_branch_flow(plant):
    def settled(control):
        simulator = plant(REECB1={"Kqv": 0}, REPCA1=MONITORING | {"Ki": 20} | control)
        run = simulator.run(System(), Fault(1, duration=99, impedance=8j), seconds=15, rate=1)
        return {name: trace[-1] - trace[0] for name, trace in run.channels()[0].items()}

    assert settled({"RefFlag": 1})["V:1"] == approx(0, abs=1e-5)
    change = settled({"FROM": 3, "TO": 2, "CKT": "'a'", "Ki": 5})
    assert change["V:1"] < -1e-3
    assert change["Q:2-3-A"] == approx(0, abs=1e-2)


@pytest.mark.parametrize(("resistance", "gain"), [(20, 10), (-20, 20)])
def test_the_plant_control_answers_frequency_with_its_droops(plant, terminal, resistance, gain):
    # The machine has no governor, so the plant alone makes up a load that is added or shed.
    event = Fault(1, duration=99, impedance=resistance)
    control = {"Fflag": 1, "Ddn": 20, "Dup": 10, "fdbd1": -1e-3, "fdbd2": 1e-3, "Kig": 5}
    simulator = plant(H=5, REECB1={}, REPCA1=control | {"Kp": 0, "Ki": 0})
    run = simulator.run(System(), event, seconds=15, rate=1)
    v, current = terminal(simulator, event, seconds=15, rate=1)
    df = run["F:3"][0, -1] / 60 - 1
    assert v[-1] * current[-1].real - 0.4 == approx(-gain * (df - np.sign(df) * 1e-3), rel=1e-3)
    assert abs(df) > 3e-3


def test_a_tripped_plant_injects_nothing_and_has_no_rotor(plant, terminal):
    simulator = plant(REECB1={}, REPCA1={})
    _, current = terminal(simulator, MachineTrip("3:1"), seconds=0.3)
    assert current[at(0.11) :] == approx(0, abs=1e-6)
    run = simulator.run(System(inertias={"3:1": 2}), seconds=0.1)
    assert run.labels("SPEED") == ["2:1"]
    with pytest.raises(InputError, match="no synchronous machine in service"):
        simulator.run(System(), MachineTrip("2:1"))


@pytest.mark.parametrize("bus", [1, 2, 3])
def test_a_plant_cut_off_by_a_bolted_fault_converges_whatever_the_step(files, bus):
    case = read_case(*files(mw=90, source=0.1, REGCA1=TRANSPARENT, REECB1=RIDING | {"PQFlag": 1}))
    runs = [Simulator(case, step=h).run(System(), Fault(bus), seconds=1) for h in (1 / 120, 1e-3)]
    assert [run.failure for run in runs] == [None, None]
    assert runs[0]["V:3"] == approx(runs[1]["V:3"], abs=2e-3)


def test_a_fast_loop_through_a_weak_grid_shortens_the_step(plant, terminal):
    control = {"QFlag": 1, "Kvp": 40, "Trv": 0, "Vmax": 1.2}
    v, _ = terminal(plant(source=0.3, REECB1=control), sag(8, 9), seconds=9, rate=5)
    assert v[-10:] == approx(1.015, abs=1e-5)


def test_limits_are_widened_to_the_start(plant, terminal):
    simulator = plant(REECB1={"Pmax": 0.35, "Imax": 0.4})
    (adjustment,) = simulator.adjustments
    assert "Pmax from 0.35 to 0.4, Imax from 0.4 to 0.4061" in adjustment.sentence
    assert terminal(simulator, None)[0] == approx(1.015, abs=1e-9)


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"REECB1": {"BUSR": 1}}, r"REECB1 of machine 3:1 \(.*line 3\): a remote bus is not"),
        ({"REECB1": {"QFlag": 2}}, "QFlag must be 0 or 1"),
        ({"REECB1": {"Tpord": 0, "dPmax": 1}}, "Tpord = 0 is not implemented with a ramp limit"),
        ({"REECA1": CURVES | {"Vq2": 0.1}}, "VDL1's voltages must rise"),
        ({"REECA1": CURVES | {"Ip4": 0.1}}, "REECA1 .* cannot hold command"),
        ({"REECB1": {}, "mw": -10}, "REECB1 .* cannot hold command"),
        ({"REGCA1": {"Tg": 0}}, "Tg must be positive"),
        ({"REGCA1": {"Tg": 1e-5}}, "REGCA1 .* has a time constant of only 1e-05 s"),
        ({"REPCA1": {}}, "there is no electrical control"),
        ({"REECB1": {}, "REPCA1": {"BUSR": 7}}, "REPCA1 of machine 3:1 .* no bus 7"),
        ({"REECB1": {}, "REPCA1": MONITORING | {"CKT": "B"}}, "REPCA1 .* no branch 3-1-B"),
    ],
)
def test_a_plant_that_cannot_be_run_as_given_is_refused_by_name(plant, models, message):
    with pytest.raises(InputError, match=message):
        plant(**models)


def test_the_models_of_a_machine_and_of_a_plant_do_not_mix(files):
    case = read_case(*files(REECB1={}))
    machine, inverter = case.machines
    for models, message in (
        (machine.models + inverter.models, "GENCLS .*: an inverter plant has no use for it"),
        (machine.models + inverter.models[1:], "REECB1 .*: there is no converter to control"),
    ):
        with pytest.raises(InputError, match=message):
            Simulator(replace(case, machines=(machine, replace(inverter, models=models))))
