"""EXPIC1: a PI regulator with a compound source, driving the field or a DC exciter.

    VA = KA (1 + s TA1) / s * (Vref - Vt / (1 + s TR) + Vs - VF), held in [VR2, VR1]
    VR = (1 + s TA3) / ((1 + s TA2) (1 + s TA4)) * VA, within [VRMIN, VRMAX]
    VF = s KF / ((1 + s TF1) (1 + s TF2)) * VR
    E0 = VR VB, within [EFDMIN, EFDMAX]
    TE dEfd/dt = E0 - (KE + S(Efd)) Efd, or Efd = E0 if TE = 0

VB is the voltage of the compound source of ``rectifier.py``, or 1 if KP = KI = 0.
"""

from typing import NamedTuple

import numpy as np

from ...engine.elementary import clip
from ...engine.lanes import Real, equation, maximum, minimum, where
from .. import repairs
from ..base import Limit, Model, Result, Signals
from ..blocks import Saturation, fit_saturation, lag, lead_lag, limited_pi, per, saturation, washout
from .rectifier import Compound, compound, supply


class Parameters(NamedTuple):
    """The DYR record: 24 CONs."""

    TR: Real  # transducer, s
    KA: Real  # integral gain, 1/s
    TA1: Real  # proportional over integral gain, s
    VR1: Real  # upper and lower limits of VA, pu
    VR2: Real
    TA2: Real  # lag, lead and lag, s
    TA3: Real
    TA4: Real
    VRMAX: Real  # limits of VR, pu
    VRMIN: Real
    KF: Real  # rate feedback, s
    TF1: Real  # its lags, s
    TF2: Real
    EFDMAX: Real  # limits of E0, pu
    EFDMIN: Real
    KE: Real  # exciter constant, pu
    TE: Real  # s
    E1: Real  # saturation: S(E1) = SE1 and S(E2) = SE2, pu
    SE1: Real
    E2: Real
    SE2: Real
    KP: Real  # the source's gains on voltage and current, pu
    KI: Real
    KC: Real  # rectifier loading, pu


class Setup(NamedTuple):
    """The voltage set-point (pu), the source's complex gains, and the exciter's saturation."""

    Vref: Real
    source: Compound
    curve: Saturation


class States(NamedTuple):
    """All are per unit."""

    sensed: Real  # Vt after the transducer
    integral: Real  # of the PI regulator
    lead: Real  # inside the lead-lag
    lagged: Real  # VR before its limits
    feedback: Real  # inside the rate feedback's first lag
    vf: Real
    efd: Real  # not used if TE = 0


@equation
def _vb(p: Parameters, source: Compound, s: Signals) -> Real:
    return where((p.KP == 0) & (p.KI == 0), 1.0, supply(source, p.KC, s))


def _e0_at_rest(p: Parameters, s: Signals) -> Real:
    curve = fit_saturation(p.E1, p.SE1, p.E2, p.SE2)
    return np.where(p.TE > 0, p.KE * s.efd + saturation(curve, s.efd), s.efd)


def initialise(p: Parameters, s: Signals) -> tuple[Setup, States]:
    """At rest Vref = Vt, and the integral holds VR = E0 / VB."""
    c = Setup(s.vt, compound(p.KP, p.KI), fit_saturation(p.E1, p.SE1, p.E2, p.SE2))
    vr = _e0_at_rest(p, s) / _vb(p, c.source, s)
    return c, States(sensed=s.vt, integral=vr, lead=vr, lagged=vr, feedback=vr, vf=0.0, efd=s.efd)


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Efd, from Vt and Vs, and from the terminal's phasors and Ifd through VB."""
    vc, sensed = lag(s.vt, x.sensed, p.TR)
    error = c.Vref - vc + s.vs - x.vf
    va, integral = limited_pi(error, x.integral, p.KA * p.TA1, p.KA, p.VR2, p.VR1)
    # The lead goes with the longer lag, so that it is kept if the other is zero.
    vr, lead = lead_lag(va, x.lead, p.TA3, maximum(p.TA2, p.TA4))
    vr, lagged = lag(vr, x.lagged, minimum(p.TA2, p.TA4))
    vr = clip(vr, p.VRMIN, p.VRMAX)
    rate, feedback = washout(vr, x.feedback, p.KF, p.TF1)
    _, vf = lag(rate, x.vf, p.TF2)
    e0 = clip(vr * _vb(p, c.source, s), p.EFDMIN, p.EFDMAX)
    field = x.efd, (e0 - p.KE * x.efd - saturation(c.curve, x.efd)) * per(p.TE)
    return where(p.TE > 0, x.efd, e0), (sensed, integral, lead, lagged, feedback, vf, field)


MODEL = Model(
    name="EXPIC1",
    kind="exciter",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("KA",),
    rules={"rate feedback needs a positive TF2": lambda p: p.KF == 0 or p.TF2 > 0},
    limits=(
        Limit("VR2", "VR1", lambda p, x, s: x.integral),
        Limit("VRMIN", "VRMAX", lambda p, x, s: x.integral),
        Limit("EFDMIN", "EFDMAX", lambda p, x, s: _e0_at_rest(p, s)),
    ),
    gain="KA",
    reads_ifd=True,
    repairs=repairs.EXCITER_SATURATION | repairs.rate_feedback("TF1"),
)
