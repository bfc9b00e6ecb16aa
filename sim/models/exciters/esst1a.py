"""ESST1A: a static exciter fed from the terminals, with a field-current limiter (IEEE type ST1A).

    VI = Vref - Vt / (1 + s TR) - VF, within [VIMIN, VIMAX]
    VA = KA / (1 + s TA) * (1 + s TC) / (1 + s TB) * (1 + s TC1) / (1 + s TB1) * VI
    VR = VA - KLR max(Ifd - ILR, 0)          VF = s KF / (1 + s TF) * VR
    Efd = VR, within [Vt VRMIN, Vt VRMAX - KC Ifd]

VA is held in [VAMIN, VAMAX]. The stabiliser's Vs is added to VI if VOS = 1, and to VR if VOS = 2.
"""

from typing import NamedTuple

from ...engine.elementary import clip
from ...engine.lanes import Real, equation, maximum, where
from .. import repairs
from ..base import Limit, Model, Result, Signals
from ..blocks import feedthrough, instant_feedback, lag, lead_lag, limited_lag, washout
from .sexs import Setup


class Parameters(NamedTuple):
    """The DYR record: 2 ICONs, then 18 CONs."""

    UEL: Real  # where an under-excitation limiter would act; no such limiter is modelled
    VOS: Real  # where the stabiliser acts
    TR: Real  # transducer, s
    VIMAX: Real  # limits of the error, pu
    VIMIN: Real
    TC: Real  # leads and lags, s
    TB: Real
    TC1: Real
    TB1: Real
    KA: Real  # gain, pu
    TA: Real  # s
    VAMAX: Real  # limits of VA, pu
    VAMIN: Real
    VRMAX: Real  # limits of Efd at Vt = 1, pu
    VRMIN: Real
    KC: Real  # commutation drop, pu
    KF: Real  # rate feedback, s
    TF: Real  # s
    KLR: Real  # gain of the field-current limiter, pu
    ILR: Real  # its reference, pu


class States(NamedTuple):
    """All are per unit."""

    sensed: Real  # Vt after the transducer
    lead: Real  # inside the two lead-lags
    lead1: Real
    va: Real
    feedback: Real  # inside the rate feedback


@equation
def _relief(p: Parameters, s: Signals) -> Real:
    """What the field-current limiter takes off VA."""
    return p.KLR * maximum(s.ifd - p.ILR, 0.0)


def initialise(p: Parameters, s: Signals) -> tuple[Setup, States]:
    """At rest VA exceeds Efd by what the field-current limiter takes off."""
    va = s.efd + _relief(p, s)
    vi = va / p.KA
    return Setup(s.vt + vi), States(sensed=s.vt, lead=vi, lead1=vi, va=va, feedback=s.efd)


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Efd, from Vt, Vs and Ifd."""
    vc, sensed = lag(s.vt, x.sensed, p.TR)
    error = c.Vref - vc + where(p.VOS == 1, s.vs, 0.0)
    offset = where(p.VOS == 2, s.vs, 0.0) - _relief(p, s)

    # With TA = 0 the rate feedback is an algebraic loop.
    unfed, _ = lead_lag(error, x.lead, p.TC, p.TB)
    unfed, _ = lead_lag(unfed, x.lead1, p.TC1, p.TB1)
    gain = p.KA * feedthrough(p.TC, p.TB) * feedthrough(p.TC1, p.TB1)
    at_once = instant_feedback(p.KA * unfed + offset, gain, x.feedback, p.KF, p.TF)
    lagged, _ = washout(clip(x.va, p.VAMIN, p.VAMAX) + offset, x.feedback, p.KF, p.TF)
    vi = clip(error - where(p.TA > 0, lagged, at_once), p.VIMIN, p.VIMAX)

    vi, lead = lead_lag(vi, x.lead, p.TC, p.TB)
    vi, lead1 = lead_lag(vi, x.lead1, p.TC1, p.TB1)
    va, regulator = limited_lag(p.KA * vi, x.va, p.TA, p.VAMIN, p.VAMAX)
    _, feedback = washout(va + offset, x.feedback, p.KF, p.TF)
    efd = clip(va + offset, s.vt * p.VRMIN, s.vt * p.VRMAX - p.KC * s.ifd)
    return efd, (sensed, lead, lead1, regulator, feedback)


MODEL = Model(
    name="ESST1A",
    kind="exciter",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("KA",),
    rules={"VOS must be 1 or 2": lambda p: p.VOS in (1, 2)},
    limits=(
        Limit("VIMIN", "VIMAX", lambda p, x, s: x.lead),
        Limit("VAMIN", "VAMAX", lambda p, x, s: x.va),
        Limit("VRMIN", None, lambda p, x, s: s.efd / s.vt),
        Limit(None, "VRMAX", lambda p, x, s: (s.efd + p.KC * s.ifd) / s.vt),
    ),
    gain="KA",
    reads_ifd=True,
    repairs=repairs.rate_feedback("TF"),
)
