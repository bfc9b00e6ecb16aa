"""The composite load: against published figures, and against its equations."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from clmcheck.sim.disturbances import Fault
from clmcheck.sim.engine.tables import unpack
from clmcheck.sim.errors import InputError
from clmcheck.sim.models.loads import composite, compressor, feeder, motor, static_load
from clmcheck.sim.models.loads.constants import DEFAULTS, MOTORS, SHARES, by_part
from clmcheck.sim.readers.dyr import read_composite, read_entries
from clmcheck.sim.simulator import Simulator
from clmcheck.sim.system import System

W0 = 120 * np.pi
TINY = 1e-7  # pu: a load that cannot move its own voltage
START = 0.1  # s: when a sag begins
RATE = 200  # frames/s
NO_FEEDER = {"Xxf": 0, "Xfdr": 0}


def only(share):
    return dict.fromkeys(SHARES, 0) | ({share: 1} if share else {})


def sag_to(v, duration):
    """The fault that holds bus 2 of the radial case at `v`."""
    return Fault(2, START, duration, 0.1j * v / (1 - v))


@pytest.fixture
def sag(radial):
    """Puts one part of a composite through a sag. Gives P / P0 as a function of time."""

    def run(share, v, duration, seconds=2, **constants):
        built = Simulator(radial(load=TINY, composite=only(share) | NO_FEEDER | constants))
        responses = built.run([System((2,))], sag_to(v, duration), seconds=seconds, rate=RATE)
        P = responses.output("PL")[0, 1] / (100 * TINY)
        return lambda t: P[np.rint(np.multiply(t, RATE)).astype(int)]

    return run


def test_the_defaults_are_in_the_order_of_a_dyr_record():
    landmarks = {"MVA": 0, "FmA": 18, "PFel": 23, "P1e": 27, "MtypA": 37, "Vtr1A": 47}
    landmarks |= {"MtypB": 57, "MtypC": 77, "Tstall": 97, "Vbrk": 115, "Fuvr": 127, "Frcel": 132}
    assert {name: list(DEFAULTS).index(name) for name in landmarks} == landmarks
    assert len(DEFAULTS) == 133


@pytest.mark.parametrize(
    ("name", "slip", "Q", "torque", "modes"),
    [
        ("A", 0.028206, 0.584019, 0.713857, [-697.1 + 14.6j, -103.6, -57.9 + 114.0j]),
        ("B", 0.017288, 0.634539, 0.721046, [-550.4 + 29.4j, -39.3, -24.8 + 38.2j]),
        ("C", 0.017288, 0.634539, 0.721046, [-548.7 + 28.7j, -42.7, -27.8 + 94.0j]),
    ],
)
def test_a_motor_has_its_operating_point_and_modes(name, slip, Q, torque, modes):
    m, rest = motor.initialise(MOTORS[name], 0.75, 1 + 0j, W0)
    found = rest.slip, -rest.current.imag, m.T0 * (1 - rest.slip) ** m.p.Etrq
    assert found == approx((slip, Q, torque), abs=1e-6)

    def step(vector, h):
        x = rest._replace(emf=complex(*vector[:2]), gap=complex(*vector[2:4]), slip=vector[4])
        for length in 0.0, h:  # the first makes the current and the slip's rate agree with x
            x = motor.end_step(m, x, motor.begin_step(m, x, length), 1 + 0j, length)
        return np.array([x.emf.real, x.emf.imag, x.gap.real, x.gap.imag, x.slip])

    # The modes of the solver's own step, by central differences.
    h, x0 = 1e-5, np.array([rest.emf.real, rest.emf.imag, rest.gap.real, rest.gap.imag, rest.slip])
    jacobian = [(step(x0 + d, h) - step(x0 - d, h)) / 2e-5 for d in 1e-5 * np.eye(5)]
    found = np.sort_complex(np.log(np.linalg.eigvals(jacobian)) / h)
    assert found[found.imag >= 0] == approx(modes, abs=0.08)


def test_a_single_cage_motor_matches_its_equivalent_circuit():
    p = MOTORS["B"]._replace(Tppo=0)
    x = motor.initialise(p, 1.0, 1 + 0j, W0)[1]
    impedance = p.Ra + 1j * p.Lp + 1j * (p.Ls - p.Lp) / (1 + 1j * W0 * x.slip * p.Tpo)
    assert (x.current, x.current.real) == approx((1 / impedance, p.LF))


def test_the_compressor_has_its_running_curves():
    c, x = compressor.initialise(compressor.Parameters(), 1.0, 1.0)
    assert (c.Vsb, x.lasting.temperature) == approx((0.523211, 0.104123), abs=1e-6)
    v = np.array([1, 0.86, 0.7, 0.6, 0.5])
    S = np.conj(compressor.admittance(c, compressor.end_step(c, x, v, 0.0, 0.0), v)) * v**2
    assert S.real == approx([1, 1, 1.034069, 1.161100, 1.25], abs=1e-6)
    assert S.imag == approx([0.203059, 0.085459, 0.198099, 0.464622, 1.25], abs=1e-6)
    fast = np.conj(compressor.admittance(c, x._replace(df=0.01), 1.0))
    assert fast == approx(1.01 + 0.203059j * (1 - 0.033), abs=1e-6)


def test_the_first_authors_record_starts_as_worked_out(reference_data):
    entry = list(read_entries(reference_data / "composite/author_2017_cmldblu2.dyr"))[3]
    p = unpack(composite.Parameters, by_part(np.array([read_composite(entry)[1].values])))
    start = composite.initialise(p, 1 + 0.2j, 1 + 0j, 100, W0)
    assert start.state.tap.ratio == approx(1.04375)
    assert abs(start.voltage) == approx(0.987682, abs=1e-6)
    assert np.angle(start.voltage, deg=True) == approx(-6.6372, abs=1e-4)
    assert start.composite.compensation == approx(0.258090j, abs=1e-6)
    assert [x.slip.item() for x in start.motor_states] == approx(
        [0.028957, 0.017755, 0.017755], abs=1e-6
    )


def test_a_long_feeder_is_shortened_to_start_at_095():
    p = feeder.Parameters(Rfdr=0.2, Xfdr=0.1)
    c, _, voltage, _ = feeder.initialise(p, np.array(1 + 0.2j), np.array(1 + 0j), 100)
    assert (abs(voltage), c.line.real / c.line.imag) == approx((0.95, 2))


@pytest.mark.parametrize(
    "constants",
    [
        NO_FEEDER,
        {"MVA": 80, "Bss": 0.05, "Tfixhs": 1.02, "Rcmp": 0.01, "Xcmp": 0.02, "LTC": 1, "Tdel": 1},
        {"MVA": 0, "PFs": -0.9, "PFel": 0.9, "P1e": 0.5, "Q2e": 3.3, "CompLF": 0.8},
        {"FmA": 0.9, "FmD": 0.9, "TppoA": 0, "HB": 0.02, "EtrqC": 1.5},
        {"FmA": 0, "HA": 0, "LppA": 0, "FmD": 0, "CompPF": 0, "Tth": 0},
    ],
)
def test_unusual_constants_start_flat_and_ride_a_fault(radial, constants):
    built = Simulator(radial(load=0.5 + 0.1j, composite=constants))
    run = built.run([System((2,))], Fault(2, at=10), seconds=12)
    assert run.failure is None
    assert abs(run.output("PL") + 1j * run.output("QL") - (50 + 10j))[0, 1, :300].max() < 1e-7


def test_the_compressor_stalls_only_after_its_delay(sag):
    running = 1 + 12 * (0.86 - 0.53) ** 3.2
    assert sag("FmD", 0.53, 0.06)([0.155, 0.2, 2]) == approx([running, 1, 1], rel=1e-4)
    assert sag("FmD", 0.55, 1)(1.2) == approx(1, rel=1e-4)
    P = sag("FmD", 0.53, 0.1)
    assert P([0.165, 0.17, 0.25]) == approx([running, 5 * 0.53**2, 5], rel=1e-4)


def test_a_share_of_the_compressors_restarts(sag):
    assert sag("FmD", 0.53, 0.1)([0.495, 0.51]) == approx([5, 0.8 * 5 + 0.2], rel=1e-4)
    assert sag("FmD", 0.53, 0.1, Vrst=1.01)(1) == approx(5, rel=1e-4)


def test_the_thermal_relay_trips_what_stays_stalled(sag):
    def heated(temperature, losses, seconds):
        return losses + (temperature - losses) * np.exp(-seconds / 15)

    v, t = 0.53, np.array([1, 2.5, 4, 6, 7, 8, 20])
    seen = t - 1 / RATE  # a relay acts on the step after the one that heated it
    P, Q = 1 + 12 * 0.33**3.2, 0.085459 + 11 * 0.33**2.5
    temperature = heated(0.104123, 0.1 * (P**2 + Q**2) / v**2, 0.0666)
    temperature = heated(heated(temperature, 5 * v**2, 0.1 - 0.0666), 5, seen - 0.2)
    closed = np.clip((1.9 - temperature) / 1.2, 0, 1)
    assert (closed[0], closed[-1]) == (1, 0)
    assert sag("FmD", v, 0.1, seconds=20)(t) == approx(0.8 * 5 * closed + 0.2, abs=3e-4)


@pytest.mark.parametrize(("v", "closed"), [(0.48, 0.8), (0.43, 0.3), (0.3, 0)])
def test_contactors_open_in_a_sag_and_reclose(sag, v, closed):
    P = sag("FmD", v, 0.1, Tstall=99, Fuvr=0)
    assert P([0.15, 0.25]) == approx([closed * 5 * v**2, 1], abs=1e-4)


def test_contactors_have_hysteresis_and_stop_the_heating():
    c, x = compressor.initialise(compressor.Parameters(), 1.0, 1.0)
    closed = []
    for v in 0.47, 0.49, 0.42, 0.51, 0.55, 0.47, 0.44, 0.6, 0.39:
        x = compressor.end_step(c, x, v, 0.0, 0.0)
        closed.append(x.contactor)
    assert closed == approx([0.7, 0.7, 0.2, 0.2, 0.5, 0.5, 0.4, 1, 0])
    cooled = compressor.end_step(c, x, 0.39, 0.0, 0.1).lasting.temperature
    assert cooled == approx(x.lasting.temperature * np.exp(-0.1 / 15))


@pytest.mark.parametrize(
    ("v", "duration", "left"),
    [(0.45, 0.015, 1), (0.45, 0.025, 0.7), (0.7, 0.45, 1), (0.7, 0.55, 0.7), (0.85, 1, 1)],
)
def test_either_under_voltage_relay_trips_for_good(sag, v, duration, left):
    P = sag("FmD", v, duration, Tstall=99, Fuvr=0.3, UVtr2=0.8, UTtr2=0.5)
    assert P(2) == approx(left, rel=1e-4)


@pytest.mark.parametrize("name", MOTORS)
@pytest.mark.parametrize(
    ("v", "duration", "online"),
    [
        (0.85, 0.2, [1, 1, 1]),
        (0.75, 0.03, [1, 1, 1]),
        (0.75, 0.05, [0.8, 1, 1]),  # the first stage
        (0.65, 0.03, [0.7, 0.7, 1]),  # the second
        (0.65, 0.05, [0.5, 0.7, 1]),
    ],
)
def test_each_motor_stage_trips_and_recloses(sag, name, v, duration, online):
    first = {"Vtr1": 0.8, "Ttr1": 0.04, "Ftr1": 0.2, "Vrc1": 0.9, "Trc1": 1}
    second = {"Vtr2": 0.7, "Ttr2": 0.02, "Ftr2": 0.3, "Vrc2": 0.95, "Trc2": 2}
    stages = {key + name: value for key, value in (first | second).items()}
    P, cleared = sag("Fm" + name, v, duration, seconds=3, **stages), START + duration
    times = cleared + np.array([0.99, 1.015, 1.99, 2.015])
    assert P(times) == approx(np.array(online)[[0, 1, 1, 2]], rel=1e-4)


def test_a_stage_stays_open_below_its_reclosing_voltage(sag):
    assert sag("FmC", 0.6, 0.1, Vrc1C=1.01)(2) == approx(0.8, rel=1e-4)
    everything = {"Ftr1A": 0.8, "Vrc2A": 1.01}  # with the second stage's 0.7, more than all
    assert sag("FmA", 0.4, 0.1, **everything)(2) == approx(0, abs=1e-9)


def test_a_motor_with_no_voltage_coasts_to_rest_and_does_not_reverse(radial):
    built = Simulator(radial(load=TINY, composite=only("FmA") | NO_FEEDER))

    run = built.run([System((2,))], sag_to(1e-6, 9), seconds=1, rate=20, inside=[2])
    slip = run.inside(2)["slipA"].to_numpy()
    assert (slip[6] - slip[5]) / 0.05 == approx(0.713857 / (2 * 0.1), rel=1e-3)  # T0 / 2H
    assert slip[-1] == 1


@pytest.mark.parametrize(("v", "kept"), [(0.75, 1), (0.65, 0.75), (0.55, 0.25), (0.4, 0)])
def test_electronic_load_is_shed_and_partly_returns(sag, v, kept):
    assert sag("Fel", v, 0.1)([0.15, 1]) == approx([kept, kept + 0.8 * (1 - kept)], abs=1e-5)


def fading_current(v):
    def curve(v):
        return 1.502 * 1.769 * v**0.769 * np.exp(-1.502 * v**1.769)

    return curve(min(v, 0.5)) / curve(0.5)


@pytest.mark.parametrize("v", [0.8, 0.525, 0.21])
def test_static_loads_fade_at_low_voltage(sag, radial, v):
    kP, inner_kP = (1 - (1 - min(v / knee, 1) ** 1.65) ** 2 for knee in (0.7, 0.6))
    current = v * fading_current(v)
    P = sag(None, v, 0.1, P1e=2.5, P1c=0.3, P2e=1, P2c=0.5)
    assert P(0.15) == approx(0.3 * v**2.5 + 0.5 * current + 0.2 * inner_kP, rel=1e-5)
    mixes = {"paper": (current, v**2), "impedance": (v**2, v**2)}
    for mix, expected in (mixes | {"current": (current, current), "power": (kP, kP)}).items():
        built = Simulator(radial(load=TINY + TINY * 1j), static_load=mix)
        run = built.run([System()], sag_to(v, 1), seconds=0.2)
        drawn = [run.output(name)[0, 1, -1] / (100 * TINY) for name in ("PL", "QL")]
        assert drawn == approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("constants", "v", "steps"),
    [
        ({}, 0.97, [0, 1, 2, 4]),  # 1.0375 x 0.97 is 4 steps short of the band
        ({}, 0.995, [0, 0, 0, 0]),
        ({}, 1.012, [0, -1, -2, -2]),
        ({"Tmax": 1.05}, 0.97, [0, 1, 2, 2]),
        ({"LTC": 0}, 0.97, [0, 0, 0, 0]),
    ],
)
def test_the_tap_changer_steps_back_into_its_band(radial, constants, v, steps):
    changer = {"LTC": 1, "Tdel": 2, "Ttap": 1, "Xxf": 1e-6, "Vmin": 1.03, "Vmax": 1.04}
    built = Simulator(radial(load=TINY, composite=changer | constants))
    run = built.run([System((2,))], sag_to(v, 99), seconds=12, rate=20, inside=[2])
    ratios = run.inside(2)["tap"].to_numpy()[[61, 63, 83, 240]]
    assert ratios == approx(1.0375 + 0.00625 * np.array(steps))


def test_two_loads_at_a_bus_act_as_their_sum(radial):
    case = radial(load=0.6 + 0.3j)
    parts = [replace(case.loads[0], id=str(k), power=k * (0.2 + 0.1j)) for k in (1, 2)]
    whole, split = (
        Simulator(c).run([System((2,))], Fault(2), seconds=3).output("PL")
        for c in (case, replace(case, loads=tuple(parts)))
    )
    np.testing.assert_allclose(split, whole, atol=1e-6)


def test_constant_power_fades_as_in_psse():
    # Loads of savnw during a fault, in the channel files of NREL's PyPSSE (55e5fc4).
    v = np.array([0.163937, 0.183704, 0.211185, 0.25, 0.275268, 0.3, 0.4])
    kept = [0.174820, 0.209292, 0.259686, 0.335, 0.384820, 0.435, 0.635]
    assert static_load.power_factor(v, 0.7) == approx(kept, abs=0.003)
    assert static_load.power_factor(np.array([0, 0.7, 1.2]), 0.7) == approx([0, 1, 1])


@pytest.mark.parametrize(
    ("fixed", "voltage", "ratio"),
    [
        ({"Tfixls": 1.05}, 0.88, 1.15),
        ({"Tfixls": 0.95}, 0.93, 1.05),
        ({"Tfixls": 1.05}, 1.2, 0.95),
        ({"Tfixhs": 0.95}, 0.86, 1.1 / 0.95),
    ],
)
def test_fixed_taps_shift_the_limits_of_the_moving_one(fixed, voltage, ratio):
    p = feeder.Parameters(LTC=1, **fixed)
    c, tap, _, _ = feeder.initialise(p, np.array(1 + 0.2j), np.array(voltage + 0j), 100)
    assert tap.ratio == approx(ratio)
    assert feeder.end_step(c, tap, voltage + 0j, 1 - 0.2j, 99.0).ratio == approx(ratio)


def test_an_inverse_time_stall_curve_is_refused(radial):
    with pytest.raises(InputError, match=r"load 2:1 \(test\): Tstall .* inverse-time"):
        Simulator(radial(load=0.5, composite={"Tstall": -1}))
    assert Simulator(radial(load=0.5, composite={"Tstall": -1, "FmD": 0})).load_buses == (2,)


@pytest.mark.parametrize(
    ("load", "cause"),
    [(1 + 2.2j, r"its bus is at 0\.8\d+ pu, and that voltage is too low"), (-0.5, "no real power")],
)
def test_a_load_that_stays_static_says_why(radial, load, cause):
    built = Simulator(radial(load=load))
    assert list(built.loads.refusals) == [0]
    with pytest.raises(InputError, match=f"load 2:1 stays static, as .*{cause}"):
        built.run([System((2,))])


@pytest.mark.parametrize(
    ("factors", "cause"),
    [
        ({"LFA": 9}, "motor A cannot carry its load"),
        ({"HC": 0.1}, "too light for the time step, which must be below 0.0055 s"),
        ({"LppB": 2}, "motor B needs Ls > Lp >= Lpp"),
    ],
)
def test_a_system_that_cannot_start_is_reported_alone(rts, factors, cause):
    systems = [System((101,), {101: {"FmD": 9}}), System((101, 103), {103: factors}), System()]
    first, second, third = rts.loads.prepare(systems)[2]
    assert (first, third) == (None, None)
    assert second.startswith("load 103:1: ")
    assert cause in second


def test_constants_are_set_by_value_and_factors_apply_on_top(radial):
    def run(system, **record):
        built = Simulator(radial(load=0.5 + 0.1j, composite=record))
        return built.run([system], Fault(2, impedance=0.05j), seconds=1).output("QL")

    by_value = System(constants={2: {"fmd": 0.2, "BSS": 0.05}}, factors={2: {"FMD": 2}})
    np.testing.assert_allclose(run(by_value), run(System((2,)), FmD=0.4, Bss=0.05), atol=1e-9)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"FmE": 0.1}, "no constant named FmE; it has MVA, Bss, .* Frcel"),
        ({"FmD": 30}, "load 101:1: FmD must be from 0 to 1"),
        ({"Vstall": float("nan")}, "Vstall must be a finite number"),
        ({"Vstall": "high"}, "must be numbers"),
        ({"FmD": [0.1, 0.2]}, "must be numbers"),
        ({"FmD": 0.1, "fmd": 0.2}, "given twice: FmD, fmd"),
    ],
)
def test_bad_values_are_refused(rts, values, message):
    with pytest.raises(InputError, match=message):
        rts.run([System(constants={101: values})])


def test_the_manual_lists_every_constant_with_its_default():
    listed = {}
    for line in (Path(__file__).parents[2] / "docs/loads.md").read_text().splitlines():
        if row := re.match(r"\| (`\w+`(?:, `\w+`)*) \| ([-\d., ]+) \|", line):
            names, values = re.findall(r"\w+", row[1]), row[2].split(", ")
            listed |= dict(zip(names, map(float, values), strict=True))
    assert listed == DEFAULTS
    assert len({name.lower() for name in DEFAULTS}) == len(DEFAULTS)
