"""What the controls do far from rest: their limits, cut-offs and limiters."""

import numpy as np
import pytest

from clmcheck.sim import MachineTrip, Simulator, System


@pytest.mark.parametrize(
    ("name", "ceiling"), [("IEEEX1", 5), ("ESDC1A", 5), ("EXDC2", 3), ("ESDC2A", 3)]
)
def test_a_dc_regulator_fed_from_the_terminals_loses_its_ceiling_in_a_sag(control, name, ceiling):
    assert control(name).held({"vr": 99}, vt=0.6).vr == pytest.approx(ceiling)


@pytest.mark.parametrize(("name", "factor"), [("IEEEX1", 1), ("EXDC2", 1.03)])
def test_only_exdc2_gives_more_field_at_a_higher_speed(control, name, factor):
    assert control(name).output(speed=0.03) == pytest.approx(factor * control.rest.efd)


def test_a_dc_exciter_works_out_the_constants_left_at_zero(control):
    ieeet1 = control("IEEET1", VRMAX=0, VRMIN=0, KE=0, E1=2, SE1=0.1, E2=3, SE2=0.4)
    assert ieeet1.held().vr == pytest.approx(0.4 * 3 / 10)
    assert np.array(ieeet1.rates()) == pytest.approx(0, abs=1e-12)
    assert ieeet1.held({"vr": 99}).vr == pytest.approx(0.4 * 3)


@pytest.mark.parametrize(("name", "efd"), [("IEEEX1", -1), ("ESDC1A", 0), ("ESDC2A", 0)])
def test_only_the_newer_dc_exciters_keep_their_field_positive(control, name, efd):
    assert control(name).output({"efd": -1}) == efd


def test_both_limits_of_exst1_fall_with_the_field_current(control):
    exst1 = control("EXST1", VRMAX=6, VRMIN=-4)
    limits = [exst1.output({"vr": vr}, vt=0.5, ifd=3) for vr in (99, -99)]
    assert limits == pytest.approx([0.5 * 6 - 0.3, 0.5 * -4 - 0.3])


def test_only_the_ceiling_of_esst1a_falls_with_the_field_current(control):
    limits = [control("ESST1A").output({"va": va}, vt=0.5, ifd=3) for va in (99, -99)]
    assert limits == pytest.approx([0.5 * 7 - 0.3, 0.5 * -6])


def test_negative_field_current_flows_through_the_resistor_of_scrx(control):
    assert control("SCRX", rc_rfd=10).output(ifd=-0.3) == pytest.approx(3)
    assert control("SCRX", rc_rfd=0).output(ifd=-0.3) == pytest.approx(control.rest.efd)


@pytest.mark.parametrize(("name", "ceiling"), [("ESST3A", {"vm": 99}), ("ESST4B", {"inner": 99})])
def test_a_compound_source_follows_the_voltage_and_the_current(control, name, ceiling):
    exciter = control(name, KI=0.5, XL=0.1, thetaP=20, KC=0.2)
    KP, voltage, current = 4 * np.exp(1j * np.pi / 9), 0.4 - 0.1j, 1 - 2j
    ve = abs(KP * voltage + 1j * (0.5 + KP * 0.1) * current)
    efd = exciter.output(ceiling, voltage=voltage, current=current, ifd=3)
    assert efd == pytest.approx(ve - 0.577 * 0.2 * 3)
    assert exciter.output(ceiling, voltage=9 + 0j) == exciter.p.VBMAX


def test_a_pi_regulator_does_not_wind_up(control):
    rates = [control("ESST4B").rates({"sensed": vc}).outer for vc in (0.3, 0.92, 1.7)]
    assert rates == pytest.approx([0, 3 * 0.1, 0])


def test_the_limiter_of_exac2_takes_over_near_its_reference(control):
    vfe = 1.2 * 6.5 + 0.4 * control.rest.ifd
    rate = control("EXAC2").rates({"va": 50, "ve": 6.5}).ve
    assert rate == pytest.approx((5 * 4 * (9 - vfe) - vfe) / 0.8)


def test_the_regulator_of_esac6a_loses_its_ceiling_in_a_sag(control):
    esac6a = control("ESAC6A")
    vfe = 1.2 * esac6a.held().ve + 0.4 * control.rest.ifd
    assert esac6a.rates({"sensed": 0.5}, vt=0.5).ve == pytest.approx((0.5 * 40 - vfe) / 0.8)


@pytest.mark.parametrize(
    ("name", "changes", "states"),
    [
        ("EXAC2", {"KB": 25, "E1": 3, "SE1": 0.1, "E2": 4, "SE2": 0.5}, {"va": 50, "ve": 4.4}),
        ("ESAC6A", {"TR": 0, "KH": 90}, {"ve": 15.3, "limiter": 10, "va": 30, "lead": 30}),
        ("ESST3A", {}, {}),
    ],
)
def test_the_declared_fastest_mode_covers_a_limiter_in_action(control, name, changes, states):
    exciter = control(name, **changes)
    x = exciter.moved(**states)

    def rates(nudge):
        return np.array(exciter.equations(x + nudge)[2])

    slopes = [(rates(d) - rates(-d)) / 2e-6 for d in 1e-6 * np.eye(len(x))]
    fastest = abs(np.linalg.eigvals(slopes)).max()
    with np.errstate(all="ignore"):
        declared = exciter.model.fastest(exciter.p, exciter.c, control.rest)
    assert 30 < fastest <= declared < 3 * fastest


def test_steam_valves_have_top_speeds_and_ends(control):
    assert [control("IEEEG1").rates(speed=w).valve for w in (-0.1, 0.1)] == [0.1, -0.2]
    assert [control("IEEEG1").held({"valve": v}).valve for v in (-1, 2)] == [0, 1]
    rates = [control("IEESGO").rates({"lead": w}).high for w in (-1, 1)]
    assert rates == pytest.approx([(1 - 0.8) / 0.3, (0.2 - 0.8) / 0.3])


def settle(governor, seconds, speed):
    """Pm, the states and their rates after `seconds` of a `speed(t)`, by Euler's method."""
    x = governor.x
    for t in np.arange(0, seconds, 0.02):
        pm, held, rates = governor.equations(x, speed=speed(t))
        x = np.array(held) + 0.02 * np.array(rates)
    return pm, held, rates


def test_ggov1_settles_at_its_load_limit_without_winding_up(control):
    ggov1 = control("GGOV1", Ldref=0.7, Tsa=0, Tsb=0, Tfload=0.3, Kiload=2)
    pm, x, _ = settle(ggov1, 20, lambda t: -0.01)
    assert pm == pytest.approx(0.7 * 1.25, abs=1e-3)
    assert x.governor == pytest.approx(x.fsr, abs=2e-3)


def test_ggov1_cuts_fuel_while_the_shaft_accelerates_too_fast(control):
    # Speeding up from far below its rated speed, so that the governor itself asks for more fuel.
    _, _, rates = settle(control("GGOV1", Kdgov=0, Ka=4, Ldref=9), 1.5, lambda t: -0.2 + 0.03 * t)
    assert rates.fsr == pytest.approx(4 * (0.01 - 0.03), rel=1e-3)


def test_ggov1_has_a_dead_band_and_a_bound_on_its_error(control):
    ggov1 = control("GGOV1", db=0.001, Kdgov=0, Ka=0, Ldref=9)
    errors = [ggov1.rates(speed=w).governor / ggov1.p.Kigov for w in (0.0005, 0.003, 0.2)]
    assert errors == pytest.approx([0, -0.002, -0.05])


def test_the_gate_of_a_hydro_turbine_has_a_top_speed(control):
    assert [control("HYGOV").rates(speed=w).command for w in (-0.1, 0.1)] == [0.2, -0.2]


def test_a_hydro_gate_that_shuts_needs_no_shorter_step(radial):
    hygov = (0.04, 0.3, 5, 0.05, 0.2, 1, 1, 0, 1, 1.2, 0, 0)
    case = radial(models={"GENCLS": (3, 2), "HYGOV": hygov}, power=0.9, load=0.01)
    # Cut off from the infinite bus, the unit speeds up and shuts its gate.
    runs = [
        Simulator(case, step=step).run([System()], MachineTrip("1:1"), seconds=20)
        for step in (1 / 120, 1 / 960)
    ]
    assert [run.failure for run in runs] == [None, None]
    assert runs[0].speeds == pytest.approx(runs[1].speeds, abs=1e-3)


def test_ieeest_is_limited_and_cut_off(control):
    ieeest = control("IEEEST", LSMIN=-0.05, VCU=1.1, VCL=0.9)
    inputs = [(1, 1), (-1, 1), (1, 0.8), (1, 1.2)]
    assert [ieeest.output(speed=w, vt=v) for w, v in inputs] == [0.1, -0.05, 0, 0]


def test_the_other_stabilisers_are_limited(control):
    assert [control("PSS2A").output({"lead2": v}) for v in (-1, 1)] == [0.1, -0.05]
    assert [control("STAB2A").output({"filter2": v}) for v in (1, -1)] == [0.04, -0.04]


def test_st2cut_is_cut_off_by_a_change_from_its_starting_voltage(control):
    outputs = [control("ST2CUT").output({"lead3": 1}, vt=vt) for vt in (0.81, 0.83, 1.11, 1.13)]
    assert outputs == [0, 0.06, 0.06, 0]
    assert control("ST2CUT", VCL=0).output({"lead3": 1}, vt=0.1) == 0.06
