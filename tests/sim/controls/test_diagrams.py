"""The controls' small-signal responses against their block diagrams.

The figures in each transfer function are the constants of `samples/controls.dyr`.
"""

import numpy as np
import pytest

from clmcheck.sim.models import MODELS

s = 1j * np.geomspace(0.01, 100, 9)  # rad/s
VT, EFD, PM = 1.02, 2.0, 0.8  # at rest


def response(control, signal):
    """The frequency response from `signal` to the control's output, at `s`."""

    def rates_and_output(nudge):
        moved = {signal: getattr(control.rest, signal) + nudge[-1]}
        output, _, rates = control.equations(control.x + nudge[:-1], **moved)
        return np.append(rates, output)

    nudges = 1e-6 * np.eye(len(control.x) + 1)
    J = np.transpose([(rates_and_output(d) - rates_and_output(-d)) / 2e-6 for d in nudges])
    A, B, C, D = J[:-1, :-1], J[:-1, -1], J[-1, :-1], J[-1, -1]
    return np.array([C @ np.linalg.solve(w * np.eye(len(A)) - A, B) + D for w in s])


def lag(T):
    return 1 / (1 + s * T)


def closed(forward, KF, TF):
    """`forward` under rate feedback."""
    return forward / (1 + forward * s * KF * lag(TF))


def hydro(R, r, Tr, Tf, Tg, TW, At, Dturb, qNL):
    q = PM / At + qNL
    governor = lag(Tf) * (1 + s * Tr) / (r * Tr * s)
    turbine = At * (1 - (q - qNL) * TW * s) * lag(q * TW / 2)
    return -governor / (1 + R * governor) * lag(Tg) * turbine - Dturb * q


def lead(T_lead, T_lag):
    return lag(T_lag) / lag(T_lead)


def wash(T):
    return s * T * lag(T)


def loop(forward, back):
    return forward / (1 + forward * back)


def general(droop_path, Dm=0, Flag=0):
    """GGOV1 from speed to Pm, where `droop_path` leads from fsr to the droop's feedback."""
    # The integral follows fsr, so the derivative is integrated too.
    governor = (8 + 0.5 * s * lag(0.3)) * (1 + 2 / 8 / s)
    fuel = -loop(governor, 0.04 * droop_path) * lag(0.4) + Flag * (PM / 1.25 / 1.5 + 0.2)
    return 1.25 * (1.5 * lead(0.05, 0.2) * fuel - Dm)


DC_LOOP = closed(50 * lag(0.06) * lag(0.5) / lag(0.2) / (1 + 0.5 * s), 0.08, 1.5)
STATIC_GAIN = 100 * lag(10) / lag(1) * lag(0.05)
AC_AMPLIFIER = 100 * lag(0.05) * lead(0.5, 2)
ALTERNATOR = 1.2 / (1.2 + 0.8 * s)  # from VR to VFE, which is 1.2 VE
AC6_AMPLIFIER = 500 * lead(2, 8) * lead(0.7, 0.2)
ST1_LEADS = 100 * lead(1, 4) * lead(0.2, 0.1)
ST4_OUTER = (4 + 3 / s) * lag(0.03)
VB = 4 * VT  # of the exciters with a compound source
PIC_REGULATOR = loop(3 / s / lag(0.8) * lead(0.3, 0.1) * lag(0.05), 0.04 * s * lag(1.5) * lag(0.4))
G1_TURBINE = lag(0.25) * (0.2 + lag(7) * (0.3 + lag(0.5) * (0.4 + 0.1 * lag(0.3))))
SGO_TURBINE = lag(0.3) * (0.3 + 0.7 * lag(8) * (0.57 + 0.43 * lag(0.4)))
PSS2_LEADS = 9 * lead(0.3, 0.05) * lead(0.2, 0.04)
RAMP = (lag(0.1) ** 4 / lag(0.4)) ** 2
CUT_LEADS = lead(0.2, 0.03) * lead(0.3, 0.05) * lead(0.1, 0.4)
AC2_FORWARD = AC_AMPLIFIER * loop(5 * ALTERNATOR, 0.7)
ST3_OUTER = 20 * lead(1, 5) * lag(0.03)
T2_REGULATOR = loop(50 * lag(0.06), 0.08 * s * lag(1.5) * lag(0.4))
G1 = -20 * lead(0.1, 0.2) * lag(0.3) * G1_TURBINE
IEEEST_TAIL = lead(0.3, 0.1) * lead(0.2, 0.05) * 20 * 4 * s * lag(5)
STAB_WASHOUTS = (1.1 * wash(4.5)) ** 3

# The model, changes to its constants, an input, and the transfer function from that input.
DIAGRAMS = [
    ("SEXS", {}, "vt", -STATIC_GAIN),
    ("SEXS", {"TA_TB": 0, "TB": 0, "TE": 0}, "vs", 100 + 0 * s),
    ("SCRX", {}, "vt", -STATIC_GAIN),
    ("SCRX", {"CSWITCH": 0}, "vt", EFD / VT - VT * STATIC_GAIN),
    ("EXST1", {}, "vt", -lag(0.02) * closed(100 * lag(0.05) * lead(1, 4), 0.03, 1.5)),
    ("EXST1", {"TA": 0}, "vt", -lag(0.02) * closed(100 * lead(1, 4), 0.03, 1.5)),
    ("ESST1A", {}, "vt", -lag(0.02) * closed(ST1_LEADS * lag(0.05), 0.03, 1.5)),
    ("ESST1A", {"TA": 0}, "vs", closed(ST1_LEADS, 0.03, 1.5)),
    ("ESST1A", {"TA": 0, "VOS": 2}, "vs", closed(ST1_LEADS, 0.03, 1.5) / ST1_LEADS),
    ("ESST1A", {"ILR": 1, "KF": 0}, "ifd", -4 + 0 * s),
    ("ESST3A", {}, "vt", -lag(0.02) * ST3_OUTER * loop(8 * lag(0.4) * VB, 0.9)),
    ("ESST3A", {"TM": 0}, "vt", -lag(0.02) * ST3_OUTER * loop(8 * VB, 0.9)),
    ("ESST3A", {"TM": 0, "VGMAX": 1}, "vs", ST3_OUTER * 8 * VB),
    ("ESST4B", {}, "vt", -lag(0.02) * ST4_OUTER * loop((1.5 + 2 / s) * VB, 0.1)),
    ("ESST4B", {"KIM": 0, "KG": 0}, "vs", ST4_OUTER * 1.5 * VB),
    ("EXPIC1", {}, "vt", -lag(0.02) * PIC_REGULATOR * VB / (1.1 + 0.5 * s)),
    ("EXPIC1", {"TE": 0, "KP": 0, "VR1": 5, "VRMAX": 5}, "vs", PIC_REGULATOR),
    ("EXAC1", {}, "vt", -lag(0.02) * closed(AC_AMPLIFIER * ALTERNATOR, 0.03, 1.5) / 1.2),
    ("ESAC1A", {}, "vs", closed(AC_AMPLIFIER * lag(0.8), 0.03, 1.5)),
    ("EXAC2", {}, "vt", -lag(0.02) * closed(AC2_FORWARD, 0.03, 1.5) / 1.2),
    ("ESAC6A", {}, "vt", -lag(0.02) * AC6_AMPLIFIER * ALTERNATOR / 1.2),
    ("ESAC6A", {"VFELIM": 2}, "vs", AC6_AMPLIFIER * loop(ALTERNATOR, 9 * lead(0.02, 0.08)) / 1.2),
    ("IEEET1", {}, "vs", closed(50 * lag(0.06) * lag(0.5), 0.08, 1.5)),
    ("IEEET2", {}, "vt", -lag(0.02) * T2_REGULATOR * lag(0.5)),
    ("IEEEX1", {}, "vt", -DC_LOOP * lag(0.02)),
    ("EXDC2", {}, "vs", DC_LOOP),
    ("ESDC1A", {}, "vt", -DC_LOOP * lag(0.02)),
    ("ESDC2A", {}, "vt", -DC_LOOP * lag(0.02)),
    ("TGOV1", {}, "speed", -20 * lag(0.5) * lead(2, 7) - 0.3),
    ("GAST", {}, "speed", -20 * lag(0.4) * lag(0.1) - 0.3),
    ("HYGOV", {}, "speed", hydro(0.05, 0.3, 5, 0.05, 0.5, 1.2, 1.1, 0.4, 0.08)),
    ("IEEEG1", {}, "speed", G1),
    ("IEEEG1", {"K1": 0.4, "K3": 0.6, "K5": 0.8, "K7": 0.2}, "speed", G1),  # only proportions count
    ("IEESGO", {}, "speed", -20 * lag(0.1) * lead(0.05, 0.15) * SGO_TURBINE),
    ("GGOV1", {"Flag": 1, "Dm": 0.5}, "speed", general(0, Dm=0.5, Flag=1)),
    ("GGOV1", {"Rselect": -1}, "speed", general(lag(0.4))),
    ("GGOV1", {"Rselect": -2}, "speed", general(lag(0.02))),
    ("GGOV1", {"Kimw": 0.01}, "pe", general(0) * lag(1) * (0.04 + 0.01 / s) / 1.25),
    ("IEEEST", {}, "speed", IEEEST_TAIL),
    ("PSS2A", {}, "speed", wash(2) * wash(3) * lag(0.02) * RAMP * PSS2_LEADS),
    ("PSS2A", {}, "pe", wash(4) * wash(5) * 0.3 * lag(6) * (0.9 * RAMP - 1) * PSS2_LEADS),
    ("PSS2A", {"N": 0, "TW2": 0}, "speed", wash(2) * lag(0.02) * PSS2_LEADS),
    ("ST2CUT", {}, "frequency", 10 * lag(0.02) * 3 * s * lag(4) * CUT_LEADS),
    ("ST2CUT", {"T3": 0}, "vt", -3 * lag(0.07) * lag(4) * CUT_LEADS),
    ("STAB2A", {}, "pe", -STAB_WASHOUTS * (0.087 + 0.87 * lag(2)) * (0.9 * lag(0.01)) ** 2),
]
NAMES = [row[0] for row in DIAGRAMS]
OUTPUTS_AT_REST = {"exciter": EFD, "governor": PM, "stabiliser": 0}


@pytest.mark.parametrize(("name", "changes", "signal", "expected"), DIAGRAMS, ids=NAMES)
def test_small_signals_follow_the_block_diagram(control, name, changes, signal, expected):
    assert response(control(name, **changes), signal) == pytest.approx(expected, rel=1e-5, abs=1e-8)


def test_every_control_has_a_diagram():
    assert set(NAMES) == {name for name, model in MODELS.items() if model.kind in OUTPUTS_AT_REST}


@pytest.mark.parametrize(("name", "changes"), [row[:2] for row in DIAGRAMS], ids=NAMES)
def test_a_control_starts_at_rest(control, name, changes):
    started = control(name, **changes)
    output, held, rates = started.equations(started.x)
    assert output == pytest.approx(OUTPUTS_AT_REST[started.model.kind])
    assert np.array(held) == pytest.approx(started.x)
    assert np.array(rates) == pytest.approx(0, abs=1e-10)


@pytest.mark.parametrize(
    ("code", "signal", "A"),
    [
        (1, "speed", (0.05, 0.002, 0.04, 0.001, 0.02, 0.003)),
        (2, "frequency", (0.05, 0.002, 0, 0, 0.02, 0.003)),
        (3, "pe", (0.05, 0, 0.04, 0, 0.02, 0.003)),
        (4, "pm", (0, 0, 0.04, 0, 0.02, 0)),
        (5, "vt", (0, 0, 0, 0, 0, 0)),
    ],
)
def test_ieeest_follows_its_diagram_for_each_input_and_order(control, code, signal, A):
    first, second, numerator = (1 + A[k] * s + A[k + 1] * s**2 for k in (0, 2, 4))
    ieeest = control("IEEEST", IC=code, **{f"A{n}": a for n, a in enumerate(A, start=1)})
    expected = numerator / (first * second) * IEEEST_TAIL
    assert response(ieeest, signal) == pytest.approx(expected, rel=1e-5)
