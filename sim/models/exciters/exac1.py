"""EXAC1: an alternator with uncontrolled rectifiers (IEEE type AC1 of 1981).

    VR = KA / (1 + s TA) * (1 + s TC) / (1 + s TB) * (Vref - Vt / (1 + s TR) + Vs - VF)
    VF = s KF / (1 + s TF) * VFE

VR is held in [VRMIN, VRMAX], and drives the alternator of ``alternator.py``.
"""

from typing import Any, NamedTuple

from ...engine.lanes import Real, equation
from .. import repairs
from ..base import Limit, Model, Motion, Result, Signals
from ..blocks import lag, lead_lag, limited_lag, washout
from . import alternator
from .alternator import Setup


class Parameters(NamedTuple):
    """The DYR record: 17 CONs."""

    TR: Real  # transducer, s
    TB: Real  # lag and lead, s
    TC: Real
    KA: Real  # gain, pu
    TA: Real  # s
    VRMAX: Real  # limits of VR, pu
    VRMIN: Real
    TE: Real  # exciter, s
    KF: Real  # rate feedback, s
    TF: Real  # s
    KC: Real  # rectifier loading, pu
    KD: Real  # demagnetisation, pu
    KE: Real  # exciter constant, pu
    E1: Real  # saturation: S(E1) = SE1 and S(E2) = SE2, pu
    SE1: Real
    E2: Real
    SE2: Real


class States(NamedTuple):
    """All are per unit."""

    sensed: Real  # Vt after the transducer
    lead: Real  # inside the lead-lag
    va: Real  # the amplifier's output
    feedback: Real  # inside the rate feedback, so VFE at rest
    ve: Real  # the voltage behind the rectifier


def initialise(p: Any, s: Signals, va_per_vfe: Real = 1.0) -> tuple[Setup, States]:
    """The state of rest, where the amplifier gives `va_per_vfe` times VFE."""
    curve, ve, vfe = alternator.start(p, s)
    va = va_per_vfe * vfe
    x = States(sensed=s.vt, lead=va / p.KA, va=va, feedback=vfe, ve=ve)
    return Setup(s.vt + va / p.KA, curve), x


@equation
def amplify(
    p: Any, c: Setup, x: States, s: Signals, low: Real, high: Real
) -> tuple[Real, Real, tuple[Motion, ...]]:
    """The amplifier's output, held in [low, high]; VFE; and the motions of all states but VE."""
    vfe = alternator.field_current(p, c.curve, x.ve, s)
    vc, sensed = lag(s.vt, x.sensed, p.TR)
    vf, feedback = washout(vfe, x.feedback, p.KF, p.TF)
    error, lead = lead_lag(c.Vref - vc + s.vs - vf, x.lead, p.TC, p.TB)
    va, amplifier = limited_lag(p.KA * error, x.va, p.TA, low, high)
    return va, vfe, (sensed, lead, amplifier, feedback)


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Efd, from Vt, Vs and Ifd."""
    vr, vfe, motions = amplify(p, c, x, s, p.VRMIN, p.VRMAX)
    efd, field = alternator.drive(p, x.ve, vr - vfe, s)
    return efd, (*motions, field)


MODEL = Model(
    name="EXAC1",
    kind="exciter",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("KA", "TE"),
    limits=(Limit("VRMIN", "VRMAX", lambda p, x, s: x.feedback),),
    gain="KA",
    reads_ifd=True,
    repairs=repairs.EXCITER_SATURATION | repairs.rate_feedback("TF"),
)
