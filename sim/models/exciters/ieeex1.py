"""IEEEX1: a DC commutator exciter with rate feedback (IEEE type DC1 of 1981).

    VR = KA / (1 + s TA) * (1 + s TC) / (1 + s TB) * (Vref - Vt / (1 + s TR) + Vs - VF)
    VF = s KF / (1 + s TF) * Efd

VR is held in [VRMIN, VRMAX], and drives the exciter of ``commutator.py``.
"""

from typing import Any, NamedTuple

from ...engine.lanes import Real, equation, maximum
from .. import repairs
from ..base import NO_LIMIT, Limit, Model, Result, Signals
from ..blocks import lag, lead_lag, limited_lag, washout
from . import commutator
from .commutator import Setup


class Parameters(NamedTuple):
    """The DYR record: 16 CONs."""

    TR: Real  # transducer, s
    KA: Real  # regulator gain, pu
    TA: Real  # regulator time constants, s
    TB: Real
    TC: Real
    VRMAX: Real  # limits of VR, pu
    VRMIN: Real
    KE: Real  # exciter constant, pu
    TE: Real  # s
    KF: Real  # rate feedback, s
    TF: Real  # s
    SWITCH: Real  # not used
    E1: Real  # saturation: S(E1) = SE1 and S(E2) = SE2, pu
    SE1: Real
    E2: Real
    SE2: Real


class States(NamedTuple):
    """All are per unit."""

    sensed: Real  # Vt after the transducer
    lead: Real  # inside the lead-lag
    vr: Real
    efd: Real
    feedback: Real  # inside the rate feedback


def initialise(p: Any, s: Signals) -> tuple[Setup, States]:
    """At rest the error is VR / KA, where VR is what the exciter's field needs."""
    c, vr = commutator.start(p, s)
    return c, States(sensed=s.vt, lead=vr / p.KA, vr=vr, efd=s.efd, feedback=s.efd)


@equation
def excite(
    p: Any, c: Setup, x: States, s: Signals, TC: Real, TB: Real, supply: Real, floor: float
) -> Result:
    """The equations, with the limits of VR times `supply`, and Efd held above `floor`."""
    efd = maximum(x.efd, floor)
    vc, sensed = lag(s.vt, x.sensed, p.TR)
    vf, feedback = washout(efd, x.feedback, p.KF, p.TF)
    error, lead = lead_lag(c.Vref - vc + s.vs - vf, x.lead, TC, TB)
    vr, regulator = limited_lag(p.KA * error, x.vr, p.TA, supply * c.VRMIN, supply * c.VRMAX)
    return efd, (sensed, lead, regulator, commutator.drive(p, c, efd, vr), feedback)


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Efd, from Vt and Vs, with constant limits on VR and none on Efd."""
    return excite(p, c, x, s, p.TC, p.TB, supply=1.0, floor=-NO_LIMIT)


MODEL = Model(
    name="IEEEX1",
    kind="exciter",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("KA", "TE"),
    limits=(Limit("VRMIN", "VRMAX", lambda p, x, s: x.vr),),
    gain="KA",
    repairs=repairs.EXCITER_SATURATION | repairs.rate_feedback("TF"),
)
