"""ESST3A: a static exciter with a compound source and a loop on the field (IEEE type ST3A).

    VI = Vref - Vt / (1 + s TR) + Vs, within [VIMIN, VIMAX]
    VR = KA / (1 + s TA) * (1 + s TC) / (1 + s TB) * VI, held in [VRMIN, VRMAX]
    VM = KM / (1 + s TM) * (VR - min(KG Efd, VGMAX)), held in [VMMIN, VMMAX]
    Efd = VM VB

VB is the voltage of the compound source of ``rectifier.py``, up to VBMAX.
"""

from typing import NamedTuple

from ...engine.elementary import clip
from ...engine.lanes import Real, equation, maximum, minimum, where
from ..base import Limit, Model, Result, Signals
from ..blocks import lag, lead_lag, limited_lag, per
from .rectifier import Compound, compound, limited_supply

SUPPLY_RISE = 1.25  # how far VB is taken to rise after a fault, for the choice of step


class Parameters(NamedTuple):
    """The DYR record: 21 CONs."""

    TR: Real  # transducer, s
    VIMAX: Real  # limits of the error, pu
    VIMIN: Real
    KM: Real  # gain of the inner loop, pu
    TC: Real  # lead and lag, s
    TB: Real
    KA: Real  # gain, pu
    TA: Real  # s
    VRMAX: Real  # limits of VR, pu
    VRMIN: Real
    KG: Real  # feedback of the field voltage, pu
    KP: Real  # the source's gains on voltage and current, pu
    KI: Real
    VBMAX: Real  # pu
    KC: Real  # rectifier loading, pu
    XL: Real  # the source's reactance, pu
    VGMAX: Real  # limit of that feedback, pu
    thetaP: Real  # the angle of KP, degrees
    TM: Real  # inner loop, s
    VMMAX: Real  # limits of VM, pu
    VMMIN: Real


class Setup(NamedTuple):
    """The voltage set-point (pu), and the source's complex gains."""

    Vref: Real
    source: Compound


class States(NamedTuple):
    """All are per unit."""

    sensed: Real  # Vt after the transducer
    lead: Real  # inside the lead-lag
    vr: Real
    vm: Real


def initialise(p: Parameters, s: Signals) -> tuple[Setup, States]:
    """At rest VM = Efd / VB, and VR makes up for the feedback of Efd."""
    source = compound(p.KP, p.KI, p.XL, p.thetaP)
    vm = s.efd / limited_supply(p, source, s)
    vr = vm / p.KM + minimum(p.KG * s.efd, p.VGMAX)
    return Setup(s.vt + vr / p.KA, source), States(sensed=s.vt, lead=vr / p.KA, vr=vr, vm=vm)


@equation
def equations(p: Parameters, c: Setup, x: States, s: Signals) -> Result:
    """Efd, from Vt and Vs, and from the terminal's phasors and Ifd through VB."""
    vb = limited_supply(p, c.source, s)
    vc, sensed = lag(s.vt, x.sensed, p.TR)
    vi, lead = lead_lag(clip(c.Vref - vc + s.vs, p.VIMIN, p.VIMAX), x.lead, p.TC, p.TB)
    vr, regulator = limited_lag(p.KA * vi, x.vr, p.TA, p.VRMIN, p.VRMAX)
    # With TM = 0 the inner loop is algebraic; VGMAX can only raise its solution.
    at_once = maximum(p.KM * vr / (1 + p.KM * p.KG * vb), p.KM * (vr - p.VGMAX))
    vm = clip(where(p.TM > 0, x.vm, at_once), p.VMMIN, p.VMMAX)
    vg = minimum(p.KG * vm * vb, p.VGMAX)
    _, inner = lag(p.KM * (vr - vg), vm, p.TM)
    return vm * vb, (sensed, lead, regulator, inner)


def fastest(p: Parameters, c: Setup, s: Signals) -> Real:
    """The inner loop, whose gain grows with VB."""
    vb = minimum(SUPPLY_RISE * limited_supply(p, c.source, s), p.VBMAX)
    return (1 + p.KM * p.KG * vb) * per(p.TM)


MODEL = Model(
    name="ESST3A",
    kind="exciter",
    parameters=Parameters,
    setup=Setup,
    states=States,
    initialise=initialise,
    equations=equations,
    positive=("KA", "KM", "VBMAX"),
    rules={"KP and KI must not both be zero": lambda p: p.KP != 0 or p.KI != 0},
    limits=(
        Limit("VIMIN", "VIMAX", lambda p, x, s: x.lead),
        Limit("VRMIN", "VRMAX", lambda p, x, s: x.vr),
        Limit("VMMIN", "VMMAX", lambda p, x, s: x.vm),
    ),
    fastest=fastest,
    gain="KA",
    reads_ifd=True,
)
