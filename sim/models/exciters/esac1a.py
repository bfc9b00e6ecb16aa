"""ESAC1A: EXAC1 with a second pair of limits (IEEE type AC1A).

The amplifier's output VA is held in [VAMIN, VAMAX], and VR is VA within [VRMIN, VRMAX].
"""

from dataclasses import replace
from typing import NamedTuple

from ...engine.elementary import clip
from ...engine.lanes import Real, equation
from ..base import Limit, Result, Signals
from . import alternator, exac1


class Parameters(NamedTuple):
    """The DYR record: 19 CONs."""

    TR: Real  # transducer, s
    TB: Real  # lag and lead, s
    TC: Real
    KA: Real  # gain, pu
    TA: Real  # s
    VAMAX: Real  # limits of VA, pu
    VAMIN: Real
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
    VRMAX: Real  # limits of VR, pu
    VRMIN: Real


@equation
def equations(p: Parameters, c: alternator.Setup, x: exac1.States, s: Signals) -> Result:
    """Efd, as EXAC1's but for the second pair of limits."""
    va, vfe, motions = exac1.amplify(p, c, x, s, p.VAMIN, p.VAMAX)
    efd, field = alternator.drive(p, x.ve, clip(va, p.VRMIN, p.VRMAX) - vfe, s)
    return efd, (*motions, field)


MODEL = replace(
    exac1.MODEL,
    name="ESAC1A",
    parameters=Parameters,
    equations=equations,
    limits=(Limit("VAMIN", "VAMAX", lambda p, x, s: x.va), *exac1.MODEL.limits),
)
