"""EXST1: a static exciter fed from the terminals.

VI = Vref - Vt / (1 + s TR) + Vs - VF, within [VIMIN, VIMAX]
VR = KA / (1 + s TA) * (1 + s TC) / (1 + s TB) * VI          VF = s KF / (1 + s TF) * VR
Efd = VR, within [Vt VRMIN - KC Ifd, Vt VRMAX - KC Ifd]
"""

from typing import NamedTuple

from ...engine.elementary import clip
from ...engine.lanes import Real, equation, where
from .. import repairs
from ..base import Limit, Model, Result, Signals
from ..blocks import feedthrough, instant_feedback, lag, lead_lag, washout
from .sexs import Setup


class Parameters(NamedTuple):
    """The DYR record: 12 CONs."""

    TR: Real  # transducer, s
    VIMAX: Real  # limits of the error, pu
    VIMIN: Real
    TC: Real  # lead and lag, s
    TB: Real
    KA: Real  # gain, pu
    TA: Real  # s
    VRMAX: Real  # limits of Efd at Vt = 1, pu
    VRMIN: Real
    KC: Real  # commutation drop, pu
    KF: Real  # rate feedback, s
    TF: Real  # s


class States(NamedTuple):
    """All are per unit."""

    sensed: Real  # Vt after the transducer
    lead: Real  # inside the lead-lag
    vr: Real  # before the limits of Efd
    feedback: Real  # inside the rate feedback


def initialise(p: Parameters, s: Signals) -> tuple[Setup, States]:
    """At rest VR = Efd and VI = Efd / KA."""
    vi = s.efd / p.KA
    return Setup(s.vt + vi), States(sensed=s.vt, lead=vi, vr=s.efd, feedback=s.efd)


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Efd, from Vt and Vs, under a ceiling that Ifd lowers."""
    vc, sensed = lag(s.vt, x.sensed, p.TR)
    error = c.Vref - vc + s.vs
    # With TA = 0 the rate feedback is an algebraic loop.
    unfed = p.KA * lead_lag(error, x.lead, p.TC, p.TB)[0]
    at_once = instant_feedback(unfed, p.KA * feedthrough(p.TC, p.TB), x.feedback, p.KF, p.TF)
    vf = where(p.TA > 0, washout(x.vr, x.feedback, p.KF, p.TF)[0], at_once)
    vi, lead = lead_lag(clip(error - vf, p.VIMIN, p.VIMAX), x.lead, p.TC, p.TB)
    vr, regulator = lag(p.KA * vi, x.vr, p.TA)
    _, feedback = washout(vr, x.feedback, p.KF, p.TF)
    efd = clip(vr, s.vt * p.VRMIN - p.KC * s.ifd, s.vt * p.VRMAX - p.KC * s.ifd)
    return efd, (sensed, lead, regulator, feedback)


MODEL = Model(
    name="EXST1",
    kind="exciter",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("KA",),
    limits=(
        Limit("VIMIN", "VIMAX", lambda p, x, s: x.lead),
        Limit("VRMIN", "VRMAX", lambda p, x, s: (s.efd + p.KC * s.ifd) / s.vt),
    ),
    gain="KA",
    reads_ifd=True,
    repairs=repairs.rate_feedback("TF"),
)
