"""EXAC2: EXAC1 with an inner loop, and a limit on the alternator's field current (IEEE type AC2).

    VR = KB min(VA - KH VFE, KL (VLR - VFE)), within [VRMIN, VRMAX]

VA is the output of EXAC1's amplifier, held in [VAMIN, VAMAX].
"""

from dataclasses import replace
from typing import NamedTuple

from ...engine.elementary import clip
from ...engine.lanes import Real, equation, maximum, minimum
from ..base import Limit, Result, Signals
from . import alternator, exac1
from .alternator import Setup


class Parameters(NamedTuple):
    """The DYR record: 23 CONs."""

    TR: Real  # transducer, s
    TB: Real  # lag and lead, s
    TC: Real
    KA: Real  # gain, pu
    TA: Real  # s
    VAMAX: Real  # limits of VA, pu
    VAMIN: Real
    KB: Real  # gain of the second stage, pu
    VRMAX: Real  # limits of VR, pu
    VRMIN: Real
    TE: Real  # exciter, s
    KL: Real  # gain of the field-current limiter, pu
    KH: Real  # feedback of the field current, pu
    KF: Real  # rate feedback, s
    TF: Real  # s
    KC: Real  # rectifier loading, pu
    KD: Real  # demagnetisation, pu
    KE: Real  # exciter constant, pu
    VLR: Real  # the limiter's reference, pu
    E1: Real  # saturation: S(E1) = SE1 and S(E2) = SE2, pu
    SE1: Real
    E2: Real
    SE2: Real


def initialise(p: Parameters, s: Signals) -> tuple[Setup, exac1.States]:
    """At rest VR = VFE, so VA = (1 / KB + KH) VFE."""
    return exac1.initialise(p, s, va_per_vfe=1 / p.KB + p.KH)


@equation
def equations(p: Parameters, c: Setup, x: exac1.States, s: Signals) -> Result:
    """Efd, under whichever of the regulator and the limiter asks for less."""
    va, vfe, motions = exac1.amplify(p, c, x, s, p.VAMIN, p.VAMAX)
    vr = clip(p.KB * minimum(va - p.KH * vfe, p.KL * (p.VLR - vfe)), p.VRMIN, p.VRMAX)
    efd, field = alternator.drive(p, x.ve, vr - vfe, s)
    return efd, (*motions, field)


def fastest(p: Parameters, c: Setup, s: Signals) -> Real:
    """The faster of the two loops around the alternator, at the highest field current."""
    highest = minimum(p.VLR, p.VRMAX)
    return (1 + p.KB * maximum(p.KL, p.KH)) * alternator.stiffness(p, c.curve, highest)


MODEL = replace(
    exac1.MODEL,
    name="EXAC2",
    parameters=Parameters,
    initialise=initialise,
    equations=equations,
    positive=("KA", "KB", "KL", "TE"),
    limits=(
        Limit("VAMIN", "VAMAX", lambda p, x, s: x.va),
        Limit(None, "VLR", lambda p, x, s: x.feedback * (1 + 1 / (p.KB * p.KL))),
        *exac1.MODEL.limits,
    ),
    fastest=fastest,
)
