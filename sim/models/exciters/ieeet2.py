"""IEEET2: a DC commutator exciter with rate feedback from its regulator (IEEE type 2 of 1968).

    VR = KA / (1 + s TA) * (Vref - Vt / (1 + s TR) + Vs - VF)
    VF = s KF / ((1 + s TF1) (1 + s TF2)) * VR

VR is held in [VRMIN, VRMAX], and drives the exciter of ``commutator.py``.
"""

from dataclasses import replace
from typing import NamedTuple

from ...engine.lanes import Real, equation
from .. import repairs
from ..base import Result, Signals
from ..blocks import lag, limited_lag, washout
from . import commutator, ieeex1
from .commutator import Setup


class Parameters(NamedTuple):
    """The DYR record: 14 CONs."""

    TR: Real  # transducer, s
    KA: Real  # regulator gain, pu
    TA: Real  # s
    VRMAX: Real  # limits of VR, pu
    VRMIN: Real
    KE: Real  # exciter constant, pu
    TE: Real  # s
    KF: Real  # rate feedback, s
    TF1: Real  # its lags, s
    TF2: Real
    E1: Real  # saturation: S(E1) = SE1 and S(E2) = SE2, pu
    SE1: Real
    E2: Real
    SE2: Real


class States(NamedTuple):
    """All are per unit."""

    sensed: Real  # Vt after the transducer
    vr: Real
    efd: Real
    feedback: Real  # inside the rate feedback's first lag
    vf: Real


def initialise(p: Parameters, s: Signals) -> tuple[Setup, States]:
    """At rest VF = 0, and VR is what the exciter's field needs."""
    c, vr = commutator.start(p, s)
    return c, States(sensed=s.vt, vr=vr, efd=s.efd, feedback=vr, vf=0.0)


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Efd, from Vt and Vs."""
    vc, sensed = lag(s.vt, x.sensed, p.TR)
    error = c.Vref - vc + s.vs - x.vf
    vr, regulator = limited_lag(p.KA * error, x.vr, p.TA, c.VRMIN, c.VRMAX)
    rate, feedback = washout(vr, x.feedback, p.KF, p.TF1)
    _, vf = lag(rate, x.vf, p.TF2)
    return x.efd, (sensed, regulator, commutator.drive(p, c, x.efd, vr), feedback, vf)


MODEL = replace(
    ieeex1.MODEL,
    name="IEEET2",
    parameters=Parameters,
    states=States,
    initialise=initialise,
    equations=equations,
    rules={"rate feedback needs a positive TF2": lambda p: p.KF == 0 or p.TF2 > 0},
    repairs=repairs.EXCITER_SATURATION | repairs.rate_feedback("TF1"),
)
