"""ESAC6A: an alternator whose regulator is fed from the terminals (IEEE type AC6A).

    VA = (1 + s TC) / (1 + s TB) * KA (1 + s TK) / (1 + s TA) * (Vref - Vt / (1 + s TR) + Vs)
    VH = KH (VFE - VFELIM), within [0, VHMAX]
    VR = VA - (1 + s TJ) / (1 + s TH) * VH, within [Vt VRMIN, Vt VRMAX]

VA is held in [VAMIN, VAMAX], and VR drives the alternator of ``alternator.py``.
"""

from typing import NamedTuple

import numpy as np

from ...engine.elementary import clip
from ...engine.lanes import Real, equation, maximum, sqrt
from .. import repairs
from ..base import Limit, Model, Result, Signals
from ..blocks import feedthrough, lag, lead_lag, limited_lead_lag, per
from . import alternator
from .alternator import Setup


class Parameters(NamedTuple):
    """The DYR record: 23 CONs."""

    TR: Real  # transducer, s
    KA: Real  # gain, pu
    TA: Real  # first lag and lead, s
    TK: Real
    TB: Real  # second lag and lead, s
    TC: Real
    VAMAX: Real  # limits of VA, pu
    VAMIN: Real
    VRMAX: Real  # limits of VR at Vt = 1, pu
    VRMIN: Real
    TE: Real  # exciter, s
    VFELIM: Real  # the field-current limiter's reference, pu
    KH: Real  # its gain, pu
    VHMAX: Real  # its largest output, pu
    TH: Real  # its lag and lead, s
    TJ: Real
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
    lead: Real  # inside the first lead-lag
    va: Real  # inside the second, so VA at rest
    limiter: Real  # inside the limiter's lead-lag
    ve: Real  # the voltage behind the rectifier


@equation
def _vh(p: Parameters, vfe: Real) -> Real:
    return clip(p.KH * (vfe - p.VFELIM), 0.0, p.VHMAX)


def initialise(p: Parameters, s: Signals) -> tuple[Setup, States]:
    """At rest VR = VFE, so VA = VFE + VH."""
    curve, ve, vfe = alternator.start(p, s)
    vh = _vh(p, vfe)
    va = vfe + vh
    return Setup(s.vt + va / p.KA, curve), States(sensed=s.vt, lead=va, va=va, limiter=vh, ve=ve)


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Efd, from Vt, Vs and Ifd."""
    vfe = alternator.field_current(p, c.curve, x.ve, s)
    vc, sensed = lag(s.vt, x.sensed, p.TR)
    amplified, lead = lead_lag(p.KA * (c.Vref - vc + s.vs), x.lead, p.TK, p.TA)
    va, regulator = limited_lead_lag(amplified, x.va, p.TC, p.TB, p.VAMIN, p.VAMAX)
    relief, limiter = lead_lag(_vh(p, vfe), x.limiter, p.TJ, p.TH)
    vr = clip(va - relief, s.vt * p.VRMIN, s.vt * p.VRMAX)
    efd, field = alternator.drive(p, x.ve, vr - vfe, s)
    return efd, (sensed, lead, regulator, limiter, field)


def fastest(p: Parameters, c: Setup, s: Signals) -> Real:
    """The limiter's loop, whose modes m obey m^2 + (direct + 1/TH) m + (1 + KH) a / TH = 0."""
    highest = np.fmin(p.VRMAX, p.VFELIM + p.VHMAX / p.KH)  # above it the loop is open
    a = alternator.stiffness(p, c.curve, highest)
    direct = (1 + p.KH * feedthrough(p.TJ, p.TH)) * a
    return maximum(direct + per(p.TH), sqrt((1 + p.KH) * a * per(p.TH)))


MODEL = Model(
    name="ESAC6A",
    kind="exciter",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("KA", "TE"),
    limits=(
        Limit("VAMIN", "VAMAX", lambda p, x, s: x.va),
        Limit("VRMIN", "VRMAX", lambda p, x, s: (x.va - x.limiter) / s.vt),
    ),
    fastest=fastest,
    gain="KA",
    reads_ifd=True,
    repairs=repairs.EXCITER_SATURATION,
)
