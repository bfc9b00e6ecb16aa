"""ESST4B: a static exciter with a compound source and two PI regulators (IEEE type ST4B).

    VR = (KPR + KIR / s) * (Vref - Vt / (1 + s TR) + Vs), held in [VRMIN, VRMAX]
    VM = (KPM + KIM / s) * (VR / (1 + s TA) - KG Efd), held in [VMMIN, VMMAX]
    Efd = VM VB

VB is the voltage of the compound source of ``rectifier.py``, up to VBMAX.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...engine.elementary import clip
from ...engine.lanes import Real, equation
from ..base import Limit, Result, Signals
from ..blocks import lag, limited_pi
from . import esst3a
from .esst3a import Setup
from .rectifier import compound, limited_supply


class Parameters(NamedTuple):
    """The DYR record: 17 CONs."""

    TR: Real  # transducer, s
    KPR: Real  # gains of the outer regulator, pu and 1/s
    KIR: Real
    VRMAX: Real  # limits of VR, pu
    VRMIN: Real
    TA: Real  # s
    KPM: Real  # gains of the inner regulator, pu and 1/s
    KIM: Real
    VMMAX: Real  # limits of VM, pu
    VMMIN: Real
    KG: Real  # feedback of the field voltage, pu
    KP: Real  # the source's gains on voltage and current, pu
    KI: Real
    VBMAX: Real  # pu
    KC: Real  # rectifier loading, pu
    XL: Real  # the source's reactance, pu
    thetaP: Real  # the angle of KP, degrees


class States(NamedTuple):
    """All are per unit."""

    sensed: Real  # Vt after the transducer
    outer: Real  # the integral of the outer regulator
    va: Real  # VR after its lag
    inner: Real  # the integral of the inner regulator


def _vm_at_rest(p: Parameters, s: Signals) -> Real:
    return s.efd / limited_supply(p, compound(p.KP, p.KI, p.XL, p.thetaP), s)


def _rest(output: Real, KP: Real, KI: Real) -> tuple[Real, Real]:
    """The input and the integral of a PI regulator that rests at `output`."""
    return np.where(KI > 0, 0, output / KP), np.where(KI > 0, output, 0)


def initialise(p: Parameters, s: Signals) -> tuple[Setup, States]:
    """At rest a regulator with an integral has no error, and one without has its output / KP."""
    inner_error, inner = _rest(_vm_at_rest(p, s), p.KPM, p.KIM)
    vr = inner_error + p.KG * s.efd
    error, outer = _rest(vr, p.KPR, p.KIR)
    c = Setup(s.vt + error, compound(p.KP, p.KI, p.XL, p.thetaP))
    return c, States(sensed=s.vt, outer=outer, va=vr, inner=inner)


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Efd, from Vt and Vs, and from the terminal's phasors and Ifd through VB."""
    vb = limited_supply(p, c.source, s)
    vc, sensed = lag(s.vt, x.sensed, p.TR)
    vr, outer = limited_pi(c.Vref - vc + s.vs, x.outer, p.KPR, p.KIR, p.VRMIN, p.VRMAX)
    va, delay = lag(vr, x.va, p.TA)
    # The feedback of Efd through KPM is an algebraic loop.
    vm = clip((p.KPM * va + x.inner) / (1 + p.KPM * p.KG * vb), p.VMMIN, p.VMMAX)
    _, inner = limited_pi(va - p.KG * vm * vb, x.inner, p.KPM, p.KIM, p.VMMIN, p.VMMAX)
    return vm * vb, (sensed, outer, delay, inner)


MODEL = replace(
    esst3a.MODEL,
    name="ESST4B",
    parameters=Parameters,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("VBMAX",),
    rules=esst3a.MODEL.rules
    | {
        "KPR or KIR must be positive": lambda p: p.KPR > 0 or p.KIR > 0,
        "KPM or KIM must be positive": lambda p: p.KPM > 0 or p.KIM > 0,
    },
    limits=(
        Limit("VRMIN", "VRMAX", lambda p, x, s: x.va),
        Limit("VMMIN", "VMMAX", lambda p, x, s: _vm_at_rest(p, s)),
    ),
    fastest=None,
    gain="KPR",
)
